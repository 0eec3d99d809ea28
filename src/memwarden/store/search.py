"""The search index. It is derived from the memories, and only ever yields their `seq`."""

from collections.abc import Sequence

from sqlalchemy import Connection, text

from memwarden.store.models import Memory
from memwarden.text.words import terms

_INDEX = text("INSERT INTO memory_terms (rowid, terms) VALUES (:seq, :terms)")
_UNINDEX = [
    text(f"DELETE FROM {table} WHERE {column} = :seq")
    for table, column in (("memory_terms", "rowid"), ("vectors", "seq"), ("usage", "seq"))
]
_MATCH = text(
    "SELECT rowid, -rank FROM memory_terms WHERE memory_terms MATCH :query "
    "ORDER BY rank LIMIT :limit"
)


def index(connection: Connection, memory: Memory) -> None:
    words = terms(" ".join(filter(None, (memory.summary, memory.key, memory.detail))))
    connection.execute(_INDEX, {"seq": memory.seq, "terms": " ".join(words)})


def unindex(connection: Connection, seq: int) -> None:
    for statement in _UNINDEX:
        connection.execute(statement, {"seq": seq})


def match(connection: Connection, wanted: Sequence[str], limit: int) -> list[tuple[int, float]]:
    if not wanted:
        return []
    query = " OR ".join('"' + term.replace('"', '""') + '"' for term in dict.fromkeys(wanted))
    return [
        (row[0], row[1]) for row in connection.execute(_MATCH, {"query": query, "limit": limit})
    ]
