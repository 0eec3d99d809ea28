import csv
import io
import json
import subprocess
from datetime import timedelta

import pytest

from tests.support.workspace import MEMWARDEN


@pytest.fixture
def busy(workspace):
    workspace.ahead = timedelta(days=-3)
    workspace.agent(name="early")
    workspace.ahead = timedelta()
    workspace.agent(None, name="late")("=cmd|\x1b[2J", note="@SUM(A1)")
    return workspace


@pytest.mark.parametrize(
    ("options", "entries"),
    [
        ([], [1, 2, 3]),
        (["--outcome", "block"], [3]),
        (["--tool", "memory_query"], [1]),
        (["--agent", "early"], [1, 2]),
        (["--since", "2d"], [3]),
        (["--until", "2d"], [1, 2]),
        (["-n", "2"], [2, 3]),
    ],
)
def test_filters_choose_entries(busy, options, entries):
    lines = busy.cli("audit", "log", "--json", *options).stdout.splitlines()
    assert [json.loads(line)["entry"] for line in lines] == entries


def test_an_agents_text_stays_text(busy):
    assert "\x1b" not in busy.cli("audit", "log").output
    rows = list(csv.reader(io.StringIO(busy.cli("audit", "log", "--csv").stdout)))
    assert [row[2] for row in rows] == ["tool", "memory_query", "memory_set_mode", "unknown"]
    assert not [cell for row in rows for cell in row if cell.startswith(("=", "@", "+"))]


def test_columns_stay_in_line_whatever_an_agent_is_called(busy):
    busy.agent(name="a-client-with-a-very-long-name-indeed")
    lines = busy.cli("audit", "log").stdout.splitlines()
    assert len({line.index(line.split()[4]) for line in lines}) == 1


@pytest.mark.parametrize("options", [["--since", "lately"], ["--code", "MODE_TO_LOW"]])
def test_a_filter_that_could_match_nothing_is_wrong_usage(busy, options):
    assert busy.cli("audit", "log", *options).exit_code == 2


def test_follow_shows_entries_as_they_come(busy):
    command = [*MEMWARDEN, "audit", "log", "--follow", "--json", "-n", "1"]
    with subprocess.Popen(command, cwd=busy.root, stdout=subprocess.PIPE) as following:
        try:
            assert json.loads(following.stdout.readline())["entry"] == 3
            busy.agent(None).recall()
            assert json.loads(following.stdout.readline())["entry"] == 4
        finally:
            following.kill()
