import subprocess

from memwarden.clients.install.catalogue import CLIENTS, ClientName
from memwarden.clients.install.checkup import check_client
from memwarden.project.layout import Project


def test_a_linked_worktree_has_the_main_checkouts_claude_hooks(workspace, tmp_path):
    assert workspace.cli("init", "--client", "claude-code", "--yes", operator=True).exit_code == 0
    workspace.commit({"app.py": ""})
    linked = tmp_path / "linked"
    subprocess.run(["git", "worktree", "add", "-q", linked], cwd=workspace.root, check=True)
    _, hooks, _ = check_client(Project.find(linked), CLIENTS[ClientName.CLAUDE_CODE])
    assert hooks.status != "fault"
