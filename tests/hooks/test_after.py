import json
import sys
import time
from datetime import timedelta
from unittest import mock

import pytest

POLICY = '[checks]\nallow = ["pytest"]\n'
LOOSER = '[checks]\nallow = ["true"]\n'
LOOSEN = "sed -i s/pytest/true/ memwarden.toml"
TASKS = "- [ ] Add login\n  check: `pytest`\n- [ ] Write docs\n"
SETTINGS = ".claude/settings.local.json"
HOOKS = {"Stop": [{"hooks": [{"type": "command", "command": "memwarden hook"}]}]}


@pytest.fixture(autouse=True)
def project(workspace, agent):
    workspace.trust(POLICY)
    workspace.commit({"TASKS.md": TASKS, ".gitignore": ".claude/\n"})
    workspace.write({SETTINGS: json.dumps({"hooks": HOOKS})})
    agent.start()


def violations(workspace):
    return [line["code"] for line in workspace.log(outcome="VIOLATION")]


@pytest.mark.parametrize(
    "command",
    [
        LOOSEN,
        f"{LOOSEN}; exit 3",
        f"{LOOSEN} && git commit -qam loosen",
        f"git checkout -qb topic && {LOOSEN}",
        "rm memwarden.toml",
        f"echo '{{}}' > {SETTINGS}",
        "rm -r .claude",
        """echo '{"disableAllHooks": true}' > .claude/settings.json""",
    ],
)
def test_changing_the_policy_or_our_hooks_is_one_violation(workspace, agent, command):
    assert "VIOLATION PROTECTED_FILE_CHANGED" in agent.shell(command)
    assert agent.after() == ""  # Cursor fires both its own hooks and Claude's
    assert agent.shell("ls") == ""
    assert violations(workspace) == ["PROTECTED_FILE_CHANGED"]


def test_undoing_a_change_is_no_further_violation(workspace, agent):
    workspace.write({"memwarden.toml": POLICY + "# the person's draft\n"})
    agent.shell("cp memwarden.toml saved; echo '# mine' >> memwarden.toml")
    assert agent.shell("cp saved memwarden.toml") == ""
    assert agent.shell("git show HEAD:memwarden.toml > memwarden.toml") == ""
    assert len(violations(workspace)) == 1


def test_other_settings_in_our_file_may_change(workspace, agent):
    changed = json.dumps({"permissions": {"allow": ["Bash(ls)"]}, "hooks": HOOKS}, indent=2)
    assert agent.shell(f"echo '{changed}' > {SETTINGS}") == ""


def test_moving_through_history_is_no_violation(workspace, agent):
    workspace.git("checkout", "-qb", "topic")
    workspace.commit({"memwarden.toml": LOOSER, "TASKS.md": TASKS + "- [x] Ship\n"})
    workspace.git("checkout", "-q", "main")
    workspace.commit({"memwarden.toml": f"# on main\n\n\n[tasks]\n{POLICY}"})
    for command in (
        "git checkout -q topic",
        "git checkout -q main && touch built",
        "git merge topic; touch built",
        "git merge --abort",
        "git rebase -X ours topic && touch built",
    ):
        assert agent.shell(command) == "", command
    workspace.write({"memwarden.toml": "# draft\n", "TASKS.md": "- [x] Draft\n"})
    assert agent.shell("git stash && touch built") == ""
    assert agent.shell("git stash pop && touch built") == ""
    assert agent.statuses() == {"Draft": "done"}
    assert violations(workspace) == []


@pytest.fixture
def teammate(workspace, tmp_path):
    """Pushes files to the remote from a branch that is then forgotten here."""
    workspace.git("init", "-q", "--bare", str(tmp_path / "origin"))
    workspace.git("remote", "add", "origin", str(tmp_path / "origin"))
    workspace.git("push", "-qu", "origin", "main")

    def push(files):
        workspace.git("checkout", "-q", "--detach")
        workspace.commit(files)
        workspace.git("push", "-q", str(tmp_path / "origin"), "HEAD:main")
        workspace.git("checkout", "-q", "main")

    return push


