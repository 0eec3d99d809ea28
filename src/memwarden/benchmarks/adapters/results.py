"""Read the hits out of a server's answer to a search."""

import json
from typing import Any

from memwarden.benchmarks.adapters.description import Search
from memwarden.benchmarks.adapters.interface import AdapterError
from memwarden.benchmarks.adapters.targets import Row
from memwarden.benchmarks.stdio_client import Json, text_of
from memwarden.text.display import shorten


def rows_of(result: Json, search: Search) -> list[Row]:
    text = text_of(result)
    if result.get("isError"):
        raise AdapterError(f"{search.tool}: {shorten(text, 300)}")
    try:
        if search.pattern:
            found = (match.groupdict() for match in search.pattern.finditer(text))
            return [Row(m["text"], m.get("id"), float(m.get("score") or 0)) for m in found]
        body = result.get("structuredContent") or json.loads(text)
        return [_row(item, search) for item in _at(body, search.hits, list)]
    except (LookupError, TypeError, ValueError) as error:
        shown = shorten(json.dumps(result.get("structuredContent") or text), 300)
        raise AdapterError(f"The hits cannot be read ({error}) in {shown}") from None


def _row(item: Any, search: Search) -> Row:
    return Row(
        _at(item, search.text, str),
        _at(item, search.id) if search.id else None,
        float(_at(item, search.score)) if search.score else 0,
    )


def _at(value: Any, path: str, kind: type = object) -> Any:
    for step in filter(None, path.split(".")):
        value = value[int(step) if isinstance(value, list) else step]
    if not isinstance(value, kind):
        raise TypeError(f"{path or 'the top'!r} is not a {kind.__name__}")
    return value
