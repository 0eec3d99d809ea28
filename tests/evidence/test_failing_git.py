"""A git that fails is not a repository with no history."""

import pytest

from memwarden.evidence.tree import outside_sparse_checkout
from tests.support.tasks import Desk


@pytest.mark.parametrize(
    ("fault", "complaint"),
    [("settings", "GIT_CONFIG_KEY_0"), ("absent", "not installed"), ("index", "index file")],
)
def test_it_keeps_the_gate_shut_and_doctor_names_it(workspace, monkeypatch, fault, complaint):
    desk = Desk(workspace)
    (task,) = desk.open()
    desk.finish()
    if fault == "settings":
        monkeypatch.setenv("GIT_CONFIG_COUNT", "1")
        monkeypatch.delenv("GIT_CONFIG_KEY_0", raising=False)
    elif fault == "absent":
        monkeypatch.setenv("PATH", str(workspace.root))
    else:
        workspace.write({".git/index": "damaged"})
    result = desk.agent("task_complete", task_id=task)
    assert (result["code"], complaint in result.text) == ("FILE_UNREADABLE", True)
    (finding,) = (f for f in workspace.cli_json("doctor")["checks"] if f["check"] == "git")
    assert (finding["status"], complaint in finding["detail"]) == ("fault", True)
    assert desk.agent.note("Notes need no git")


def test_only_what_a_sparse_checkout_leaves_out_is_outside_it(workspace):
    workspace.commit({"api/a.py": "", "api/gone.py": "", "web/b.py": ""})
    (workspace.root / "api/gone.py").unlink()
    assert not outside_sparse_checkout(workspace.warden.project)
    workspace.git("sparse-checkout", "set", "api")
    assert outside_sparse_checkout(workspace.warden.project) == {"web/b.py"}
