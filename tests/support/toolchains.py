"""Real test runners: those that `tests/install-tools` put in .tools, or else this machine's."""

import os
import shutil
from pathlib import Path

import pytest

from tests.support.installed import missing

TOOLS = Path(__file__).resolve().parents[2] / ".tools"
NODE_MODULES = TOOLS / "node" / "node_modules"
_FOLDERS = (NODE_MODULES / ".bin", TOOLS / "go" / "bin", TOOLS / "rust" / "bin")


@pytest.fixture
def toolchain(monkeypatch):
    """`toolchain("npm", "vitest")` puts them on the PATH, or skips the test; in CI it fails."""
    folders = [str(folder) for folder in _FOLDERS if folder.is_dir()]
    monkeypatch.setenv("PATH", os.pathsep.join([*folders, os.environ["PATH"]]))
    # Each test has its own home, and Go would compile its standard library again in each.
    monkeypatch.setenv("GOCACHE", str(TOOLS / "go-cache"))
    for name, value in {"GOTOOLCHAIN": "local", "GOPROXY": "off", "CGO_ENABLED": "0"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("NPM_CONFIG_UPDATE_NOTIFIER", "false")

    def require(*programs):
        for program in programs:
            if not shutil.which(program):
                missing(f"{program} is not installed: run tests/install-tools")

    return require