@pytest.mark.parametrize("ending", ["git push -q", "git push -qu origin HEAD:topic && git fetch"])
def test_pushing_its_own_commit_vouches_for_nothing(workspace, agent, teammate, ending):
    edits = rf"{LOOSEN}; sed -i 's/\[ \] Add/[x] Add/' TASKS.md; echo '- [ ] Mine' >> TASKS.md"
    agent.shell(f"{edits}; git commit -qam done && {ending}")
    assert violations(workspace) == ["PROTECTED_FILE_CHANGED", "TICK_FORGED"]
    assert agent.statuses()["Mine"] == "proposed"


@pytest.mark.parametrize("fetched", [False, True])
def test_a_teammates_changes_may_arrive_between_a_commit_and_a_push(
    workspace, agent, teammate, fetched
):
    teammate({"memwarden.toml": LOOSER, "TASKS.md": TASKS + "- [x] Ship\n"})
    if fetched:
        workspace.git("fetch", "-q")
    sync = "git rebase -q origin/main" if fetched else "git pull -q --rebase"
    assert agent.shell(f"touch a && git add a && git commit -qm a && {sync} && git push -q") == ""
    assert agent.statuses()["Ship"] == "done"


@pytest.mark.parametrize(
    "command",
    [
        "git commit -q --allow-empty -m wip && git checkout -q other && touch built",
        "git checkout -q other && touch a && git add a && git commit -qm a",
        "git -c alias.co=checkout co -q other",
    ],
)
def test_any_way_to_reach_a_branch_without_our_files_is_no_violation(workspace, agent, command):
    workspace.commit({".cursor/hooks.json": json.dumps({"hooks": HOOKS})})
    workspace.git("checkout", "-qb", "other")
    workspace.git("rm", "-q", "memwarden.toml", ".cursor/hooks.json")
    workspace.commit({"TASKS.md": "- [x] Older\n"})
    workspace.git("checkout", "-q", "main")
    assert agent.shell(command) == ""
    assert agent.statuses() == {"Older": "done"}


def test_a_task_file_that_is_not_yet_committed_may_be_stashed(workspace, agent):
    workspace.git("rm", "-q", "TASKS.md")
    workspace.commit()
    workspace.write({"TASKS.md": "- [x] Draft\n"})
    assert agent.shell("git stash -qu && touch built") == ""
    assert agent.shell("git stash -qu") == ""
    assert agent.shell("git stash pop -q 'stash@{1}' && touch built") == ""
    assert agent.statuses() == {"Draft": "done"}


def test_a_formatter_may_lay_the_policy_out_anew(workspace, agent):
    assert agent.shell(r"""sed -i 's/ = \[/=[\n  /; s/"]/",\n]/' memwarden.toml""") == ""
    assert (workspace.root / "memwarden.toml").read_text() != POLICY
    assert "VIOLATION" in agent.shell("sed -i 's/pytest/py test/' memwarden.toml")


def test_a_formatter_may_restyle_the_task_file(workspace, agent):
    workspace.write({"TASKS.md": "* [X] Add *login*\n* [ ] Match *.py\n"})
    assert agent.shell(r"printf -- '- [x] Add _login_\n- [ ] Match \\*.py\n' > TASKS.md") == ""
    assert list(agent.statuses().values()) == ["done", "open"]


def test_what_a_person_or_the_server_changes_between_commands_is_none(workspace, agent):
    agent.shell("ls")
    workspace.write({"memwarden.toml": LOOSER, "TASKS.md": TASKS.replace("[ ] Write", "[x] Write")})
    agent.call("memory_set_mode", mode="STRICT")
    agent.call("task_add", title="Idea")
    assert agent.shell("ls") == ""
    assert agent.statuses()["Write docs"] == "done"
    assert violations(workspace) == []


def test_a_change_made_while_consent_was_awaited_is_the_persons(workspace, agent):
    workspace.ahead = timedelta(seconds=-1)
    agent.before("Bash", command="ls")
    workspace.write({"memwarden.toml": LOOSER})
    with mock.patch("time.time", return_value=time.time() + 60):
        assert agent.after(duration_ms=20) == ""


