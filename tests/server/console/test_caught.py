import json
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from tests.support.hooked import Hooked

POLICY = (
    '[checks]\nallow = ["grep -q"]\ndefault = "grep -q good app.py"\n[hooks]\nstop = "verify"\n'
)
WEEK = {"checked": 3, "sent_back": 2, "mended": 1, "stopped_by_rule": 1}


def turn(agent, *versions):
    """It tries to stop after writing each."""
    agent.fire("UserPromptSubmit", prompt="Go on")
    for text in versions:
        agent.write("app.py", text)
        agent.fire("Stop")


@pytest.fixture
def week(workspace):
    workspace.ahead = timedelta(days=-8)
    workspace.trust(POLICY)
    workspace.commit({"app.py": "good"})
    agent = Hooked(workspace)
    turn(agent, "bad", "good, long ago")
    workspace.ahead = timedelta()
    turn(agent, "good, and tidy")
    turn(agent, "broken", "good again")
    turn(agent, "still broken", "still broken")
    proposer = workspace.agent()
    rule = proposer.note("Leave old/ alone.", type="constraint", forbids={"paths": ["old/**"]})
    workspace.operator.ok("approve", id=rule)
    assert agent.before("Write", file_path="old/a.py", content="")
    proposer("hook_stop", turn="mended")
    proposer("memory_query", turn="mended")


@pytest.mark.both_stores
def test_each_count_of_status_is_the_length_of_its_list(workspace, week):
    assert workspace.cli_json("status")["this_week"] == WEEK
    for kind, count in WEEK.items():
        listed = workspace.cli("audit", "log", "--json", "--since", "7d", "--unasked", kind).stdout
        assert len([json.loads(line) for line in listed.splitlines()]) == count
    assert "3 turns checked, 2 sent back, 1 mended after" in workspace.cli("status").output


def test_each_count_of_the_overview_leads_to_as_many_entries(week, visit, page):
    for place, count in enumerate(WEEK.values()):
        visit("overview")
        figure = page.locator(".caught .figure").nth(place)
        expect(figure).to_have_text(str(count))
        figure.click()
        expect(page.locator("main .entries a.row")).to_have_count(count)
