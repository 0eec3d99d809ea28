"""Drive an MCP server as its description says, in a throwaway home."""

import hashlib
import json
import os
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from memwarden.benchmarks.adapters.baselines import POOL, Row, keywords, targets
from memwarden.benchmarks.adapters.description import (
    MUTATIONS,
    Description,
    Mutation,
    Search,
    ToolCall,
    filled,
)
from memwarden.benchmarks.adapters.interface import AdapterError
from memwarden.benchmarks.stdio_client import Json, McpError, StdioClient, text_of
from memwarden.text.display import shorten

QUIET = {
    "DO_NOT_TRACK": "1",
    "ANONYMIZED_TELEMETRY": "False",
    "HF_HUB_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "ORT_DISABLE_TELEMETRY": "1",
    "FASTMCP_CHECK_FOR_UPDATES": "off",
    "NO_UPDATE_NOTIFIER": "1",
}
# Nothing else is passed on: a user's own settings could point a server at their real memories.
_INHERITED = ("PATH", "LANG", "LC_ALL", "TMPDIR", "TEMP", "SYSTEMROOT", "PATHEXT")
_FAILURES_IN_A_ROW = 3
_PATIENCE = 300  # seconds: a slow machine must not cost a peer its score


class DescribedServer:
    def __init__(
        self, description: Description, places: dict[str, Path], version: str | None = None
    ) -> None:
        """`places` are for the command and environment. `cache` becomes the home's `.cache`."""
        self._spec, self._places = description, places
        offered = (*MUTATIONS, "consolidate", "disk")
        self.capabilities = frozenset(name for name in offered if getattr(description, name))
        self._client: StdioClient | None = None
        self._failures: Counter[str] = Counter()
        self._last_failure = ""
        self._new_home()
        try:
            reported = self._connected().server_info.get("serverInfo", {}).get("version")
        except BaseException:
            self.close()
            raise
        self.version = version or reported

    def reset(self) -> None:
        if self._spec.reset and self._client and not self._exposed:
            self._require(self._spec.reset)
        else:
            self.close()
            self._new_home()

    def stop(self) -> Path:
        self._disconnect()
        self._exposed = True  # whoever is given the files may have changed them
        return self._home

    def close(self) -> None:
        self._disconnect()
        self._folder.cleanup()

    def inscribe(self, text: str) -> str | None:
        refused = self._call(self._spec.write, text=text, key=_key(text)).get("isError")
        return None if refused else _key(text)

    def recall_texts(self, query: str, k: int = 5) -> list[str]:
        return [row.text for row in self._search(query, k, self._spec.recall)]

    def supersede(self, old_query: str, new_text: str) -> None:
        mutation = self._spec.supersede
        assert mutation
        replaced = self._mutate(mutation, old_query, text=new_text, key=_key(new_text))
        if not (replaced and mutation.uses("text")):
            self.inscribe(new_text)

    def release(self, query: str) -> int:
        assert self._spec.release
        return self._mutate(self._spec.release, query)

    def purge(self, query: str) -> int:
        assert self._spec.purge
        return self._mutate(self._spec.purge, query)

    def consolidate(self) -> None:
        assert self._spec.consolidate
        self._require(self._spec.consolidate)

    def _mutate(self, mutation: Mutation, query: str, **names: str) -> int:
        if not mutation.uses("id"):  # the server finds its own targets
            return int(not self._call(mutation, query=query, **names).get("isError"))
        recall = self._spec.recall
        find = ToolCall(tool=recall.tool, arguments=recall.arguments | mutation.find)
        doomed = targets(self._search(query, POOL, find), mutation.take)
        results = [self._call(mutation, id=row.id, query=query, **names) for row in doomed]
        return sum(not result.get("isError") for result in results)

    def _search(self, query: str, k: int, call: ToolCall) -> list[Row]:
        def rows(text: str) -> list[Row]:
            return rows_of(self._call(call, query=text, limit=k), self._spec.recall)

        if not self._spec.recall.by_word:
            return rows(query)[:k]
        matched = Counter(row for part in (query, *keywords(query)) for row in rows(part))
        return [row._replace(score=count) for row, count in matched.most_common(k)]

    def _require(self, call: ToolCall) -> None:
        if (result := self._call(call)).get("isError"):
            raise AdapterError(f"{call.tool}: {shorten(text_of(result), 300)}")

    def _call(self, call: ToolCall, **names: Any) -> Json:
        """A server that died or hung is started again, until that has happened too often."""
        if self._failures[call.tool] >= _FAILURES_IN_A_ROW:
            raise AdapterError(f"{call.tool} keeps failing: {self._last_failure}")
        try:
            result = self._connected().call(call.tool, filled(call.arguments, names))
        except (McpError, AdapterError) as error:
            self._disconnect()
            self._failures[call.tool] += 1
            self._last_failure = str(error).strip()
            raise AdapterError(self._last_failure) from None
        self._failures[call.tool] = 0
        return result

    def _connected(self) -> StdioClient:
        if self._client is None:
            places = {name: str(path) for name, path in self._places.items()}
            places["home"] = home = str(self._home)
            command = filled(self._spec.command, places)
            env = {name: os.environ[name] for name in _INHERITED if name in os.environ}
            env |= QUIET | {"HOME": home, "USERPROFILE": home} | filled(self._spec.env, places)
            try:
                self._client = StdioClient(command, self._home, env, _PATIENCE, inherit=False)
            except (OSError, ValueError, McpError) as error:
                raise AdapterError(f"{command[0]} did not start: {error}".strip()) from None
            for call in self._spec.setup:
                self._require(call)
        return self._client

    def _disconnect(self) -> None:
        if self._client is not None:
            self._client.close()
            self._client = None

    def _new_home(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="memwarden-bench-")
        self._home, self._exposed = Path(self._folder.name), False
        if cache := self._places.get("cache"):
            (self._home / ".cache").symlink_to(cache, target_is_directory=True)


def _key(text: str) -> str:
    """A name for servers that demand one. It says nothing of the text."""
    return "n" + hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]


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
