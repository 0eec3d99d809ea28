"""Read a benchmark's cases from JSON Lines, one to a line."""

import re
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from memwarden.reading.encoding import decode

Shape = TypeVar("Shape", bound=BaseModel)


class CaseError(Exception):
    """A case file cannot be read. The message says where and why."""


def read_cases(path: Path, shape: type[Shape]) -> dict[int, Shape]:
    """By line number."""
    try:
        decoded = decode(path.read_bytes())
    except (OSError, ValueError) as error:
        raise CaseError(f"{path} cannot be read: {error}") from error
    lines = enumerate(re.split(r"\r\n?|\n", decoded.text), 1)
    cases = {n: _parse(line, shape, f"{path}, line {n}") for n, line in lines if line.strip()}
    if not cases:
        raise CaseError(f"{path} holds no cases.")
    return cases


def _parse(line: str, shape: type[Shape], place: str) -> Shape:
    try:
        return shape.model_validate_json(line)
    except ValidationError as error:
        fault = error.errors()[0]
        field = ".".join(map(str, fault["loc"][:3])) or "the line"
        raise CaseError(
            f"{place}: {field}: {fault['msg'].removeprefix('Value error, ')}"
        ) from error
