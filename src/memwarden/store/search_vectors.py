"""Stored embeddings. Each model has its own rows, so that a change of model mixes nothing."""

from collections.abc import Sequence

from sqlalchemy import Connection, LargeBinary, bindparam, text

_AFTER = """
    FROM memories m LEFT JOIN vectors v ON v.seq = m.seq AND v.model = :model
    WHERE m.seq > :after
"""
_PAGE = text(f"SELECT m.seq, v.vector {_AFTER} ORDER BY m.seq LIMIT :limit")
_LACKING = text(
    f"SELECT m.seq, m.summary, m.detail {_AFTER}"
    " AND (v.vector IS NULL OR length(v.vector) != :size) ORDER BY m.seq LIMIT :limit"
)
# Selecting from `memories` keeps out the vector of one that was purged while it was embedded.
_SAVE = text(
    "INSERT INTO vectors (seq, model, vector)"
    " SELECT seq, :model, :vector FROM memories WHERE seq = :seq"
    " ON CONFLICT (seq, model) DO UPDATE SET vector = excluded.vector"
).bindparams(bindparam("vector", type_=LargeBinary))


def stored(
    connection: Connection, model: str, size: int, after: int, limit: int
) -> list[tuple[int, bytes]]:
    """The vectors of the next memories, up to the first that has none of `size` bytes."""
    page = connection.execute(_PAGE, {"model": model, "after": after, "limit": limit}).all()
    found = []
    for seq, vector in page:
        if not isinstance(vector, bytes | memoryview) or len(vector) != size:
            break
        found.append((seq, bytes(vector)))
    return found


def lacking(
    connection: Connection, model: str, size: int, after: int, limit: int
) -> list[tuple[int, str]]:
    """The next memories that need a vector, with the text to make it from."""
    wanted = {"model": model, "size": size, "after": after, "limit": limit}
    rows = connection.execute(_LACKING, wanted)
    return [(seq, f"{summary}\n{detail or ''}".strip()) for seq, summary, detail in rows]


def save(connection: Connection, model: str, vectors: Sequence[tuple[int, bytes]]) -> None:
    connection.execute(_SAVE, [{"seq": s, "model": model, "vector": v} for s, v in vectors])
