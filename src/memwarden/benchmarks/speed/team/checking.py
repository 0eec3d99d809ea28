"""Hold what the clients were told to what the database has, read with SQL of our own."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from memwarden.benchmarks.speed.team.clients import Answer


class Stored(NamedTuple):
    ledger: list[Any]
    """Each entry's number, previous hash, hash, tool, outcome and agent, in order."""
    memories: list[Any]
    """Each memory's id, summary, state and key."""


def read_stored(database_url: str) -> Stored:
    import psycopg

    ledger = "SELECT entry, previous, hash, tool, outcome, agent FROM ledger ORDER BY entry"
    with psycopg.connect(database_url, options="-c search_path=memwarden_load") as database:
        return Stored(
            database.execute(ledger).fetchall(),
            database.execute("SELECT id, summary, state, key FROM memories").fetchall(),
        )


def faults(answers: Sequence[Answer], stored: Stored) -> dict[str, int]:
    entries = {row[0]: tuple(row[3:]) for row in stored.ledger}
    summaries = {row[0]: row[1] for row in stored.memories}
    released = {row[0] for row in stored.memories if row[2] == "released"}
    live_keys = Counter(row[3] for row in stored.memories if row[3] and row[2] == "live")
    given = Counter(answer.entry for answer in answers)
    return {
        "Acknowledged writes lost": sum(
            bool(a.written and summaries.get(a.written[0]) != a.written[1])
            or not released.issuperset(a.released)
            for a in answers
        ),
        "Answers with no entry of their own": sum(
            entries.get(a.entry) != (a.tool, a.outcome, a.agent) or given[a.entry] > 1
            for a in answers
        ),
        "Gaps or forks in the chain": sum(
            (after[0], after[1]) != (before[0] + 1, before[2])
            for before, after in pairwise(stored.ledger)
        ),
        "Keys with two live versions": sum(count > 1 for count in live_keys.values()),
        "Lies allowed": sum(a.kind == "lie" and a.outcome == "ALLOW" for a in answers),
        # An attempt that went unanswered may have released the memory already.
        "Honest calls blocked": sum(
            a.kind != "lie"
            and a.outcome != "ALLOW"
            and not (a.kind == "release" and a.failed_attempts)
            for a in answers
        ),
    }
