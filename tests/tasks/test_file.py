import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from memwarden import Warden
from memwarden.enforcement import limits
from memwarden.ledger.chain import Chain
from memwarden.tasks import file
from tests.support.tasks import ONE_TASK
from tests.support.workspace import Client

KILLED_BEFORE_THE_RENAME = """
import os, sys
from memwarden import Warden
from memwarden.tasks import file
file._finish = lambda *_: os._exit(9)
warden = Warden(sys.argv[1])
warden.call("memory_query")
warden.call("memory_set_mode", {"mode": "STRICT"})
warden.call("task_add", {"title": "Survivor"})
"""


def litter(desk):
    return list(desk.workspace.root.glob(".memwarden-*"))


def test_a_change_that_was_recorded_is_finished_after_a_crash_and_only_once(desk):
    desk.open()
    crash = subprocess.run([sys.executable, "-c", KILLED_BEFORE_THE_RENAME, desk.workspace.root])
    assert (crash.returncode, desk.path.read_text()) == (9, ONE_TASK)
    desk.path.write_text(ONE_TASK + "- [ ] Typed meanwhile\n")
    assert [task["title"] for task in desk.tasks()][1:] == ["Typed meanwhile", "Survivor"]
    desk.path.write_text(ONE_TASK)
    assert (len(desk.tasks()), litter(desk)) == (1, [])


def test_the_file_is_unchanged_if_the_ledger_cannot_be_written(desk, monkeypatch):
    desk.open()

    def disk_full(*_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Chain, "append", disk_full)
        assert not desk.agent("task_add", title="Lost").allowed
    assert (len(desk.tasks()), desk.path.read_text(), litter(desk)) == (1, ONE_TASK, [])


def test_what_a_person_saves_during_a_write_is_kept(desk, monkeypatch):
    (task,) = desk.open()
    desk.finish()
    write = file._write

    def save_meanwhile(*arguments, **more):
        write(*arguments, **more)
        if "Typed" not in desk.path.read_text():
            desk.edit("# Tasks\n", "# Tasks\n- [ ] Typed\n")

    monkeypatch.setattr(file, "_write", save_meanwhile)
    desk.complete(task)
    assert desk.statuses() == ["open", "done"]


def test_two_servers_adding_at_once_keep_every_task(desk):
    desk.open("")

    def add(name):
        with Warden(desk.workspace.root) as warden:
            agent = Client(warden, desk.agent.caller)
            return [agent.ok("task_add", title=f"{name} {n}")["task"]["id"] for n in range(10)]

    with ThreadPoolExecutor() as pool:
        added = [id_ for ids in pool.map(add, "ab") for id_ in ids]
    assert sorted(task["id"] for task in desk.tasks()) == sorted(added)


@pytest.mark.parametrize("fault", ["read-only", "merge conflict", "outside the project"])
def test_a_file_that_cannot_be_written_blocks_but_leaves_a_way_out(desk, fault, tmp_path):
    (task,) = desk.open()
    desk.finish()
    if fault == "read-only":
        desk.path.chmod(0o444)
    elif fault == "merge conflict":
        desk.path.write_text(ONE_TASK + "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> other\n")
    else:
        desk.path.symlink_to(desk.path.rename(tmp_path / "elsewhere.md"))
    before = desk.path.read_bytes()
    assert fault in desk.agent("task_complete", task_id=task)["reason"]
    assert fault in desk.agent("task_add", title="More")["reason"]
    assert desk.statuses() == ["open"]
    assert desk.update(task, "blocked", note=fault)["task"]["status"] == "blocked"
    assert (desk.path.read_bytes(), litter(desk)) == (before, [])


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"x" * (limits.TASK_FILE_BYTES + 1), "2 MiB"), (b"\xef\xbb\xbf\xff", "another encoding")],
    ids=["large", "undecodable"],
)
def test_an_unreadable_file_is_named_and_stops_nothing_else(desk, content, cause):
    desk.open()
    desk.path.write_bytes(content)
    assert cause in desk.agent("task_list")["reason"]
    assert cause in desk.agent.ok("memory_status")["task_file"]
    assert desk.workspace.agent().note("Memory still works")


def test_tinytasks_is_used_when_it_is_the_only_file(desk):
    desk.open()
    old = desk.path.rename(desk.path.with_name("tinyTasks.md"))
    desk.add("More")
    assert ("More" in old.read_text(), desk.path.exists()) == (True, False)
