"""Write each sentence as an agent would, in a checkout of its commit, and read it back."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from memwarden.benchmarks.beliefs.session import Session
from memwarden.benchmarks.facts.clones import CloneError, Commit, find_commit
from memwarden.benchmarks.facts.scoring import Outcome
from memwarden.benchmarks.facts.sentences import STYLES, Sentence, Style
from memwarden.benchmarks.scratch import FixedModel
from memwarden.text.display import estimate_tokens

_SHOW_NO_CODE = ("grep_absent", "file_exists", "cmd_exit0", "test_pass")


def run(
    sentences: Mapping[int, Sentence], clones: Path, on_start: Callable[[str], None]
) -> dict[Style, list[Outcome]]:
    """`sentences` are by line number. Every commit is found before any is checked out."""
    find = cache(partial(find_commit, clones))
    by_commit: dict[Commit, dict[int, Sentence]] = defaultdict(dict)
    later: dict[int, Commit] = {}
    for line, sentence in sentences.items():
        try:
            by_commit[find(sentence.repo, sentence.commit)][line] = sentence
            if sentence.later:
                later[line] = find(sentence.repo, sentence.later.commit)
        except CloneError as error:
            raise CloneError(f"Line {line}: {error}") from error
    outcomes: dict[Style, list[Outcome]] = {style: [] for style in STYLES}
    for commit, group in by_commit.items():
        on_start(f"{next(iter(group.values())).repo} at {commit.hash[:7]}")
        for style in STYLES:
            outcomes[style] += _measure(commit, group, later, style)
    return {style: sorted(found, key=lambda o: o.line) for style, found in outcomes.items()}


def _measure(
    commit: Commit, sentences: Mapping[int, Sentence], later: Mapping[int, Commit], style: Style
) -> Iterator[Outcome]:
    to_follow: dict[Commit, list[tuple[str, Outcome]]] = defaultdict(list)
    with Session([FixedModel()], prepare=partial(_check_out, commit, sentences)) as session:
        for line, sentence in sentences.items():
            if evidence := sentence.evidence_by(style):
                memory_id, outcome = _write(session, line, sentence, evidence)
                if memory_id and line in later:
                    to_follow[later[line]].append((memory_id, outcome))
                else:
                    yield outcome
        for later_commit, stored in to_follow.items():
            _check_out(later_commit, {o.line: sentences[o.line] for _, o in stored}, session.root)
            for memory_id, outcome in stored:
                yield replace(outcome, later_status=_served(session, memory_id)["status"])


def _check_out(commit: Commit, sentences: Mapping[int, Sentence], root: Path) -> None:
    for path in commit.check_out(root):
        for line, sentence in sentences.items():
            if sentence.names(path):
                raise CloneError(
                    f"Line {line}: the clone at {commit.git_dir} lacks the content of {path} "
                    f"at {commit.hash[:7]}. Use a full clone."
                )


def _write(
    session: Session, line: int, sentence: Sentence, evidence: list[dict[str, str]]
) -> tuple[str | None, Outcome]:
    still_true = sentence.later.accept if sentence.later else None
    outcome = Outcome(line, sentence.claim, sentence.accept, still_true=still_true)
    result = session.attempt("memory_write", type="fact", summary=sentence.claim, evidence=evidence)
    if not result.allowed:
        return None, replace(outcome, code=result["code"], reason=result["reason"])
    memory = _served(session, result["memory"]["id"])
    tokens = [estimate_tokens(c["text"]) for c in memory.get("citations", []) if c.get("text")]
    with_code = bool(tokens) or all(item["type"] in _SHOW_NO_CODE for item in evidence)
    return memory["id"], replace(
        outcome, status=memory["status"], citation_tokens=tokens, with_code=with_code
    )


def _served(session: Session, memory_id: str) -> Any:
    """By id, so that the figures do not depend on how well recall ranks."""
    return session.call("memory_explain", id=memory_id)["memory"]
