"""Where the modules of this package register handlers, review sources, status and chores."""

import importlib
import pkgutil
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, Protocol

from memwarden.call import Apply, Call, Caller
from memwarden.enforcement.result import Result
from memwarden.project.policy import Policy
from memwarden.store.models import Json
from memwarden.tools.declaration import A, Tool

Prepare = Callable[[Call, A], Apply]
"""A handler's first half. It runs outside any transaction, and may be slow."""
Render = Callable[[Json], str]


@dataclass(frozen=True)
class Handler(Generic[A]):
    tool: Tool[A]
    prepare: Prepare[A]
    render: Render | None
    """The text of an ALLOW, complete on its own. Without it, the fields as JSON."""


@dataclass(frozen=True)
class ReviewItem:
    id: str
    kind: str
    title: str
    detail: str = ""
    """What the person needs in order to decide, such as a diff."""
    approve: str = ""
    """What approving it does, in a few words."""


@dataclass(frozen=True)
class ReviewSource:
    pending: Callable[[Call], Iterable[ReviewItem]]
    settle: Callable[[Call, str, bool], Apply | None]
    """Approve (True) or reject an id. None if the id is not this source's."""


class Host(Protocol):
    """The Warden, as a chore sees it."""

    @property
    def idle_seconds(self) -> float: ...
    def call(self, tool: str, args: object = None, *, caller: Caller | None = None) -> Result: ...
    def reading(self, caller: Caller | None = None) -> AbstractContextManager[Call]: ...


@dataclass(frozen=True)
class Chore:
    run: Callable[[Host], None]
    idle: float
    every: float


HANDLERS: dict[str, list[Handler[Any]]] = {}
REVIEW_SOURCES: list[ReviewSource] = []
STATUS_SECTIONS: list[Callable[[Call], Json]] = []
CHORES: list[Chore] = []


def handles(tool: Tool[A], render: Render | None = None) -> Callable[[Prepare[A]], Prepare[A]]:
    def register(prepare: Prepare[A]) -> Prepare[A]:
        variants = HANDLERS.setdefault(tool.name, [])
        variants.append(Handler(tool, prepare, render))
        variants.sort(key=lambda handler: handler.tool.when is None)
        return prepare

    return register


def review_source(
    pending: Callable[[Call], Iterable[ReviewItem]],
    settle: Callable[[Call, str, bool], Apply | None],
) -> None:
    REVIEW_SOURCES.append(ReviewSource(pending, settle))


def status_section(section: Callable[[Call], Json]) -> Callable[[Call], Json]:
    """Add fields to every `memory_status`, which must stay about as cheap as an empty call."""
    STATUS_SECTIONS.append(section)
    return section


def chore(*, idle: float, every: float) -> Callable[[Callable[[Host], None]], Chore]:
    """Run in a server once no call has come for `idle` seconds, at most once in `every`."""

    def register(run: Callable[[Host], None]) -> Chore:
        CHORES.append(Chore(run, idle, every))
        return CHORES[-1]

    return register


def answer(fields: Json) -> Apply:
    """The second half of a handler that changes nothing."""
    return lambda change: fields


@cache
def load() -> None:
    package = importlib.import_module("memwarden.tools")
    for module in pkgutil.iter_modules(package.__path__):
        importlib.import_module(f"{package.__name__}.{module.name}")


def find(name: object, policy: Policy) -> Handler[Any] | None:
    variants = HANDLERS.get(name, []) if isinstance(name, str) else []
    return next((h for h in variants if h.tool.when is None or h.tool.when(policy)), None)


def listed(policy: Policy) -> list[Tool[Any]]:
    found = (find(name, policy) for name in HANDLERS)
    return [handler.tool for handler in found if handler and handler.tool.reach == "listed"]
