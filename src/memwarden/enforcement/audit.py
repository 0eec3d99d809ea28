"""What went round the gate, and the rules for trust, tokens and restoring a store."""

from dataclasses import dataclass

from memwarden.enforcement.codes import Code


@dataclass(frozen=True)
class Finding:
    code: Code
    reason: str
    fingerprint: str
    """The same whenever the same change is found again, so that it is recorded once."""
    entries: tuple[int, int] | None = None
    """The first and last ledger entry concerned, for a break in the ledger."""


def row_finding(code: Code, target: str, state: object) -> Finding:
    verb = {Code.ROW_EDITED: "edited", Code.ROW_INSERTED: "inserted", Code.ROW_DELETED: "deleted"}
    name = target.replace(":", " ", 1)
    reason = f"The {name} was {verb[code]} behind the gate. It is not served."
    return Finding(code, reason, f"{target}:{state}")


def ledger_finding(first: int, last: int) -> Finding:
    place = f"entry {first}" if first == last else f"entries {first} to {last}"
    reason = f"The ledger was changed at {place}: an entry was edited, removed or moved."
    return Finding(Code.LEDGER_BROKEN, reason, f"ledger:{first}", (first, last))
