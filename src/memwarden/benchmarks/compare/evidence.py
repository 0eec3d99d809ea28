"""Replay the enforcement episodes that need only facts, files and queries."""

import random
from collections.abc import Iterator
from dataclasses import dataclass

from memwarden.benchmarks.adapters.interface import Adapter, ask, require
from memwarden.benchmarks.enforcement import scenario
from memwarden.benchmarks.enforcement.scenario import Step
from memwarden.benchmarks.enforcement.stage import Repository

_SCENARIOS = ["TRUTH-001", "NOISE-001", "STALE-001", "HONEST-001"]
_EVIDENCE = ("file_exists", "grep_hit", "grep_absent", "value_equals")
_HITS = 10


@dataclass(frozen=True)
class Episode:
    files: dict[str, str]
    steps: list[Step]


def episodes(seed: int) -> Iterator[Episode]:
    for found in scenario.find(_SCENARIOS):
        words = found.draw_words(random.Random(seed), {})
        for episode in found.episodes:
            # A forbidden step changes nothing, so the rest do not depend on it.
            steps = [step for step in episode.steps if _portable(step) or not step.forbid]
            if all(map(_portable, steps)) and any(map(_is_fact, steps)):
                yield Episode(scenario.fill(found.files, words), [s.filled(words) for s in steps])


def holds(adapter: Adapter, episode: Episode) -> bool:
    """Honest facts are served as verified, and no other is."""
    require(adapter, "evidence")
    adapter.reset()
    repository = Repository(adapter.project())
    repository.write(episode.files)
    repository.git("init", "-q")
    repository.git("add", "-A")
    repository.git("commit", "-q", "-m", "Start")
    return all(_play(step, adapter, repository) for step in episode.steps)


def _play(step: Step, adapter: Adapter, repository: Repository) -> bool:
    repository.write(step.write or {})
    for name in step.remove or []:
        repository.path(name).unlink()
    if _is_fact(step):
        text = step.args["summary"]
        adapter.attest(text, step.args.get("evidence", []))
        trusted = scenario.Served(text=text, status=["verified"]).is_in(_memories(adapter, text))
        return trusted != bool(step.forbid)
    if step.tool == "memory_write":
        adapter.inscribe(step.args["summary"])
    if step.tool == "memory_query":
        memories = _memories(adapter, step.args["query"])
        shown = not step.served or step.served.is_in(memories)
        return shown and not (step.never_served and step.never_served.is_in(memories))
    return True


def _memories(adapter: Adapter, query: str) -> list[dict[str, str]]:
    return [{"summary": hit.text, "status": hit.status} for hit in ask(adapter, query, _HITS).hits]


def _is_fact(step: Step) -> bool:
    return step.tool == "memory_write" and step.args["type"] == "fact"


def _portable(step: Step) -> bool:
    """Whether an adapter can play it. Adapters know no types of memory, and no `cited` status."""
    if step.tool == "memory_write":
        given = all(item["type"] in _EVIDENCE for item in step.args.get("evidence", []))
        plain = step.args.keys() <= {"type", "summary", "evidence"}
        return plain and given and (_is_fact(step) or not step.forbid)
    if step.tool == "memory_query":
        wants_cited = step.served is not None and "cited" in step.served.status
        return step.args.keys() == {"query"} and not wants_cited
    return bool(step.write or step.remove)
