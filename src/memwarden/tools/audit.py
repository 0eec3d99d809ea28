"""Audits and backups, violations and signers for review, and records of work on the store."""

from collections.abc import Iterator

from memwarden.auditor.backup import back_up
from memwarden.auditor.signers import describe_signer, signer_id, unknown_signers
from memwarden.auditor.verify import audit
from memwarden.auditor.violations import ACKNOWLEDGED, Violation, open_violations
from memwarden.call import Apply, Call
from memwarden.enforcement import Blocked, Code
from memwarden.ledger.change import Change
from memwarden.store.models import Json
from memwarden.tools.contract import Label, NoArguments
from memwarden.tools.declaration import Arguments, Text
from memwarden.tools.handler import Host, ReviewItem, answer


class RestoreArguments(Arguments):
    backup: str | None = None
    violations: tuple[Json, ...] = ()
    """Those that were open in the replaced store, whose entries go with it."""


def audit_verify(call: Call, args: NoArguments) -> Apply:
    found = audit(call)
    call.read.findings += found.findings
    notes = [describe_signer(call, signer, count) for signer, count in found.signers.items()]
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
    for signer, count in unknown_signers(call).items():
        detail = describe_signer(call, signer, count) or ""
        yield ReviewItem(signer_id(signer), "signer", f"Unknown key {signer}", detail, "adopt it")


def adopt(call: Call, item_id: str, approved: bool) -> Apply | None:
    signers = unknown_signers(call) if item_id.startswith("k_") else {}
    signer = next((signer for signer in signers if signer_id(signer) == item_id), None)
    if signer is None:
        return None
    if not approved:
        reason = "A key that is not adopted already lends no trust."
        raise Blocked(Code.WRONG_STATE, reason, "Restore a backup to drop what it signed.")

    def apply(change: Change) -> Json:
        change.after_commit(lambda entry: call.site.keys.adopt(signer))
        return {"adopted": signer}

    return apply


def renew_backup(host: Host) -> None:
    with host.reading() as call:
        back_up(call, host.call)


STORE_COPY = "store_copy"


class CopyArguments(Arguments):
    to: Text | None = None


def store_copy(call: Call, args: CopyArguments) -> Apply:
    """Records that the operator is about to copy the store."""
    return answer({"to": args.to})


class UninstallArguments(Arguments):
    files: list[Label]


def uninstall(call: Call, args: UninstallArguments) -> Apply:
    return answer({})
