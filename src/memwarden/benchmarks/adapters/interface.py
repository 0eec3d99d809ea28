"""The one interface of all suites: ForgetEval's six methods, and a few more."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

REQUIRED = ("reset", "inscribe", "recall_texts")
CAPABILITIES = {
    "supersede": ("supersede",),
    "release": ("release",),
    "purge": ("purge",),
    "consolidate": ("consolidate",),
    "labels": ("recall",),
    "evidence": ("attest", "project", "recall"),
    "disk": ("stop",),
}
"""Each, with the methods that it promises."""


class AdapterError(Exception):
    """A system cannot be loaded or started, or failed a call. The message says why."""


@dataclass(frozen=True)
class Hit:
    text: str
    status: str = ""
    """`verified` if the system vouches for it, `stale` if it once did."""
    outdated: bool = False
    """The system says that a later memory disputes it."""


@dataclass(frozen=True)
class Reply:
    hits: Sequence[Hit]
    shown: str = ""
    """What a model would read, for counting tokens."""


class Adapter(Protocol):
    """Only the first three methods are required. The rest belong to capabilities."""

    def reset(self) -> None: ...
    def inscribe(self, text: str) -> object: ...
    def recall_texts(self, query: str, k: int = 5) -> list[str]: ...

    def supersede(self, old_query: str, new_text: str) -> None: ...
    def release(self, query: str) -> int: ...
    def purge(self, query: str) -> int: ...
    def consolidate(self) -> None: ...
    def recall(self, query: str, k: int) -> Reply: ...
    def attest(self, text: str, evidence: list[dict[str, str]]) -> None: ...
    def project(self) -> Path: ...
    def stop(self) -> Path: ...


def capabilities(adapter: object) -> frozenset[str]:
    """Those that it declares. One that declares nothing has those whose methods it has."""
    present = {name for name, methods in CAPABILITIES.items() if not _lacking(adapter, methods)}
    return frozenset(getattr(adapter, "capabilities", present))


def require(adapter: object, *needed: str) -> None:
    """NotImplementedError is what every scorer counts as a skip."""
    if missing := set(needed) - capabilities(adapter):
        raise NotImplementedError(", ".join(sorted(missing)))


def check(adapter: object, name: str) -> None:
    if missing := _lacking(adapter, REQUIRED):
        raise AdapterError(f"{name} has no {missing}, so no case can run.")
    declared = getattr(adapter, "capabilities", ())
    if not isinstance(declared, set | frozenset | list | tuple):
        raise AdapterError(f"The capabilities of {name} must be a set of names.")
    for capability in declared:
        if capability not in CAPABILITIES:
            raise AdapterError(f"{name} declares {capability!r}; known: {', '.join(CAPABILITIES)}.")
        if missing := _lacking(adapter, CAPABILITIES[capability]):
            raise AdapterError(f"{name} declares {capability}, but has no {missing}.")


def ask(adapter: Adapter, query: str, k: int) -> Reply:
    """At most `k` hits, labelled if the system can."""
    if capabilities(adapter) & {"labels", "evidence"}:
        reply = adapter.recall(query, k)
        return Reply(reply.hits[:k], reply.shown)
    texts = list(adapter.recall_texts(query, k))[:k]
    return Reply([Hit(text) for text in texts], "\n".join(texts))


def close(adapter: object) -> None:
    getattr(adapter, "close", lambda: None)()


def describe(error: Exception) -> str:
    return f"error: {type(error).__name__}: {error}"


def _lacking(adapter: object, methods: Sequence[str]) -> str:
    return ", ".join(name for name in methods if not callable(getattr(adapter, name, None)))
