"""The whole project in a few counts, for `status` and the console."""

from collections import Counter

from sqlalchemy import func, select

from memwarden.call import Call
from memwarden.ledger.log import LogFilter, totals
from memwarden.store import tables
from memwarden.store.models import Json
from memwarden.tools.review import pending

_M = tables.memories.c
_LIVE_BY_TYPE = select(_M.type, func.count()).where(_M.state == "live").group_by(_M.type)


def overview(call: Call) -> Json:
    connection = call.read.connection
    return {
        "project": str(call.project.root),
        "store": call.site.store.location,
        "public_key": call.site.keys.public,
        "memories": {row[0]: row[1] for row in connection.execute(_LIVE_BY_TYPE)},
        "ledger": totals(connection, LogFilter()),
        "review": dict(Counter(item.kind for item in pending(call))),
    }
