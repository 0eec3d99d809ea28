"""Make Python import the copy's code, where an editable install leads to the user's."""

import os
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from memwarden.evidence.commands.process import Process
from memwarden.evidence.commands.scratch.place import Place

_MANAGERS = {"poetry.lock": ("poetry", "env", "info", "--path"), "Pipfile": ("pipenv", "--venv")}
_ANSWER_SECONDS = 30
# It runs in the project's own Python, which may be an old one.
_REDIRECT = """\
import importlib.util, os, sys

def moved(path):
    real = os.path.realpath(path)
    is_ours = (real + os.sep).startswith(TOP + os.sep)
    is_python = real.startswith(os.path.realpath(sys.base_prefix) + os.sep + "lib" + os.sep)
    if not is_ours or is_python or "site-packages" in real[len(TOP):].split(os.sep):
        return path
    return COPY + real[len(TOP):]

class FromTheCopy:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        later = sys.meta_path[sys.meta_path.index(cls) + 1:]
        others = (finder for finder in later if hasattr(finder, "find_spec"))
        spec = next(filter(None, (f.find_spec(name, path, target) for f in others)), None)
        if spec is None or not spec.has_location or moved(spec.origin) == spec.origin:
            return spec
        if not os.path.exists(moved(spec.origin)):
            raise ModuleNotFoundError("No module named %r" % name, name=name)
        return importlib.util.spec_from_file_location(name, moved(spec.origin))

sys.path[:] = map(moved, sys.path)
sys.meta_path.insert(0, FromTheCopy)
"""
_AT_START = """\
import importlib.machinery, importlib.util, os, sys
import memwarden_redirect

others = [path for path in sys.path if path != os.path.dirname(__file__)]
hidden = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
if hidden:
    hidden.loader.exec_module(importlib.util.module_from_spec(hidden))
"""


def is_venv(folder: Path) -> bool:
    return os.path.isfile(folder / "pyvenv.cfg")  # noqa: PTH113 (Path's raises if it may not look)


def managed_venv(argv: Sequence[str], cwd: Path, env: Mapping[str, str]) -> dict[str, str]:
    """Poetry and Pipenv find an environment by the project's path, and so none for the copy."""
    for lock_file, question in _MANAGERS.items():
        if "VIRTUAL_ENV" not in env and (question[0] in argv[:1] or (cwd / lock_file).is_file()):
            answer = Process().run(question, cwd, env, _ANSWER_SECONDS).output.strip()
            venv = Path(answer.rpartition("\n")[2])
            if venv.is_absolute() and is_venv(venv):
                return {"VIRTUAL_ENV": str(venv)}
    return {}


def write_redirect(top: Path, place: Place) -> Path:
    """The folder to put on PYTHONPATH."""
    folder = _redirect_folder(place)
    folder.mkdir()
    names = f"TOP, COPY = {str(top)!a}, {str(place.of(top))!a}\n"
    (folder / "memwarden_redirect.py").write_text(names + _REDIRECT)
    (folder / "sitecustomize.py").write_text(_AT_START)
    return folder


def stand_in_for_venv(venv: Path, target: Path, place: Place) -> None:
    """An empty environment that sees the user's packages. What a check installs, the project
    above all, then lands here, and the user's environment is not pointed at the copy."""
    target.mkdir(parents=True)
    shutil.copy2(venv / "pyvenv.cfg", target)
    for packages in (*venv.glob("lib/*/site-packages"), *venv.glob("Lib/site-packages")):
        own = target / packages.relative_to(venv)
        own.mkdir(parents=True)
        # A .pth file holds even where a script sets its own PYTHONPATH.
        (own / "memwarden.pth").write_text(
            f"import site; site.addsitedir({str(packages)!a})\n"
            f"{_redirect_folder(place)}\nimport memwarden_redirect\n"
        )
    for path in venv.iterdir():
        if path.name in ("bin", "Scripts"):
            _copy_programs(path, target / path.name)
        elif path.name == "lib64" and path.is_symlink():
            (target / path.name).symlink_to("lib")
        elif path.is_dir() and not (target / path.name).exists():
            (target / path.name).symlink_to(path)


def _copy_programs(folder: Path, target: Path) -> None:
    """A script names its environment's Python in its first lines."""
    target.mkdir()
    for program in folder.iterdir():
        if program.is_symlink() or not program.is_file() or not _is_script(program):
            (target / program.name).symlink_to(os.path.realpath(program))
            continue
        script = program.read_bytes()
        name = folder if bytes(folder.parent) in script else folder.resolve()
        (target / program.name).write_bytes(
            script.replace(bytes(name.parent), bytes(target.parent))
        )
        shutil.copymode(program, target / program.name)


def _is_script(program: Path) -> bool:
    with program.open("rb") as stream:
        return stream.read(2) == b"#!" or program.name.lower().startswith("activate")


def _redirect_folder(place: Place) -> Path:
    return place.folder / ".python"
