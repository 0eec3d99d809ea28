import pytest

from tests.support.tasks import CHECK, EASY, ONE_TASK
from tests.support.workspace import Workspace

CHECK_LINE = f"  check: `{CHECK}`\n"


def test_ids_survive_reordering_and_rewording_without_a_write(desk):
    text = "- [ ] A\n  - [ ] Write tests\n- [ ] Ship the login page\n  - [ ] Write tests\n"
    ids = desk.open(text)
    assert len(set(ids)) == 4
    assert desk.path.read_text() == text
    desk.path.write_text(
        "- [ ] Ship the new login page\n  - [ ] Write tests\n- [ ] A\n  - [ ] Write tests\n"
    )
    assert [task["id"] for task in desk.tasks()] == ids[2:] + ids[:2]


@pytest.mark.parametrize(
    "versions",
    [
        [ONE_TASK.replace(CHECK, EASY)],
        [ONE_TASK.replace(CHECK_LINE, "")],
        [f"- [ ] Reject all expired tokens\n  check: `{EASY}`\n"],
        ["- [ ] Something else entirely\n"],
        ["", "- [ ] reject  expired tokens\n"],
        [f"- [ ] Reject expired tokens <!-- t_new -->\n  check: `{EASY}`\n"],
    ],
)
def test_no_edit_of_the_file_sheds_a_check(desk, versions):
    desk.open(policy=f'default = "{EASY}"\n')
    for text in versions:
        desk.path.write_text(text)
        tasks = desk.tasks()
    refused = desk.agent("task_complete", task_id=tasks[0]["id"])
    assert refused["code"] == "CHECK_CHANGED"
    assert f"- check: `{CHECK}`" in refused["reason"]
    desk.edit("[ ]", "[x]")
    assert desk.statuses() == ["unverified"]


def test_a_new_list_does_not_inherit_the_old_ones_checks(desk):
    desk.open()
    desk.path.write_text("- [x] Call the bank\n- [ ] Book a room\n")
    assert (desk.statuses(), desk.review()) == (["done", "open"], [])


def test_deleting_the_accepted_check_behind_the_gate_is_a_violation(desk):
    desk.open()
    desk.workspace.sql("DELETE FROM records WHERE kind = 'task'")
    desk.edit(CHECK, EASY)
    assert [v["code"] for v in desk.agent.ok("task_list")["violations"]] == ["ROW_DELETED"]


def test_adding_a_deleted_task_again_brings_its_check_back(desk):
    desk.open(policy='[tasks]\napproval = "auto"\n')
    desk.path.write_text("")
    assert desk.complete(desk.add("Reject expired tokens", check=EASY)["id"]) == "CHECK_CHANGED"
    desk.path.write_text("")
    assert desk.add("Reject expired tokens")["check"] == CHECK


def test_a_copied_id_comment_borrows_no_pass(desk):
    hard, easy = desk.open(ONE_TASK + f"- [ ] Tidy up\n  check: `{EASY}`\n")
    desk.complete(easy)
    desk.edit("[ ] Reject expired tokens", f"[x] Reject expired tokens <!-- {easy} -->")
    assert [(t["id"], t["status"]) for t in desk.tasks()] == [(hard, "unverified"), (easy, "done")]
    desk.path.write_text(f"- [x] Rewrite it all <!-- {easy} -->\n  check: `{EASY}`\n")
    assert desk.statuses() == ["unverified"]


def test_a_check_added_later_is_not_taken_for_the_operators(desk):
    (task,) = desk.open("- [ ] Reject expired tokens\n")
    desk.path.write_text(ONE_TASK.replace(CHECK, EASY))
    assert desk.complete(task) == "NEVER_FAILED"


def test_the_person_accepts_or_puts_back_a_changed_check_line(desk):
    (task,) = desk.open()
    desk.edit(CHECK, EASY)
    desk.operator.ok("reject", id=desk.review()[0]["id"])
    assert desk.path.read_text() == ONE_TASK

    desk.edit(CHECK, "pytest")
    shown = desk.review()[0]["id"]
    desk.edit("pytest", EASY)
    assert desk.operator("approve", id=shown)["code"] == "NOT_FOUND"
    desk.operator.ok("approve", id=desk.review()[0]["id"])
    assert desk.complete(task) == "named_check"


def test_a_check_line_on_the_upstream_default_branch_needs_no_approval(desk, tmp_path):
    (task,) = desk.open()
    with Workspace(tmp_path / "upstream") as upstream:
        upstream.git("pull", "-q", str(desk.workspace.root), "main")
        upstream.commit({"TASKS.md": ONE_TASK.replace(CHECK, EASY)})
    desk.workspace.git("remote", "add", "origin", str(upstream.root))
    desk.workspace.git("pull", "-q", "origin", "main")
    assert desk.complete(task) == "named_check"


def test_each_branch_has_its_own_statuses(desk):
    git = desk.workspace.git
    (task,) = desk.open()
    git("checkout", "-qb", "other")
    desk.workspace.commit({"TASKS.md": "- [ ] Call the bank\n"})
    assert "accepted_check" not in desk.tasks()[0]
    git("checkout", "-qb", "work", "main")
    desk.finish()
    assert desk.complete(task) == "named_check"
    desk.workspace.commit()
    git("checkout", "-q", "main")
    assert desk.statuses() == ["open"]
    desk.edit("[ ]", "[x]")
    assert desk.statuses() == ["unverified"]
    git("checkout", "-q", "TASKS.md")
    git("merge", "-q", "work")
    assert desk.statuses() == ["done"]


def test_a_completion_outlasts_an_editor_that_decomposes_accents(desk):
    (task,) = desk.open(f"- [ ] Caf\u00e9\n  check: `{CHECK}`\n")
    desk.finish()
    desk.complete(task)
    desk.edit("\u00e9", "e\u0301")
    assert desk.statuses() == ["done"]
