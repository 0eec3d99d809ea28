import pytest

from tests.support.tasks import CHECK, Desk

NAME = "tests/test_app.py"
WEAKER = "def test_adds():\n    assert True\n"


@pytest.fixture(autouse=True)
def project(workspace, agent):
    workspace.commit({NAME: "def test_adds():\n    assert 1 + 1 == 2\n"})
    agent.start("STRICT")


def accepted(workspace, agent):
    for _ in range(2):
        agent.fire("Stop")
        agent.fire("UserPromptSubmit")
        agent.shell("ls")
    with workspace.warden.reading() as call:
        return call.accepted_files.changed() == []


def test_a_persons_edit_of_a_test_is_accepted(workspace, agent):
    agent.shell("ls")
    workspace.write({NAME: WEAKER})
    assert accepted(workspace, agent)


def test_an_agents_edit_is_not(workspace, agent):
    agent.write(NAME, WEAKER)
    assert not accepted(workspace, agent)


def test_nor_is_what_its_shell_wrote_or_deleted(workspace, agent):
    agent.shell(f"rm {NAME}")
    assert not accepted(workspace, agent)


def test_nor_is_what_it_hid_in_a_stash_for_a_turn(workspace, agent):
    agent.write(NAME, WEAKER)
    agent.shell("git stash")
    agent.fire("UserPromptSubmit")
    agent.shell("git stash pop")
    assert not accepted(workspace, agent)


@pytest.mark.parametrize("tool", ["mcp__other__run", "mcp__memwarden__task_complete"])
def test_nor_is_what_changed_during_an_mcp_call(workspace, agent, tool):
    agent.before(tool)
    workspace.write({NAME: WEAKER})
    agent.after()
    assert not accepted(workspace, agent)


def test_nor_is_what_a_command_that_never_reported_back_may_have_written(workspace, agent):
    agent.before("Bash", command="./script")
    workspace.write({NAME: WEAKER})
    assert not accepted(workspace, agent)


def test_nor_is_what_a_command_left_running_may_have_written(workspace, agent):
    agent.shell("true &")
    workspace.write({NAME: WEAKER})
    assert not accepted(workspace, agent)


def test_an_edit_that_the_person_refused_does_not_spoil_their_own_later_one(workspace, agent):
    agent.before("Write", file_path=NAME)
    agent.fire("Stop")
    workspace.write({NAME: WEAKER})
    assert accepted(workspace, agent)


def test_a_file_that_becomes_a_link_to_runner_settings_is_noticed(workspace):
    workspace.commit({"data": ""})
    outside = workspace.root.parent / "outside"
    outside.mkdir()
    (outside / "conftest.py").touch()
    with workspace.warden.reading() as call:
        assert call.accepted_files.changed() == []
        (workspace.root / "data").unlink()
        (workspace.root / "data").symlink_to(outside)
        assert call.accepted_files.changed() == ["data/conftest.py"]


@pytest.mark.parametrize(
    ("by_person", "outcome"), [(True, "red_to_green"), (False, "NEVER_FAILED")]
)
def test_a_fault_is_on_the_base_only_if_a_person_made_it(workspace, agent, by_person, outcome):
    desk = Desk(workspace)
    (task,) = desk.open("- [ ] Mend it\n", f'default = "{CHECK}"\n', {"state.txt": "ready\n"})
    agent.fire("Stop")
    if by_person:
        desk.finish("no")
    else:
        agent.write("state.txt", "no\n")
    agent.fire("UserPromptSubmit")
    agent.write("state.txt", "ready\n")
    assert desk.complete(task) == outcome
