"""Demote rules that nobody has recalled for a long time, and revive those in use again."""

from dataclasses import replace
from datetime import timedelta

from memwarden.call import Call
from memwarden.memory.beliefs.records import is_backed
from memwarden.memory.standing import RULE_TYPES
from memwarden.store import tables
from memwarden.store.models import Memory
from memwarden.store.search_rows import last_used
from memwarden.text.canonical import timestamp

DEMOTED = "demoted_at"
_UNUSED_FOR = timedelta(days=90)


def sort_rules(call: Call) -> tuple[list[Memory], list[Memory]]:
    """The rules to demote, and the demoted ones to revive."""
    columns = tables.memories.c
    rules = list(call.read.scan(columns.type.in_(RULE_TYPES), columns.state == "live"))
    used = last_used(call.read.connection, [rule.seq for rule in rules])
    since = timestamp(call.now - _UNUSED_FOR)

    def is_idle(rule: Memory) -> bool:
        return may_demote(rule) and max(rule.created_at, used.get(rule.seq, "")) <= since

    return (
        [r for r in rules if is_idle(r) and DEMOTED not in r.attributes and r.is_live(call.at)],
        [r for r in rules if not is_idle(r) and DEMOTED in r.attributes],
    )


def may_demote(rule: Memory) -> bool:
    return not (rule.pinned or is_backed(rule))


def with_demotion(rule: Memory, at: str | None) -> Memory:
    attributes = {name: value for name, value in rule.attributes.items() if name != DEMOTED}
    return replace(rule, attributes=attributes | ({DEMOTED: at} if at else {}))
