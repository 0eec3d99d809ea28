"""ForgetEval's six methods, and the two baselines that any store must beat."""

import importlib
import re
from typing import Protocol


class Adapter(Protocol):
    """A mutation may be missing, or raise NotImplementedError: its cases are then N/A."""

    def reset(self) -> None: ...
    def inscribe(self, text: str) -> int | str: ...
    def recall_texts(self, query: str, k: int = 5) -> list[str]: ...
    def supersede(self, old_query: str, new_text: str) -> None: ...
    def release(self, query: str) -> int: ...
    def purge(self, query: str) -> int: ...


class AdapterError(Exception):
    """An adapter cannot be loaded. The message says why."""


def load_adapter(name: str) -> Adapter:
    module, _, factory = name.partition(":")
    if not (module and factory):
        raise AdapterError(f"{name!r} is not MODULE:FACTORY.")
    try:
        adapter: Adapter = getattr(importlib.import_module(module), factory)()
    except Exception as error:  # it is someone else's code
        raise AdapterError(f"{name} cannot be loaded: {type(error).__name__}: {error}") from error
    if missing := [m for m in ("reset", "inscribe", "recall_texts") if not hasattr(adapter, m)]:
        raise AdapterError(f"{name} has no {', '.join(missing)}, so no case can run.")
    return adapter


class DoNothing:
    def __init__(self) -> None:
        self._texts: list[str] = []

    def reset(self) -> None:
        self._texts = []

    def inscribe(self, text: str) -> int:
        self._texts.append(text)
        return len(self._texts)

    def recall_texts(self, query: str, k: int = 5) -> list[str]:
        asked = _words(query)
        return sorted(self._texts, key=lambda text: -len(asked & _words(text)))[:k]

    def supersede(self, old_query: str, new_text: str) -> None:
        self.release(old_query)
        self.inscribe(new_text)

    def release(self, query: str) -> int:
        return 0

    def purge(self, query: str) -> int:
        return self.release(query)


class DeleteEverything(DoNothing):
    def release(self, query: str) -> int:
        count = len(self._texts)
        self.reset()
        return count


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))
