"""How a client starts memwarden: by name in shared files, by path in local ones."""

import os
import shlex
import shutil
import sys
import sysconfig
from pathlib import Path

NAME = "memwarden"


def own_command() -> list[str]:
    """Starts this very installation, whatever the PATH."""
    script = shutil.which(NAME, path=sysconfig.get_path("scripts"))
    if script is None and Path(sys.argv[0]).stem == NAME:
        script = shutil.which(sys.argv[0])
    return [str(Path(script).absolute())] if script else [sys.executable, "-m", NAME]


def is_on_path() -> bool:
    return shutil.which(NAME) is not None


def is_only_in_active_virtualenv() -> bool:
    """Then a client that was started from the desktop will not find it."""
    active = os.environ.get("VIRTUAL_ENV")
    if not active or not is_on_path():
        return False
    others = [folder for folder in os.get_exec_path() if Path(folder).parent != Path(active)]
    return shutil.which(NAME, path=os.pathsep.join(others)) is None


def is_always_found() -> bool:
    return is_on_path() and not is_only_in_active_virtualenv()


def shell_line(argv: list[str]) -> str:
    # Clients on Windows run hooks through Git Bash or PowerShell; both take forward slashes.
    return shlex.join(word.replace(os.sep, "/") for word in argv)


def path_fix() -> str:
    folder = Path(own_command()[0]).parent
    return f"Install memwarden with `uv tool install` or `pipx install`, or add {folder} to PATH."
