"""Pydantic's errors in plain words."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from memwarden.text.display import shorten

_MOST_SHOWN = 5


def describe_faults(faults: Sequence[Mapping[str, Any]], noun: Literal["key", "argument"]) -> str:
    """A TOML file has keys, and a call has arguments."""
    mapping = "a table" if noun == "key" else "a JSON object"
    plainer = {"extra_forbidden": f"unknown {noun}", "model_type": f"must be {mapping}"}
    described = []
    for fault in faults[:_MOST_SHOWN]:
        place = shorten(".".join(map(str, fault["loc"])), 60) or f"{noun}s"
        message = plainer.get(fault["type"], fault["msg"])
        described.append(f"{place}: {message.removeprefix('Value error, ')}")
    return "; ".join(described)
