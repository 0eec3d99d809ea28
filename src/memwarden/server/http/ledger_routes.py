"""The ledger, for the operator. Reading it leaves no entry."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Annotated, Literal

from fastapi import APIRouter, Path, Query
from pydantic import Field
from starlette.responses import StreamingResponse

from memwarden.enforcement import Outcome
from memwarden.enforcement.audit import Unasked
from memwarden.server.http import shapes
from memwarden.server.http.replies import Refused, documented
from memwarden.server.http.service import Operator, Serving
from memwarden.server.http.shapes import Name, Number, Paged, Parameters, Since, Until
from memwarden.store.log import LogFilter, as_csv, as_json_lines, last_entry, names_in_use, read_log
from memwarden.store.models import Json
from memwarden.warden import Warden

_FORMATS = {"csv": (as_csv, "text/csv"), "jsonl": (as_json_lines, "application/x-ndjson")}
_EXPORT_PAGE = 200

router = APIRouter(prefix="/api/ledger", tags=["operator"], responses=documented(422))


class Filter(Parameters):
    outcome: Outcome | None = None
    tool: Name | None = None
    code: Name | None = None
    agent: Name | None = None
    session: Name | None = None
    unasked: Unasked | None = Field(None, description="Only what the hooks did of this kind")
    since: Since | None = None
    until: Until | None = None
    after: Number | None = Field(None, description="Only entries with a higher number")

    def before(self, entry: int) -> LogFilter:
        return LogFilter(**self.model_dump(include=set(Filter.model_fields)), before=entry)


class PagedFilter(Filter, Paged):
    pass


class ExportFilter(Filter):
    format: Literal["csv", "jsonl"] = "jsonl"


@router.get("", response_model=shapes.LedgerPage)
def list_entries(asked: Annotated[PagedFilter, Query()], service: Serving, _: Operator) -> Json:
    """Newest first. To follow the ledger, pass the last answer's `last_entry` as `after`."""
    with service.warden.reading() as call:
        connection = call.read.connection
        last = last_entry(connection)
        wanted = asked.before(last + 1 if asked.cursor is None else asked.cursor)
        lines = read_log(connection, wanted, newest_first=True, page=asked.limit + 1)
        return asked.page((line["entry"], line) for line in lines) | {"last_entry": last}


@router.get("/names", response_model=shapes.LedgerNames)
def list_names(service: Serving, _: Operator) -> Json:
    """The tools, agents and codes that a filter could match."""
    with service.warden.reading() as call:
        return names_in_use(call.read.connection)


@router.get(
    "/export",
    response_class=StreamingResponse,
    responses={200: {"content": {media: {} for _, media in _FORMATS.values()}}},
)
def export_entries(
    asked: Annotated[ExportFilter, Query()], service: Serving, _: Operator
) -> StreamingResponse:
    """Oldest first, up to the entry that was last when it began. No CSV cell is a formula."""
    with service.warden.reading() as call:
        wanted = asked.before(last_entry(call.read.connection) + 1)
    write, media = _FORMATS[asked.format]
    rows = write(_every_line(service.warden, wanted))
    chunks = iter(lambda: "".join(islice(rows, _EXPORT_PAGE)), "")
    named = {"Content-Disposition": f'attachment; filename="ledger.{asked.format}"'}
    return StreamingResponse(chunks, media_type=media, headers=named)


def _every_line(warden: Warden, wanted: LogFilter) -> Iterator[Json]:
    """No connection is held while the client reads, however slow it is."""
    while True:
        with warden.reading() as call:
            lines = read_log(call.read.connection, wanted, page=_EXPORT_PAGE)
            page = list(islice(lines, _EXPORT_PAGE))
        if not page:
            return
        yield from page
        wanted = replace(wanted, after=page[-1]["entry"])


@router.get("/{entry}", response_model=shapes.Entry, responses=documented(404))
def get_entry(entry: Annotated[Number, Path()], service: Serving, _: Operator) -> Json:
    with service.warden.reading() as call:
        for line in read_log(call.read.connection, LogFilter(after=entry - 1, before=entry + 1)):
            return line
    raise Refused(404, "not_found", f"There is no entry {entry}.", "See /api/ledger.")
