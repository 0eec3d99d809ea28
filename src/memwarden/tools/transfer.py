"""Import and export. The caller reads and writes the files, so no tool takes a path."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from memwarden.call import Apply, Call
from memwarden.ledger.change import Change
from memwarden.memory.standing import standing
from memwarden.memory.transfer import exporting, importing
from memwarden.memory.transfer.importing import Verdict
from memwarden.memory.transfer.incoming import Portable
from memwarden.store.models import Json
from memwarden.text.display import shorten
from memwarden.text.secrets import redact
from memwarden.tools.contract import GUARDED, READS
from memwarden.tools.declaration import Arguments, Tool
from memwarden.tools.registry import answer, handles

_ACTIONS = ("add", "known", "refuse")


class ImportArguments(Arguments):
    memories: list[Portable]


class ExportArguments(Arguments):
    format: Literal["jsonl", "markdown"] = "jsonl"


def _render(fields: Json) -> str:
    return "{add} new, {known} known already, {refuse} refused.".format_map(fields["counts"])


@handles(Tool("import_preview", ImportArguments, READS, effect="reads"), _render)
def import_preview(call: Call, args: ImportArguments) -> Apply:
    return answer(_report(call, _decided(call, args)))


@handles(Tool("memory_import", ImportArguments, GUARDED), _render)
def memory_import(call: Call, args: ImportArguments) -> Apply:
    verdicts = _decided(call, args)
    importing.recheck_facts(call, verdicts)
    importing.check_ranks(call, verdicts)
    _report(call, verdicts)  # reads the facts' files before the store is locked

    def apply(change: Change) -> Json:
        importing.store_all(call, change, verdicts)
        return _report(call, verdicts)

    return apply


@handles(Tool("memory_export", ExportArguments, READS, effect="reads"), lambda _: "Exported.")
def memory_export(call: Call, args: ExportArguments) -> Apply:
    lines = exporting.json_lines if args.format == "jsonl" else exporting.markdown_lines
    return answer({"text": "".join(f"{line}\n" for line in lines(call))})


def _decided(call: Call, args: ImportArguments) -> list[Verdict]:
    # One payload for many memories could not be erased for one of them, so it holds none.
    call.note(arguments={"memories": len(args.memories)})
    return importing.decide(call, args.memories)


def _report(call: Call, verdicts: Sequence[Verdict]) -> Json:
    items = [_item(call, verdict) for verdict in verdicts]
    counts = Counter(item["action"] for item in items)
    return {"counts": {action: counts[action] for action in _ACTIONS}, "items": items}


def _item(call: Call, verdict: Verdict) -> Json:
    summary = verdict.given.summary
    if verdict.refusal:
        return {"action": "refuse", "summary": shorten(redact(summary)), "note": verdict.refusal}
    if (memory := verdict.memory) is None:
        return {"action": "known", "summary": summary, "id": verdict.known_as}
    return {
        "action": "add",
        "summary": summary,
        "id": memory.id if memory.seq else None,
        "type": memory.type,
        "status": standing(call, memory).word,
        "state": memory.state,
        "note": verdict.note,
    }
