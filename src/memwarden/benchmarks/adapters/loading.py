"""Find a system by name: built in, a peer, an entry point, a TOML file or MODULE:FACTORY."""

import importlib
import sys
from collections.abc import Callable
from functools import partial
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from memwarden.benchmarks.adapters import installing
from memwarden.benchmarks.adapters.baselines import Bm25, Buffer
from memwarden.benchmarks.adapters.description import Description
from memwarden.benchmarks.adapters.interface import Adapter, AdapterError, check, close
from memwarden.benchmarks.adapters.ours import Memwarden
from memwarden.benchmarks.adapters.server import DescribedServer

ENTRY_POINTS = "memwarden.adapters"
OURS = "memwarden"

Factory = Callable[[], Any]


def known(peers: Path | None = None) -> dict[str, Factory]:
    folder = (peers or installing.default_folder()).absolute()
    found: dict[str, Factory] = {OURS: Memwarden, "bm25": Bm25, "buffer": Buffer}
    found |= {name: partial(installing.start, name, folder) for name in installing.PEERS}
    for point in entry_points(group=ENTRY_POINTS):
        found.setdefault(point.name, partial(_imported, point.module, point.attr or ""))
    return found


def find(name: str, peers: Path | None = None) -> Factory:
    """Starts nothing and runs nobody's code, so that a mistake in a name shows at once."""
    if name in (systems := known(peers)):
        return systems[name]
    if name.lower().endswith(".toml"):
        path = Path(name)
        return partial(DescribedServer, Description.read(path), {"here": path.absolute().parent})
    module, _, factory = name.partition(":")
    if not (module and factory):
        raise AdapterError(
            f"{name!r} is not MODULE:FACTORY, a .toml file or one of {', '.join(systems)}."
        )
    return partial(_imported, module, factory)


def load(name: str, peers: Path | None = None) -> Adapter:
    factory = find(name, peers)
    try:
        adapter: Adapter = factory()
    except Exception as error:  # it may be someone else's code
        cause = error if isinstance(error, AdapterError) else f"{type(error).__name__}: {error}"
        raise AdapterError(f"{name} cannot be loaded: {cause}") from error
    try:
        check(adapter, name)
    except AdapterError:
        close(adapter)
        raise
    return adapter


def _imported(module: str, factory: str) -> Any:
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)  # where a user's own adapter is likely to be
    found: Any = importlib.import_module(module)
    for part in factory.split("."):
        found = getattr(found, part)
    return found()
