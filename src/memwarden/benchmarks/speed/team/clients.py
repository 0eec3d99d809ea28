"""Agents that make a mix of calls over REST, and move to the other replica when one fails."""

import http.client
import json
import random
import time
from collections.abc import Sequence
from dataclasses import dataclass

from memwarden.benchmarks.speed import corpus
from memwarden.benchmarks.speed.team.replicas import SETTINGS
from memwarden.benchmarks.stdio_client import Json, McpError
from memwarden.enforcement import Code

MIX = {"query": 50, "note": 25, "keyed": 5, "fact": 5, "release": 5, "status": 5, "lie": 5}
"""In a hundred calls. A lie is a fact whose evidence fails, which the gate must block."""
_PAUSE_SECONDS = 0.2
_PATIENCE_SECONDS = 180


@dataclass(frozen=True)
class Answer:
    agent: str
    kind: str
    tool: str
    entry: int
    outcome: str
    written: tuple[str, str] | None
    """The id and summary of the memory that it acknowledged."""
    released: list[str]
    seconds: float
    """From the first attempt, so an outage counts."""
    failed_attempts: int


class Agent:
    """Uses the standard library's client, which takes least of the processors from the servers."""

    def __init__(self, number: int, token: str, ports: Sequence[int]) -> None:
        self.name = f"client-{number}"
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        self._random = random.Random(number)
        self._notes, self._questions = corpus.notes(number), corpus.questions(number)
        self._replicas = [
            http.client.HTTPConnection("127.0.0.1", port, timeout=_PATIENCE_SECONDS)
            for port in ports
        ]
        self._turn = number
        self._own: list[str] = []

    def begin(self) -> list[Answer]:
        return [
            self._ask("query", "memory_query", {}),
            self._ask("mode", "memory_set_mode", {"mode": "GUARDED"}),
        ]

    def act(self) -> Answer:
        (kind,) = self._random.choices(list(MIX), list(MIX.values()))
        if kind == "release" and not self._own:
            kind = "note"
        answer = self._ask(kind, *self._call(kind))
        if kind == "note" and answer.written:
            self._own.append(answer.written[0])
        return answer

    def close(self) -> None:
        for connection in self._replicas:
            connection.close()

    def _call(self, kind: str) -> tuple[str, Json]:
        if kind == "query":
            return "memory_query", {"query": next(self._questions), "limit": 10}
        if kind == "status":
            return "memory_status", {}
        if kind == "release":
            return "memory_forget", {"how": "release", "ids": [self._own.pop(0)]}
        if kind in ("fact", "lie"):
            name, value = self._random.choice(list(SETTINGS.items()))
            value += 5000 * (kind == "lie")
            evidence = [{"type": "value_equals", "content": f"settings.toml::{name}::{value}"}]
            summary = f"{name} is {value}"
            return "memory_write", {"type": "fact", "summary": summary, "evidence": evidence}
        # All clients share the keys, so that they race to replace the same memories.
        key = {"key": f"topic-{self._random.randrange(20)}"} if kind == "keyed" else {}
        return "memory_write", {"type": "note", "summary": next(self._notes)} | key

    def _ask(self, kind: str, tool: str, arguments: Json) -> Answer:
        started, failed = time.perf_counter(), 0
        while isinstance(result := self._attempt(tool, arguments), str):
            failed += 1
            if time.perf_counter() - started > _PATIENCE_SECONDS:
                raise McpError(f"No replica answered {tool} in {_PATIENCE_SECONDS} s: {result}")
            if failed % len(self._replicas) == 0:
                time.sleep(_PAUSE_SECONDS)
        memory = result.get("memory")
        return Answer(
            agent=self.name,
            kind=kind,
            tool=tool,
            entry=result.get("entry") or 0,
            outcome=result["outcome"],
            written=(memory["id"], arguments["summary"]) if memory else None,
            released=result.get("forgotten", []),
            seconds=time.perf_counter() - started,
            failed_attempts=failed,
        )

    def _attempt(self, tool: str, arguments: Json) -> Json | str:
        """The answer, or what was down. Replicas take turns, as behind a proxy."""
        self._turn += 1
        connection = self._replicas[self._turn % len(self._replicas)]
        try:
            connection.request("POST", f"/api/tools/{tool}", json.dumps(arguments), self._headers)
            response = connection.getresponse()
            body = response.read()
        except (OSError, http.client.HTTPException) as error:
            connection.close()
            return repr(error)
        if response.status not in (200, 503):
            raise McpError(f"{tool} got status {response.status}: {body[:300]!r}")
        result: Json = json.loads(body)
        down = response.status == 503 or result.get("code") == Code.STORE_UNAVAILABLE
        return body.decode() if down and result.get("outcome") != "ALLOW" else result
