"""Audits and backups, violations and signers for review, and records of work on the store."""

import time
from collections.abc import Callable, Iterator

from memwarden.auditor.verify import describe_signer, signer_id, unknown_signers, verify
from memwarden.auditor.violations import ACKNOWLEDGED, Violation, open_violations, store_is_in_doubt
from memwarden.enforcement import limits
from memwarden.enforcement.audit import reviewing_signer
from memwarden.ledger.change import Change
from memwarden.project.caller import Caller
from memwarden.store.models import Json
from memwarden.store.sqlite import would_lose_rows
from memwarden.tools.call import Apply, Call
from memwarden.tools.contract import Label, NoArguments
from memwarden.tools.declaration import Arguments, Text
from memwarden.tools.handler import Host, ReviewItem, answer

STORE_COPY = "store_copy"
_LARGE_STORE_BYTES = 64 * limits.MIB
_LARGE_STORE_SECONDS = 600
"""The least time between two backups of a large store."""


class RestoreArguments(Arguments):
    backup: str | None = None
    violations: tuple[Json, ...] = ()
    """Those that were open in the replaced store, whose entries go with it."""


def audit_verify(call: Call, args: NoArguments) -> Apply:
    found = verify(call.read, call.site.store)
    call.read.findings += found.findings
    notes = [
        describe_signer(call.read, call.site.store, signer, count)
        for signer, count in found.signers.items()
    ]
    return answer({"entries": found.entries, "rows": found.rows, "notes": [*filter(None, notes)]})


def restore(call: Call, args: RestoreArguments) -> Apply:
    """Records that the operator has put a backup in place."""
    return answer({"restored": args.backup})


def pending_violations(call: Call) -> Iterator[ReviewItem]:
    for found in open_violations(call.read):
        detail = f"{found['code']}, recorded in entry {found['entry']} at {found['at'][:19]}Z."
        yield ReviewItem(found["id"], "violation", found["reason"], detail, "acknowledge it")


def acknowledge(call: Call, item_id: str, approved: bool) -> Apply | None:
    """A violation has happened either way, so `reject` acknowledges it too."""
    violation = call.read.record(Violation, item_id) if item_id.startswith("v_") else None
    if violation is None:
        return None

    def apply(change: Change) -> Json:
        change.put(violation.model_copy(update={"scope": ACKNOWLEDGED}))
        return {"acknowledged": True}

    return apply


def pending_signers(call: Call) -> Iterator[ReviewItem]:
    for signer, count in unknown_signers(call.read).items():
        detail = describe_signer(call.read, call.site.store, signer, count) or ""
        yield ReviewItem(signer_id(signer), "signer", f"Unknown key {signer}", detail, "adopt it")


def adopt(call: Call, item_id: str, approved: bool) -> Apply | None:
    signers = unknown_signers(call.read) if item_id.startswith("k_") else {}
    signer = next((signer for signer in signers if signer_id(signer) == item_id), None)
    if signer is None:
        return None
    call.gate.enforce(reviewing_signer(approved=approved))

    def apply(change: Change) -> Json:
        change.after_commit(lambda entry: call.site.keys.adopt(signer))
        return {"adopted": signer}

    return apply


def renew_backup(host: Host) -> None:
    with host.reading() as call:
        back_up(call, host.call)


def back_up(call: Call, call_tool: Callable[..., object]) -> None:
    """Never over a good backup while the store itself is in doubt."""
    site = call.site
    if not site.changed or store_is_in_doubt(call.read):
        return
    if site.store.path and site.backups.path.exists():
        last = site.backups.path.stat()
        recent = time.time() - last.st_mtime < _LARGE_STORE_SECONDS
        if recent and last.st_size > _LARGE_STORE_BYTES:
            return
        if would_lose_rows(site.backups.path, site.store.path):
            call_tool("audit_verify", caller=Caller(channel="upkeep"))
            if store_is_in_doubt(call.read):
                return
    site.changed = False
    site.backups.refresh()


class CopyArguments(Arguments):
    to: Text | None = None


def store_copy(call: Call, args: CopyArguments) -> Apply:
    """Records that the operator is about to copy the store."""
    return answer({"to": args.to})


class UninstallArguments(Arguments):
    files: list[Label]


def uninstall(call: Call, args: UninstallArguments) -> Apply:
    return answer({})
