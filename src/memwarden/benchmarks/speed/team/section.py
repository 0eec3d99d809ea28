"""The `team` section: the load run, then a large store on each back end."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from itertools import islice

from memwarden.benchmarks.postgres_server import postgres_server
from memwarden.benchmarks.scratch import scratch_project, wait_for_index, wait_until_idle
from memwarden.benchmarks.speed import corpus
from memwarden.benchmarks.speed.filling import add_notes
from memwarden.benchmarks.speed.settings import Settings
from memwarden.benchmarks.speed.team.load import under_load
from memwarden.benchmarks.speed.timing import Row, medians

_BURST = 50


def measure(settings: Settings) -> Iterator[Row]:
    if settings.postgres is None:
        settings.report("The team section is skipped: it needs --postgres.")
        return
    with postgres_server(settings.postgres) as server, ExitStack() as stack:
        if settings.calls:
            yield from under_load(settings, server)
        if settings.large:
            settings.report(f"Making a store of {settings.large:,} memories on each back end")
            askers = [_asker(stack, settings, url) for url in (server.url(), "")]
            postgres, sqlite = medians(settings.samples, *askers, burst=_BURST)
            measured = f"Query p50 at {settings.large:,} on PostgreSQL"
            yield Row(measured, "ms", postgres, None, "our own on SQLite", sqlite)


def _asker(stack: ExitStack, settings: Settings, database_url: str) -> Callable[[], object]:
    scratch = replace(stack.enter_context(scratch_project()), database_url=database_url)
    add_notes(scratch, islice(corpus.notes(), settings.large), settings.model)
    client = stack.enter_context(scratch.session(**settings.env))
    wait_for_index(client, "hybrid" if settings.model else "lexical")
    questions = corpus.questions()

    def ask() -> object:
        return client.require("memory_query", {"query": next(questions), "limit": 10})

    ask()
    wait_until_idle(client.pid)
    return ask