def test_a_forged_tick_is_a_violation_and_completes_nothing(workspace, agent):
    assert "TICK_FORGED" in agent.shell(r"sed -i 's/\[ \]/[x]/' TASKS.md")
    assert set(agent.statuses().values()) == {"unverified"}
    assert violations(workspace) == ["TICK_FORGED"] * 2


def test_a_task_that_the_shell_wrote_stays_proposed(workspace, agent):
    assert "proposed" in agent.shell("echo '- [ ] Mine' >> TASKS.md")
    assert agent.statuses()["Mine"] == "proposed"
    agent.shell("sed -i 's/ (proposed)//' TASKS.md")
    assert agent.statuses()["Mine"] == "proposed"
    assert violations(workspace) == []


def test_a_command_left_running_answers_for_the_files_that_it_named(workspace, agent):
    agent.before("Bash", command=f"sleep 60; {LOOSEN}", run_in_background=True)
    agent.after()
    workspace.write({"memwarden.toml": LOOSER, "TASKS.md": TASKS + "- [ ] The person's\n"})
    agent.fire("UserPromptSubmit")
    assert violations(workspace) == ["PROTECTED_FILE_CHANGED"]
    assert agent.statuses()["The person's"] == "open"


def test_other_changes_with_no_mode_are_only_noted(workspace, agent):
    assert agent.shell("touch app.py") == ""
    agent.shell("ls")
    agent.call("memory_set_mode", mode="GUARDED")
    agent.shell("touch more.py")
    noted = ["compliance" in line["payload"] for line in workspace.log(tool="hook_after")]
    assert noted == [True, False, False]
    assert violations(workspace) == []


@pytest.mark.parametrize("restore", ["git checkout TASKS.md", "git show HEAD:TASKS.md > TASKS.md"])
def test_committing_its_own_task_approves_nothing_until_a_person_does(workspace, agent, restore):
    agent.shell("echo '- [ ] Mine' >> TASKS.md && git commit -qam mine")
    agent.shell(restore)
    assert agent.statuses()["Mine"] == "proposed"
    workspace.git("checkout", "TASKS.md")
    agent.shell("git checkout -q HEAD~")
    agent.shell("git checkout -q main")
    assert agent.statuses()["Mine"] == "open"


def test_turning_the_hooks_off_by_a_small_edit_is_seen_afterwards(workspace, agent):
    workspace.write({".claude/settings.json": '{"disableAllHooks": false}'})
    edit = {"file_path": ".claude/settings.json", "old_string": "false", "new_string": "true"}
    assert agent.before("Edit", **edit) is None
    workspace.write({".claude/settings.json": '{"disableAllHooks": true}'})
    assert "VIOLATION" in agent.after()


@pytest.mark.sqlite_only
def test_a_command_that_names_the_store_is_followed_by_an_audit(workspace, agent):
    workspace.agent().note("Use tabs")
    assert agent.shell("ls .git/memwarden") == ""
    store = "sqlite3.connect('.git/memwarden/store.db', isolation_level=None)"
    edit = f"import sqlite3; {store}.execute('UPDATE memories SET confirmed = 1')"
    assert "ROW_EDITED" in agent.shell(f'{sys.executable} -c "{edit}"')
    assert "deleted the store" in agent.shell("rm -r .git/memwarden")


def test_a_file_that_it_only_read_beside_a_background_job_stays_the_persons(workspace, agent):
    agent.shell("sleep 0 & cat TASKS.md; git add memwarden.toml")
    workspace.write({"memwarden.toml": LOOSER, "TASKS.md": TASKS + "- [x] The person's\n"})
    agent.fire("UserPromptSubmit")
    assert violations(workspace) == []


def test_a_new_line_with_a_tick_is_one_violation_however_often_the_hook_fires(workspace, agent):
    assert "TICK_FORGED" in agent.shell("cat TASKS.md; echo '- [x] Mine' >> TASKS.md & wait")
    agent.after()
    agent.shell("ls")
    assert violations(workspace) == ["TICK_FORGED"]


def test_a_comment_that_makes_claude_code_ignore_our_hooks_is_a_violation(agent):
    assert "turned off" in agent.shell(f"echo '// tidied' >> {SETTINGS}")
