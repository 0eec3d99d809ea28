"""Take up the claims that ingestion had no room for."""

from memwarden.call import Call
from memwarden.ledger.change import Change
from memwarden.memory.ingest.pending import BATCH, Pending
from memwarden.memory.ingest.storing import STORED_A_CALL, Storing


def count_waiting(call: Call) -> int:
    return sum(len(batch.unerased) for batch in call.read.records(Pending))


class Intake:
    """Make it outside the transaction. It takes the oldest claims that one call may store."""

    def __init__(self, call: Call) -> None:
        batches = sorted(
            call.read.records(Pending), key=lambda b: (b.document.received_at, b.place)
        )
        self._due = [
            (batch, Storing(call, batch.document, batch.unerased))
            for batch in batches[: STORED_A_CALL // BATCH]
        ]

    def apply(self, change: Change) -> list[str]:
        """A batch that a purge has changed since it was read waits for the next cycle."""
        taken_up = []
        for batch, storing in self._due:
            if change.record(Pending, batch.id) == batch:
                change.delete(batch)
                taken_up += [memory.id for memory in storing.apply(change, taking_up=True).memories]
        return taken_up
