"""One item of stored evidence, brought up to date with the tree: its file, its lines, its text."""

import os
import re
from dataclasses import dataclass, field
from functools import partial

from memwarden.call import Call
from memwarden.enforcement import Blocked
from memwarden.evidence.citation_following import find_quoted, follow
from memwarden.evidence.citation_renames import Renames
from memwarden.evidence.citations import MOST_LINES, Citation, place
from memwarden.evidence.files.sources import UNCOMMITTED, Cache, Source, Sources, Unproven
from memwarden.evidence.proof import Proof, cited_now

_CITING = ("lines", "grep_hit", "value_equals")


@dataclass(frozen=True)
class Traced:
    as_given: list[Proof]
    """The item as it would be written now. Empty if its file or its lines are gone."""
    as_lines: list[Proof] = field(default_factory=list)
    """For a pattern whose lines read differently now: those lines."""
    citations: list[Citation] = field(default_factory=list)
    changed: str | None = None
    unseen: str | None = None
    """Its path, if that is outside the sparse checkout."""

    def renewed(self) -> list[Proof]:
        """What to give as evidence in its place."""
        if not (self.changed or self.as_lines):
            return self.as_given
        return list(map(_as_lines, self.citations))


def trace(call: Call, claim: str, proof: Proof) -> Traced:
    if proof["type"] not in (*_CITING, "file_exists"):
        return Traced([proof])
    cited: list[Citation] = proof.get("cited", [])
    path = cited[0]["path"] if cited else os.path.normpath(_path_in(proof))
    sources = call.once(Sources, lambda: Sources(call.project, call.gate, call.shared(Cache)))
    if not os.path.lexists(call.project.root / path) and sources.is_left_out(path):
        return Traced([proof], citations=cited, unseen=path)
    if proof["type"] not in _CITING:
        return Traced([proof])
    renames = call.once(Renames, partial(Renames, sources))
    moved_to = renames.path_now(path, cited[0]["digest"] if cited else "")
    try:
        source = sources.read(sources.locate(moved_to))
    except Unproven as failure:
        return Traced([], changed=failure.reason)
    except Blocked as blocked:
        return Traced([], changed=blocked.refusal.reason)
    if moved_to != path:
        proof = proof | {"content": _with_path(proof, moved_to)}
    return _in_file(call, claim, proof, source)


def _in_file(call: Call, claim: str, proof: Proof, source: Source) -> Traced:
    cache, cited = call.shared(Cache), proof.get("cited", [])
    version = (source.path, source.digest)
    followed = [
        cache.get(("followed", repr(one), claim, version), partial(follow, one, source, claim))
        for one in cited
    ] or [
        cache.get(("quoted", quote, version), partial(find_quoted, quote, source))
        for quote in _quoted_lines(proof)
    ]
    now = [one.now for one in followed if one.now]
    changed = next((one.changed for one in followed if one.changed), None)
    is_whole = len(now) == len(followed)
    lines = list(map(_as_lines, now)) if is_whole else []
    if proof["type"] == "lines":
        return Traced(lines, [], now, changed)
    if proof["type"] == "value_equals":
        # The parsed value is the evidence, however its line is written.
        equal = _matched(call, claim, proof) if changed or not cited else now
        return Traced([proof], [], equal or now, None if equal else changed)
    if not cited and not changed and (matched := _matched(call, claim, proof)):
        return Traced([proof], [], matched)
    is_same = [one["text"] for one in now] == [one["text"] for one in cited]
    return Traced([proof], [] if is_same else lines, now, changed)


def _matched(call: Call, claim: str, proof: Proof) -> list[Citation]:
    try:
        return cited_now(call, claim, proof)
    except (Unproven, Blocked):
        return []


def _as_lines(cited: Citation) -> Proof:
    """Wrapping may have made them more than evidence may name."""
    end = min(cited["end"], cited["start"] + MOST_LINES - 1)
    return {"type": "lines", "content": place(cited | {"end": end})}


def _path_in(proof: Proof) -> str:
    content: str = proof["content"]
    match proof["type"]:
        case "grep_hit":
            return content.rpartition("::")[2].strip()
        case "value_equals":
            return content.partition("::")[0].strip()
        case "lines":
            return content.rpartition(":")[0].strip()
    return content.strip()


def _with_path(proof: Proof, path: str) -> str:
    content: str = proof["content"]
    split = content.rpartition if proof["type"] == "grep_hit" else content.partition
    before, _, after = split(_path_in(proof))
    return before + path + after


def _quoted_lines(proof: Proof) -> list[tuple[int, str]]:
    """Release 0.1.0 kept no citation, only `PATH:LINE: TEXT` for each line that it relied on."""
    observed = proof.get("observed", "").replace(UNCOMMITTED, "")
    if proof["type"] != "grep_hit" or not (first := re.match(r"(.+?):\d+: ", observed)):
        return []
    path = re.escape(first[1])
    quotes = re.findall(rf"{path}:(\d+): (.*?)(?=; {path}:\d+: |$)", observed)
    return [(int(line), text) for line, text in quotes]
