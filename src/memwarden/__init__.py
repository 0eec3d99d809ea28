"""A project memory and a task list that a coding agent cannot lie to."""

TYPE_CHECKING = False  # not typing's, which would slow every hook's start
if TYPE_CHECKING:
    from memwarden.enforcement import Code, Outcome
    from memwarden.enforcement.result import Result
    from memwarden.warden import Warden

__all__ = ["Code", "Outcome", "Result", "Warden"]

_HOMES = {
    "Code": "enforcement",
    "Outcome": "enforcement",
    "Result": "enforcement.result",
    "Warden": "warden",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'memwarden' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"memwarden.{_HOMES[name]}"), name)
