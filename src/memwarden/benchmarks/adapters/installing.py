"""Install each peer at its pinned versions, in an environment of its own."""

import shutil
import subprocess
from pathlib import Path

from platformdirs import user_cache_path

from memwarden.benchmarks.adapters.description import Install, Peer
from memwarden.benchmarks.adapters.interface import AdapterError
from memwarden.benchmarks.adapters.server import DescribedServer
from memwarden.benchmarks.adapters.weights import lay_out_models

_SHIPPED = Path(__file__).with_name("peers")
PEERS = {path.stem: path for path in sorted(_SHIPPED.glob("*.toml"))}
_STAMP = "installed.json"
_LOADS_EXTENSIONS = "import sqlite3; sqlite3.Connection.enable_load_extension"


def default_folder() -> Path:
    return user_cache_path("memwarden", appauthor=False) / "peers"


def is_installed(name: str, folder: Path) -> bool:
    stamp = folder / name / _STAMP
    wanted = Peer.read(PEERS[name]).install.model_dump_json()
    return stamp.is_file() and stamp.read_bytes() == wanted.encode()


def start(name: str, folder: Path) -> DescribedServer:
    if not is_installed(name, folder):
        raise AdapterError(f"It is not installed in {folder}. Run again with --install.")
    peer = Peer.read(PEERS[name])
    places = {"here": _SHIPPED, "peer": folder / name}
    if peer.install.pip:
        places["cache"] = folder / "cache"
    return DescribedServer(peer, places, peer.install.version)


def install(name: str, folder: Path, python: str) -> None:
    """Safe to repeat. The stamp is written last, so half an installation is never run."""
    wanted, place = Peer.read(PEERS[name]).install, folder / name
    try:
        place.mkdir(parents=True, exist_ok=True)
        (place / _STAMP).unlink(missing_ok=True)
        if wanted.npm:
            _run("npm", "install", "--ignore-scripts", "--no-audit", "--no-fund", "--prefix", place,
                 "--no-update-notifier", *wanted.npm)  # fmt: skip
        if wanted.pip:
            _install_python(wanted, place, python)
            lay_out_models(folder / "cache")
        (place / _STAMP).write_text(wanted.model_dump_json(), encoding="utf-8")
    except OSError as error:
        raise AdapterError(f"It cannot be installed in {place}: {error}") from None


def _install_python(wanted: Install, place: Path, python: str) -> None:
    interpreter = place / "bin" / "python"
    _run("uv", "venv", "--no-project", "--allow-existing", "--python", python, place)
    if not _succeeds(interpreter, _LOADS_EXTENSIONS):
        raise AdapterError(f"Python {python} cannot load SQLite extensions. Give another --python.")
    _run("uv", "pip", "install", "--compile-bytecode", "--python", interpreter, *wanted.pip)
    if wanted.spacy_model and not _succeeds(interpreter, f"import {wanted.spacy_model}"):
        _run("uv", "pip", "install", "--python", interpreter, "pip")  # spaCy installs with it
        _run(interpreter, "-m", "spacy", "download", wanted.spacy_model)


def _succeeds(interpreter: Path, code: str) -> bool:
    return subprocess.run([interpreter, "-c", code], capture_output=True).returncode == 0


def _run(program: str | Path, *arguments: str | Path) -> None:
    if (found := shutil.which(program)) is None:
        raise AdapterError(f"Installing it needs {program}, which is not on the PATH.")
    done = subprocess.run([found, *arguments], capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise AdapterError(f"{program} {arguments[0]} failed: {done.stderr.strip()[-600:]}")
