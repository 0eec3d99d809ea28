"""Fit an answer into a number of tokens, and say what had to go."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field

from memwarden.store.models import Json
from memwarden.text.display import estimate_tokens

_BYTES_A_TOKEN = 4
_SHORTEST_CUT = 40  # bytes; less than this says nothing
_LAYOUT = 2  # tokens; what the text form may need beyond the JSON form
_EXTRAS = ("previously", "observed", "changed")


@dataclass
class Fitted:
    memories: list[Json] = field(default_factory=list)
    omitted: int = 0
    shortened: int = 0


def fit(memories: list[Json], tokens: int) -> Fitted:
    """Summaries first, then cited code, then details. The sides of a conflict go together."""
    if _total(memories) <= tokens:
        return Fitted(memories)
    fitted, whole = Fitted(), []
    for group in _groups(memories):
        briefs = [_brief(shown) for shown in group]
        if not fitted.memories and _total(briefs) > tokens:
            briefs = _squeezed(briefs, tokens)
        if briefs and _total(briefs) <= tokens:
            tokens -= _total(briefs)
            fitted.memories += briefs
            whole += group
        else:
            fitted.omitted += len(group)
    for add in (_add_code, _add_detail):
        for brief, shown in zip(fitted.memories, whole, strict=True):
            before = _total([brief])
            add(brief, shown, tokens)
            tokens -= _total([brief]) - before
    fitted.shortened = sum("cut" in shown for shown in fitted.memories)
    return fitted


def _groups(memories: list[Json]) -> list[list[Json]]:
    groups: list[list[Json]] = []
    for shown in memories:
        rivals = {rival["id"] for rival in shown.get("conflicts", [])}
        if groups and any(other["id"] in rivals for other in groups[-1]):
            groups[-1].append(shown)
        else:
            groups.append([shown])
    return groups


def _brief(shown: Json) -> Json:
    brief = {name: value for name, value in shown.items() if name != "detail"}
    if "citations" in shown:
        places = [{n: cited[n] for n in ("path", "start", "end")} for cited in shown["citations"]]
        return brief | {"citations": [at | {"text": ""} for at in places], "cut": "citations"}
    return brief | ({"cut": "detail"} if "detail" in shown else {})


def _squeezed(briefs: list[Json], tokens: int) -> list[Json]:
    """The best hit is better shortened than left out. Empty if even that cannot fit."""
    squeezed = []
    for brief in briefs:
        bare = {name: value for name, value in brief.items() if name not in _EXTRAS}
        bare |= {"summary": "", "cut": "summary"}
        if not (summary := _head(brief["summary"], tokens // len(briefs) - _total([bare]))):
            return []
        squeezed.append(bare | {"summary": summary})
    return squeezed


def _add_code(brief: Json, shown: Json, tokens: int) -> None:
    """Whole lines, from the top of each citation, for as long as they fit."""
    if brief.get("cut") != "citations":
        return
    room = _total([brief]) + tokens
    for at, cited in enumerate(shown["citations"]):
        lines, bare = cited["text"].split("\n"), brief["citations"][at]
        heads = ("\n".join([*lines[:count], "…"]) for count in range(len(lines) - 1, 0, -1))
        for text in (cited["text"], *heads):
            brief["citations"][at] = cited | {"text": text}
            if _total([brief]) <= room:
                break
        else:
            brief["citations"][at] = bare
    if brief["citations"] == shown["citations"]:
        del brief["cut"]
        brief |= {"cut": "detail"} if "detail" in shown else {}


def _add_detail(brief: Json, shown: Json, tokens: int) -> None:
    room = tokens - _cost({"detail": ""})
    if brief.get("cut") == "detail" and (head := _head(shown["detail"], room)):
        brief["detail"] = head
        if head == shown["detail"]:
            del brief["cut"]


def _head(text: str, tokens: int) -> str:
    """As much of `text` as costs at most `tokens`, ending in an ellipsis if it is not all."""
    if _cost(text) <= tokens:
        return text
    room = tokens * _BYTES_A_TOKEN
    while room >= _SHORTEST_CUT:
        head = text.encode()[:room].decode(errors="ignore").rstrip() + "…"
        if (cost := _cost(head)) <= tokens:
            return head
        room = min(room - 1, room * tokens // cost)  # escapes made it longer
    return ""


def _total(memories: Sequence[Json]) -> int:
    return sum(_cost(shown) + _LAYOUT + _margins(shown) for shown in memories)


def _margins(shown: Json) -> int:
    """In the text form, each line of code or of a diff takes two bytes more than in JSON."""
    blocks = [shown.get("changed", ""), *(cited["text"] for cited in shown.get("citations", []))]
    return -(-2 * sum(len(block.splitlines()) for block in blocks) // _BYTES_A_TOKEN)


def _cost(value: object) -> int:
    return estimate_tokens(json.dumps(value, ensure_ascii=False))
