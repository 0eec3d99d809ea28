"""Ledger lines as CSV or JSON Lines."""

import csv
import io
import json
from collections.abc import Iterable, Iterator

from memwarden.ledger.log import FIELDS
from memwarden.store.models import Json
from memwarden.text.display import spreadsheet_cell


def as_csv(lines: Iterable[Json]) -> Iterator[str]:
    yield _row([*FIELDS, "erased_by", "reason", "payload"])
    for line in lines:
        payload = line["payload"]
        cells = [line[name] for name in (*FIELDS, "erased_by")]
        text = payload and json.dumps(payload, ensure_ascii=False)
        yield _row([*cells, (payload or {}).get("reason"), text])


def as_json_lines(lines: Iterable[Json]) -> Iterator[str]:
    return (json.dumps(line) + "\n" for line in lines)


def _row(cells: Iterable[object]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerow(map(spreadsheet_cell, cells))
    return buffer.getvalue()
