"""The `team` section: the load run, then a large store on each back end."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import islice

from memwarden.benchmarks.postgres_server import postgres_server
from memwarden.benchmarks.scratch import Scratch, scratch_project, wait_for_index, wait_until_idle
from memwarden.benchmarks.speed import corpus
from memwarden.benchmarks.speed.filling import add_notes
from memwarden.benchmarks.speed.settings import Settings
from memwarden.benchmarks.speed.team.load import under_load
from memwarden.benchmarks.speed.timing import Row, medians
from memwarden.store.opening import open_postgres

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
            add_notes(local, islice(corpus.notes(), settings.large), settings.model)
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
    questions = corpus.questions()

    def ask() -> object:
        return client.require("memory_query", {"query": next(questions), "limit": 10})

    ask()
    wait_until_idle(client.pid)
    return ask
