"""What an import will do, for a person: counts first, then what needs a decision."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from memwarden.store.models import Json
from memwarden.text.display import shorten

_MOST_LISTED = 12
_WIDTH = 110


def preview_lines(
    items: Sequence[Json], retired: Sequence[Json], notes: Sequence[str], *, in_full: bool
) -> list[str]:
    """`notes` are the files to ingest. Stale and retired rules are always listed in full."""
    stale = list({item["id"] or item["place"]: item for item in items if _is_stale(item)}.values())
    new = [item for item in items if item["action"] == "add" and not _is_stale(item)]
    plain = [item for item in new if not item["note"]]
    most = None if in_full else _MOST_LISTED
    lines = list(_counts(items, retired))
    lines += _section("Stale: correct the file and import it again", _entries(stale))
    lines += _section(
        "Retired, as their file no longer reads so",
        [shorten(f"{rule['source']}: {rule['summary']}", _WIDTH) for rule in retired],
    )
    lines += _section("Not taken as they are", _entries([i for i in new if i["note"]]), most)
    rules = [item for item in plain if _is_binding(item)]
    lines += _section("Rules that agents will be told you confirmed", _entries(rules), most)
    others = [item for item in plain if not _is_binding(item)]
    if in_full or len(others) <= _MOST_LISTED:
        lines += _section("Other memories", _entries(others))
    else:
        lines += ["", f"{len(others)} other memories are new: --all lists them."]
    lines += _section("Notes to ingest, as unverified claims", notes, most)
    return [*lines, ""] if lines else []


def _counts(items: Sequence[Json], retired: Sequence[Json]) -> Iterator[str]:
    by_file: dict[str, Counter[str]] = defaultdict(Counter)
    for item in items:
        by_file[item["place"].rpartition(", ")[0]][_kind(item)] += 1
    for rule in retired:
        by_file[rule["source"]]["retired"] += 1
    for file, counts in by_file.items():
        yield f"{file}: {', '.join(f'{count} {kind}' for kind, count in counts.most_common())}"


def _kind(item: Json) -> str:
    if item["action"] != "add":
        return "known already" if item["action"] == "known" else "skipped"
    return str(item["status"] if item["state"] == "live" else item["state"])


def _is_stale(item: Json) -> bool:
    return item.get("status") == "stale"


def _is_binding(item: Json) -> bool:
    return item["type"] in ("constraint", "decision") and _kind(item) == "confirmed"


def _entries(items: Sequence[Json]) -> list[str]:
    return [
        f"{item['place']}: {shorten(item['summary'], _WIDTH)}"
        + (f"\n      {shorten(item['note'], 400)}" if item["note"] else "")
        for item in items
    ]


def _section(title: str, entries: Sequence[str], most: int | None = None) -> list[str]:
    shown = [f"  {entry}" for entry in entries[:most]]
    if more := len(entries) - len(shown):
        shown.append(f"  and {more} more: --all lists them")
    return ["", f"{title} ({len(entries)}):", *shown] if entries else []
