import pytest
from sqlalchemy import bindparam, select, text
from sqlalchemy.exc import DBAPIError

from memwarden.store import direct, tables

MEMORIES = tables.memories.c
BY_SUMMARY = (
    select(MEMORIES.seq, "is " + MEMORIES.summary)
    .where(MEMORIES.summary.in_(bindparam("many", expanding=True)), MEMORIES.type == "note")
    .order_by(MEMORIES.seq)
    .limit(2)
)


@pytest.mark.parametrize("many", [[], ["b"], ["c", "a"], ["a", "b", "c"], ["a\0b", "') OR 1 --"]])
@pytest.mark.sqlite_only
def test_it_answers_as_sqlalchemy_does(workspace, many):
    agent = workspace.agent()
    for summary in "abc":
        agent.note(summary)
    with workspace.warden.reading() as call:
        connection = call.read.connection
        expected = connection.execute(BY_SUMMARY, {"many": many}).all()
        assert direct.rows(connection, BY_SUMMARY, {"many": many}) == expected


@pytest.mark.sqlite_only
def test_it_fails_as_sqlalchemy_does_and_quotes_no_value(workspace):
    with workspace.warden.reading() as call, pytest.raises(DBAPIError, match="no such") as raised:
        direct.run(call.read.connection, text("DELETE FROM absent WHERE a = :a"), {"a": "private"})
    assert "private" not in str(raised.value)
