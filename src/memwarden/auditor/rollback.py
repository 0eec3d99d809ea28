"""Compare the store's last entry with the signed head kept outside it."""

from sqlalchemy import Connection

from memwarden.enforcement import Code
from memwarden.enforcement.audit import Finding, ledger_finding
from memwarden.ledger.chain import Chain
from memwarden.ledger.entries import Link


def find_rollback(connection: Connection, chain: Chain, tip: Link) -> Finding | None:
    head = chain.head.read()
    if head is None or head == tip:
        return None
    if head.entry > tip.entry:
        reason = (
            f"The store was rolled back: its ledger ends at entry {tip.entry}, "
            f"and it once reached {head.entry}."
        )
        lost = (tip.entry + 1, head.entry)
        return Finding(Code.STORE_ROLLED_BACK, reason, f"rollback:{head.hash}", lost)
    stored = chain.entries(connection, [head.entry]).get(head.entry)
    if stored is not None and stored.hash == head.hash:
        return None
    return ledger_finding(head.entry, head.entry)
