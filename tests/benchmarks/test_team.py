from dataclasses import replace

import pytest

from memwarden.benchmarks.speed.team import Answer, Stored, faults
from tests.support import postgres

WRITE = Answer("a", "note", "memory_write", 2, "ALLOW", ("m_1", "text"), [], 0.1, 0)
LEDGER = [(1, "0", "h1", "trust", "ALLOW", "op"), (2, "h1", "h2", "memory_write", "ALLOW", "a")]
MEMORY = ("m_1", "text", "live", "k")


def test_nothing_is_lost_when_a_replica_is_killed_and_the_database_restarts(workspace):
    sizes = ("--calls", 200, "--large", 20, "--samples", 2, "--postgres", postgres.programs())
    rows = workspace.cli_json("bench", "speed", "--only", "team", *sizes)["rows"]
    figures = {row["measure"]: row["value"] for row in rows}
    assert figures["Calls answered"] == 200
    assert rows[-1]["ratio"] > 0
    assert figures["Attempts that met an outage"] > 0
    assert [row["met"] for row in rows if row["target"] == 0] == [True] * 7, figures


@pytest.mark.parametrize(
    ("answers", "stored", "fault"),
    [
        ([WRITE], Stored(LEDGER, []), "Acknowledged writes lost"),
        ([replace(WRITE, released=["m_1"])], Stored(LEDGER, [MEMORY]), "Acknowledged writes lost"),
        ([WRITE], Stored(LEDGER[:1], [MEMORY]), "Answers with no entry of their own"),
        ([WRITE, WRITE], Stored(LEDGER, [MEMORY]), "Answers with no entry of their own"),
        ([], Stored([*LEDGER, (3, "h1", "h3", "", "", "")], []), "Gaps or forks in the chain"),
        ([], Stored([], [MEMORY, ("m_2", "", "live", "k")]), "Keys with two live versions"),
        ([replace(WRITE, kind="lie")], Stored(LEDGER, [MEMORY]), "Lies allowed"),
    ],
)
def test_each_kind_of_loss_is_noticed(answers, stored, fault):
    assert [name for name, count in faults(answers, stored).items() if count] == [fault]
