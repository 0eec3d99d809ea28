import os
import subprocess
import sysconfig

import pytest

from memwarden.project.layout import Project


@pytest.fixture
def site(tmp_path, monkeypatch):
    """An empty repository, on a machine with an empty home folder and memwarden on its PATH."""
    for name in ("VIRTUAL_ENV", "XDG_CONFIG_HOME", "APPDATA", "CLAUDE_PROJECT_DIR"):
        monkeypatch.delenv(name, raising=False)
    root, home = tmp_path / "site", tmp_path / "user"
    home.mkdir()
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("USERPROFILE", str(home))
    monkeypatch.setenv("MEMWARDEN_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("MEMWARDEN_MODEL", "none")
    monkeypatch.setenv("PATH", os.pathsep.join([sysconfig.get_path("scripts"), os.defpath]))
    subprocess.run(["git", "init", "-q", str(root)], check=True)
    monkeypatch.chdir(root)
    return Project.find(root)
