"""memory_ingest."""

from memwarden.call import Apply, Call
from memwarden.ledger.change import Change
from memwarden.memory.ingest.extract import extract
from memwarden.memory.ingest.pending import Document
from memwarden.memory.ingest.storing import Storing
from memwarden.memory.present import present_all
from memwarden.store.models import Json
from memwarden.text.canonical import new_id
from memwarden.tools.contract import MEMORY_INGEST, IngestArguments
from memwarden.tools.registry import handles


@handles(MEMORY_INGEST)
def memory_ingest(call: Call, args: IngestArguments) -> Apply:
    found = extract(args.text, args.occurred_at)
    author = call.caller.label
    document = Document(thread=new_id("d"), author=author, source=args.source, received_at=call.at)
    storing = Storing(call, document, found.claims)
    storing.look_for_conflicts()

    def apply(change: Change) -> Json:
        stored = storing.apply(change)
        dropped = [*found.dropped, *stored.repeats][:100]
        return {
            "memories": present_all(call, [*stored.memories, *stored.restated][:100]),
            "dropped": [{"text": d.text, "reason": d.reason.value, "id": d.id} for d in dropped],
            "conflicts": stored.conflicts,
        }

    return apply
