"""The `team` section: a load run on replicas that are killed midway, then a large store."""

import http.client
import json
import os
import random
import re
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from math import ceil
from statistics import median
from threading import Event, Semaphore
from typing import Any, NamedTuple

from memwarden.auditor.violations import count_open
from memwarden.benchmarks.enforcement.stage import OPERATOR, Repository
from memwarden.benchmarks.postgres_server import PostgresServer, postgres_server
from memwarden.benchmarks.scratch import Scratch, scratch_project, wait_for_index, wait_until_idle
from memwarden.benchmarks.speed import filling
from memwarden.benchmarks.speed.filling import add_notes
from memwarden.benchmarks.speed.timing import Row, Settings, medians
from memwarden.benchmarks.stdio_client import Json, McpError
from memwarden.enforcement import Code
from memwarden.ledger.keys import Keys
from memwarden.store.opening import open_postgres

SETTINGS = {f"limit_{number}": 1000 + number for number in range(50)}
"""What `settings.toml` holds, for facts to cite."""
_REPLICAS = 2
_SERVE = (sys.executable, "-m", "memwarden", "serve", "--rate-limit", "0")


class Replica:
    def __init__(self, scratch: Scratch, env: Mapping[str, str]) -> None:
        self.scratch = scratch
        self.port = 0
        self._env = {**os.environ, **scratch.env, **env}
        self._process: subprocess.Popen[str] | None = None

    def start(self) -> None:
        """On the port that it had before, if it has run."""
        log = self.scratch.home / "serve.log"
        with log.open("a") as errors:
            self._process = subprocess.Popen(
                [*_SERVE, "--port", str(self.port), "--project", self.scratch.root],
                env=self._env,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
            )
        assert self._process.stdout
        if (address := re.search(r":(\d+)$", self._process.stdout.readline())) is None:
            raise McpError(f"A replica did not start: {log.read_text()[-1500:]}")
        self.port = int(address[1])

    def kill(self) -> None:
        if self._process is not None:
            self._process.kill()
            self._process.communicate()
            self._process = None

    def operate(self, tool: str, **arguments: str) -> dict[str, object]:
        with self.scratch.warden() as warden:
            result = warden.call(tool, arguments, caller=OPERATOR)
        if not result.allowed:
            raise McpError(f"{tool}: {result.text}")
        return result.data


@contextmanager
def two_replicas(database_url: str, env: Mapping[str, str]) -> Iterator[list[Replica]]:
    with ExitStack() as stack:
        places = [stack.enter_context(scratch_project()) for _ in range(_REPLICAS)]
        keys = ", ".join(f'"{Keys(place.home).public}"' for place in places)
        files = {
            "memwarden.toml": f'[team]\nproject = "load"\nkeys = [{keys}]\n',
            "settings.toml": "".join(f"{name} = {value}\n" for name, value in SETTINGS.items()),
        }
        origin = Repository.create(places[0].root.with_name("origin"), files)
        replicas = [Replica(Scratch(p.root, p.home, database_url), env) for p in places]
        for replica in replicas:
            Repository(replica.scratch.root).git("pull", "-q", str(origin.root), "main")
            replica.operate("trust")
            stack.callback(replica.kill)
            replica.start()
        yield replicas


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
        self._notes, self._questions = filling.notes(number), filling.questions(number)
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


class Stored(NamedTuple):
    ledger: list[Any]
    """Each entry's number, previous hash, hash, tool, outcome and agent, in order."""
    memories: list[Any]
    """Each memory's id, summary, state and key."""


def read_stored(database_url: str) -> Stored:
    import psycopg

    ledger = "SELECT entry, previous, hash, tool, outcome, agent FROM ledger ORDER BY entry"
    with psycopg.connect(database_url, options="-c search_path=memwarden_load") as database:
        return Stored(
            database.execute(ledger).fetchall(),
            database.execute("SELECT id, summary, state, key FROM memories").fetchall(),
        )


def faults(answers: Sequence[Answer], stored: Stored) -> dict[str, int]:
    entries = {row[0]: tuple(row[3:]) for row in stored.ledger}
    summaries = {row[0]: row[1] for row in stored.memories}
    released = {row[0] for row in stored.memories if row[2] == "released"}
    live_keys = Counter(row[3] for row in stored.memories if row[3] and row[2] == "live")
    given = Counter(answer.entry for answer in answers)
    return {
        "Acknowledged writes lost": sum(
            bool(a.written and summaries.get(a.written[0]) != a.written[1])
            or not released.issuperset(a.released)
            for a in answers
        ),
        "Answers with no entry of their own": sum(
            entries.get(a.entry) != (a.tool, a.outcome, a.agent) or given[a.entry] > 1
            for a in answers
        ),
        "Gaps or forks in the chain": sum(
            (after[0], after[1]) != (before[0] + 1, before[2])
            for before, after in pairwise(stored.ledger)
        ),
        "Keys with two live versions": sum(count > 1 for count in live_keys.values()),
        "Lies allowed": sum(a.kind == "lie" and a.outcome == "ALLOW" for a in answers),
        # An attempt that went unanswered may have released the memory already.
        "Honest calls blocked": sum(
            a.kind != "lie"
            and a.outcome != "ALLOW"
            and not (a.kind == "release" and a.failed_attempts)
            for a in answers
        ),
    }


