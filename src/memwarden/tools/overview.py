"""The whole project in a few counts, for `status` and the console."""

from collections import Counter

from memwarden.auditor.violations import count_open
from memwarden.enforcement import Code, Outcome
from memwarden.store.log import LogFilter, outcomes_over_time, read_log, totals, unasked_totals
from memwarden.store.models import Json
from memwarden.store.rows import live_by_type
from memwarden.text.canonical import timestamp
from memwarden.text.times import parse_time
from memwarden.tools.call import Call
from memwarden.tools.review import pending
from memwarden.tools.session import checkout


def overview(call: Call, since: str | None = None) -> Json:
    connection = call.read.connection
    return {
        "project": str(call.project.root),
        "store": call.site.store.location,
        "public_key": call.site.keys.public,
        "memories": live_by_type(connection),
        "ledger": totals(connection, LogFilter(since=since)),
        "review": dict(Counter(item.kind for item in pending(call))),
    }


def this_week(call: Call) -> dict[str, int]:
    return unasked_totals(call.read.connection, timestamp(parse_time("7d")))


def dashboard(call: Call, since: str | None) -> Json:
    """`since` narrows the ledger's figures. The rest is the state now."""
    policy = {"state": call.in_force.state, "note": call.policy_note}
    return {
        **overview(call, since),
        **checkout(call),
        "signed_in_as": call.caller.label,
        "policy": policy | {"ceiling": call.policy.modes.ceiling},
        "unasked": unasked_totals(call.read.connection, since),
        "blocks": _blocks(call, since),
        "timeline": outcomes_over_time(call.read.connection, since),
        "health": vars(call.health.current()),
        "chain": _chain(call),
    }


def _blocks(call: Call, since: str | None) -> list[Json]:
    codes = totals(call.read.connection, LogFilter(outcome=Outcome.BLOCK, since=since))["codes"]
    remedies = {code.value: code.remedy for code in Code}
    return [
        {"code": code, "count": count, "remedy": remedies.get(code, "")}
        for code, count in codes.items()
        if code != Code.CHECK_RUNNING
    ]


def _chain(call: Call) -> Json:
    """What is known without replaying the ledger, which is `audit_verify`'s work."""
    connection = call.read.connection
    tip = call.site.chain.tip(connection)
    audits = LogFilter(tool="audit_verify", outcome=Outcome.ALLOW)
    audit = next(read_log(connection, audits, newest_first=True, page=1), None)
    return {
        "last_entry": tip.entry,
        "hash": tip.hash,
        "open_violations": count_open(call.read),
        "last_audit": audit and {"entry": audit["entry"], "at": audit["at"]},
    }
