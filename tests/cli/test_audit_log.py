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


def test_a_bad_time_is_wrong_usage(busy):
    assert busy.cli("audit", "log", "--since", "lately").exit_code == 2


def test_follow_shows_entries_as_they_come(busy):
    command = [*MEMWARDEN, "audit", "log", "--follow", "--json", "-n", "1"]
    with subprocess.Popen(command, cwd=busy.root, stdout=subprocess.PIPE) as following:
        try:
            assert json.loads(following.stdout.readline())["entry"] == 3
            busy.agent(None).recall()
            assert json.loads(following.stdout.readline())["entry"] == 4
        finally:
            following.kill()
