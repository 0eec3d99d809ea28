from datetime import timedelta
from itertools import chain, repeat

import pytest

from memwarden.enforcement import Code
from memwarden.memory.sleep.records import IDLE_SECONDS
from memwarden.tools.sleep import sleep_when_idle
from tests.support.workspace import Workspace


class IdleServer:
    """A Warden that has been idle for each of `seconds` in turn, and then stays at the last."""

    def __init__(self, workspace, *seconds):
        self.call, self.reading = workspace.warden.call, workspace.warden.reading
        self._seconds = chain(seconds, repeat(seconds[-1]))

    @property
    def idle_seconds(self):
        return next(self._seconds)


@pytest.fixture
def tired(workspace):
    agent = workspace.agent()
    for step in ("lint", "zip", "docs"):
        agent.note(f"The nightly build timed out in the {step} step")
    return workspace


def summaries_after_idling(workspace, *seconds, later=timedelta(minutes=10)):
    workspace.ahead += later
    sleep_when_idle(IdleServer(workspace, *seconds))
    return len(workspace.sql("SELECT id FROM memories WHERE author = 'sleep'"))


def test_an_idle_server_sleeps_once(tired):
    assert summaries_after_idling(tired, IDLE_SECONDS) == 1
    entries = len(tired.log())
    summaries_after_idling(tired, IDLE_SECONDS)
    assert len(tired.log()) == entries


def test_it_waits_while_another_process_is_making_calls(tired):
    assert summaries_after_idling(tired, IDLE_SECONDS, later=timedelta()) == 0


def test_it_gives_way_to_a_call_and_tries_again(tired):
    assert summaries_after_idling(tired, IDLE_SECONDS, 0) == 0
    assert summaries_after_idling(tired, IDLE_SECONDS) == 1


def test_the_policy_turns_it_off(tired):
    tired.trust("[sleep]\nwhen_idle = false\n")
    assert summaries_after_idling(tired, IDLE_SECONDS) == 0


def test_it_does_not_at_once_redo_what_was_undone(tired):
    summaries_after_idling(tired, IDLE_SECONDS)
    tired.operator.ok("sleep_undo")
    assert summaries_after_idling(tired, IDLE_SECONDS, later=timedelta(days=2)) == 0


def test_only_one_process_sleeps_at_a_time(tired):
    codes = []
    with Workspace(tired.root) as second:
        first = tired.agent(progress=lambda _: codes.append(second.operator("sleep").code))
        assert len(first.ok("sleep")["summaries"]) == 1
    assert set(codes) == {Code.WRONG_STATE}
