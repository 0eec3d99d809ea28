"""memory_query."""

from itertools import islice

from memwarden.call import Apply, Call
from memwarden.ledger.change import Change
from memwarden.memory.keys import served_version
from memwarden.memory.present import NOTICE, present, render
from memwarden.memory.recall.search import matching
from memwarden.store.models import Json
from memwarden.tools.contract import MEMORY_QUERY, QueryArguments
from memwarden.tools.registry import handles


def _render(fields: Json) -> str:
    if not fields["memories"]:
        return "No memory matches."
    return "\n".join([NOTICE, *map(render, fields["memories"])])


@handles(MEMORY_QUERY, _render)
def memory_query(call: Call, args: QueryArguments) -> Apply:
    query = (args.query or "").strip()
    hits = matching(call, query, 200) if query else call.read.scan(newest_first=True, page=50)
    served = (served_version(call, hit) for hit in hits)
    wanted = (m for m in served if m and (not args.types or m.type in args.types))
    distinct = {memory.id: memory for memory in islice(wanted, args.limit)}
    memories = [present(call, memory) for memory in distinct.values()]

    def apply(change: Change) -> Json:
        change.session.queried = True
        return {"memories": memories, "notice": NOTICE}

    return apply
