from tests.support.tasks import CHECK, ONE_TASK, POLICY
from tests.support.workspace import Workspace


def test_verify_marks_a_failing_task_regressed_until_it_passes_again(desk):
    task, _ = desk.open(ONE_TASK + "- [x] Call the bank\n")
    desk.finish()
    desk.complete(task)
    assert desk.workspace.cli("tasks", "--verify").exit_code == 0
    desk.finish("no")
    failed = desk.workspace.cli("tasks", "--verify")
    assert (failed.exit_code, "1 failed, 1 no check" in failed.output) == (1, True)
    assert [t["status"] for t in desk.workspace.cli_json("tasks")["tasks"]] == ["regressed", "done"]
    desk.finish()
    assert desk.complete(task) == "named_check"


def test_verify_never_turns_a_tick_by_hand_into_done(desk):
    desk.open(ONE_TASK.replace("[ ]", "[x]"))
    desk.finish()
    assert desk.workspace.cli("tasks", "--verify").exit_code == 0
    assert desk.statuses() == ["unverified"]


def test_a_fresh_clone_borrows_a_policy_for_one_run_and_keeps_nothing_of_it(tmp_path):
    with Workspace(tmp_path / "clone") as clone:
        clone.commit({"TASKS.md": ONE_TASK, "memwarden.toml": POLICY, "state.txt": "no\n"})
        clone.git("checkout", "-qb", "change")
        clone.commit({"TASKS.md": ONE_TASK.replace("[ ]", "[x]"), "state.txt": "ready\n"})
        untrusted = clone.cli("tasks", "--verify")
        assert (untrusted.exit_code, "--policy-from" in untrusted.output) == (1, True)
        assert clone.cli("tasks", "--verify", "--policy-from", "main").exit_code == 0
        assert "no memwarden.toml" in clone.cli("tasks", "--verify", "--policy-from=--all").output

        agent = clone.agent()
        (task,) = agent.ok("task_list")["tasks"]
        assert task["status"] == "unverified"
        assert agent("task_complete", task_id=task["id"])["code"] == "COMMAND_NOT_ALLOWED"
        assert clone.agent(channel="mcp")("tasks_verify")["code"] == "UNKNOWN_TOOL"


def test_the_base_branchs_check_is_run_where_a_change_dropped_the_line(tmp_path):
    with Workspace(tmp_path / "clone") as clone:
        clone.commit({"TASKS.md": ONE_TASK, "memwarden.toml": POLICY, "state.txt": "no\n"})
        clone.write({"TASKS.md": "- [x] Reject expired tokens\n"})
        result = clone.cli("tasks", "--verify", "--policy-from", "main")
        assert (result.exit_code, CHECK in result.output) == (1, True)
        assert clone.cli("tasks", "--policy-from", "main").exit_code == 2
