"""Keys in the ledger that are not this user's. They are offered for adoption, not accused."""

from sqlalchemy import func, select

from memwarden.call import Call
from memwarden.store import tables

_L = tables.ledger.c
_SIGNERS = select(_L.signer, func.count(), func.max(_L.entry)).group_by(_L.signer)


def signer_id(signer: str) -> str:
    return f"k_{signer[:16]}"


def unknown_signers(call: Call) -> dict[str, int]:
    """Each with the number of entries that name it."""
    connection = call.read.connection
    return {
        signer: count
        for signer, count, last in connection.execute(_SIGNERS).all()
        if not call.read.knows(signer) and call.site.chain.attestations(connection, {last})
    }


def describe_signer(call: Call, signer: str, entries: int) -> str | None:
    """What a person should know about a signer, if anything."""
    if call.site.keys.was_ours(signer):
        return (
            f"The key that signed {entries} entries is missing. A new key signs from now on; "
            "the old signatures still verify, and nothing is lost."
        )
    if call.read.knows(signer):
        return None
    if call.site.store.is_shared:
        return (
            f"{entries} entries are signed by {signer}, which the trusted policy's [team] keys "
            "does not list. Until it does, its memories are served as unverified and its "
            "approvals wait."
        )
    return (
        f"{entries} entries are signed by a key that is missing here: the store was copied, or "
        "the state folder is new. Until you adopt it with `memwarden approve "
        f"{signer_id(signer)}`, its memories are served as unverified and its approvals wait."
    )
