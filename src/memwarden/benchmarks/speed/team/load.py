"""The load run: a replica is killed a third of the way in, and the database at two thirds."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import closing
from math import ceil
from statistics import median
from threading import Event, Semaphore

from memwarden.auditor.violations import count_open
from memwarden.benchmarks.postgres_server import PostgresServer
from memwarden.benchmarks.speed.settings import Settings
from memwarden.benchmarks.speed.team.checking import faults, read_stored
from memwarden.benchmarks.speed.team.clients import Agent, Answer
from memwarden.benchmarks.speed.team.replicas import Replica, two_replicas
from memwarden.benchmarks.speed.timing import Row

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