CLIENTS = 32
_POLL_SECONDS = 0.02


def under_load(settings: Settings, server: PostgresServer) -> Iterator[Row]:
    with two_replicas(server.url(), settings.env) as replicas:
        agents = [_agent(number, replicas) for number in range(CLIENTS)]
        opening = [answer for agent in agents for answer in agent.begin()]

        def kill_a_replica() -> None:
            settings.report("Killing a replica")
            replicas[0].kill()
            replicas[0].start()

        def crash_the_database() -> None:
            settings.report("Stopping the database with no checkpoint")
            server.crash()
            server.start()

        settings.report(f"Making {settings.calls:,} calls from {CLIENTS} clients")
        started = time.perf_counter()
        answers = _run(agents, settings.calls, (kill_a_replica, crash_the_database))
        seconds = time.perf_counter() - started
        found = faults([*opening, *answers], read_stored(server.url()))
        found["Violations after `audit verify`"] = max(map(_violations, replicas))
    times = sorted(1000 * answer.seconds for answer in answers)
    yield Row(f"Throughput of {CLIENTS} clients, over REST", "calls/s", len(answers) / seconds)
    yield Row("Call p50 under that load", "ms", median(times))
    yield Row("Call p95 under that load", "ms", times[ceil(0.95 * len(times)) - 1])
    yield Row("Calls answered", "", len(answers))
    yield Row("Writes acknowledged", "", sum(bool(a.written or a.released) for a in answers))
    yield Row("Attempts that met an outage", "", sum(a.failed_attempts for a in answers))
    yield from (Row(name, "", count, target=0) for name, count in found.items())


def _agent(number: int, replicas: Sequence[Replica]) -> Agent:
    made = replicas[0].operate("token_create", name=f"client-{number}", role="agent")
    return Agent(number, str(made["token"]), [replica.port for replica in replicas])


def _run(
    agents: Sequence[Agent], calls: int, failures: Sequence[Callable[[], None]]
) -> list[Answer]:
    """Turns are handed out a stage at a time, so that every failure meets calls in flight."""
    answers: list[Answer] = []
    turns, stop = Semaphore(0), Event()

    def work(agent: Agent) -> None:
        with closing(agent):
            while not stop.is_set():
                if turns.acquire(timeout=_POLL_SECONDS):
                    answers.append(agent.act())

    marks = [calls * stage // (len(failures) + 1) for stage in range(1, len(failures) + 2)]
    with ThreadPoolExecutor(len(agents)) as pool:
        try:
            working, given = [pool.submit(work, agent) for agent in agents], 0
            for mark, failure in zip(marks, (lambda: None, *failures), strict=True):
                while given < min(calls, mark + len(agents)):
                    turns.release()
                    given += 1
                failure()
                while len(answers) < mark:
                    for ended in wait(working, _POLL_SECONDS, FIRST_EXCEPTION).done:
                        ended.result()
        finally:
            stop.set()
    return answers


def _violations(replica: Replica) -> int:
    """Asked of each replica, as each keeps a signed head of its own."""
    replica.operate("audit_verify")
    with replica.scratch.warden() as warden, warden.reading() as call:
        return count_open(call.read)


_BURST = 50


def measure(settings: Settings) -> Iterator[Row]:
    if settings.postgres is None:
        settings.report("The team section is skipped: it needs --postgres.")
        return
    with postgres_server(settings.postgres) as server, ExitStack() as stack:
        if settings.calls:
            yield from under_load(settings, server)
        if settings.large:
            settings.report(f"Making a store of {settings.large:,} memories, and copying it")
            local = stack.enter_context(scratch_project())
            add_notes(local, islice(filling.notes(), settings.large), settings.model)
            shared = _copied(local, server.url())
            askers = [_asker(stack, settings, scratch) for scratch in (shared, local)]
            postgres, sqlite = medians(settings.samples, *askers, burst=_BURST)
            measured = f"Query p50 at {settings.large:,} on PostgreSQL"
            yield Row(measured, "ms", postgres, None, "our own on SQLite", sqlite)


def _copied(local: Scratch, database_url: str) -> Scratch:
    from memwarden.store.postgres.copying import copy_store  # needs the extra

    with (
        local.warden() as warden,
        warden.reading() as call,
        closing(open_postgres(warden.project, database_url)) as target,
    ):
        copy_store(call.site.store, target)
    return replace(local, database_url=database_url)


def _asker(stack: ExitStack, settings: Settings, scratch: Scratch) -> Callable[[], object]:
    client = stack.enter_context(scratch.session(**settings.env))
    wait_for_index(client, "hybrid" if settings.model else "lexical")
    questions = filling.questions()

    def ask() -> object:
        return client.require("memory_query", {"query": next(questions), "limit": 10})

    ask()
    wait_until_idle(client.pid)
    return ask
