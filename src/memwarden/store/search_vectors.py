"""Stored embeddings. Each model has its own rows, so that a change of model mixes nothing.

Callers give and get one signed byte a dimension. pgvector's half floats hold those exactly.
"""

from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, text


def _from_halves(halves: bytes) -> bytes:
    import numpy as np  # loads with the first search

    return np.frombuffer(halves, ">f2").astype(np.int8).tobytes()


@dataclass(frozen=True)
class _Column:
    """All that differs between back ends."""

    as_bytes: str
    bytes_a_dimension: int
    decode: Callable[[bytes], bytes]
    encode: Callable[[bytes], bytes | str]


_COLUMNS = {
    "sqlite": _Column("v.vector", 1, bytes, bytes),
    "postgresql": _Column(
        "vector_bytes(v.vector)", 2, _from_halves, lambda packed: str(array("b", packed).tolist())
    ),
}
_AFTER = """
    FROM memories m LEFT JOIN vectors v ON v.seq = m.seq AND v.model = :model AND v.seq > :after
    WHERE m.seq > :after
"""
_PAGE = {
    name: text(f"SELECT m.seq, {column.as_bytes} {_AFTER} ORDER BY m.seq LIMIT :limit")
    for name, column in _COLUMNS.items()
}
_LACKING = {
    name: text(
        f"SELECT m.seq, m.summary, m.detail {_AFTER} AND (v.vector IS NULL"
        f" OR length({column.as_bytes}) != :size * {column.bytes_a_dimension})"
        " ORDER BY m.seq LIMIT :limit"
    )
    for name, column in _COLUMNS.items()
}
# Selecting from `memories` keeps out the vector of one that was purged while it was embedded.
_SAVE = text(
    "INSERT INTO vectors (seq, model, vector)"
    " SELECT seq, :model, :vector FROM memories WHERE seq = :seq"
    " ON CONFLICT (seq, model) DO UPDATE SET vector = excluded.vector"
)


def stored(
    connection: Connection, model: str, size: int, after: int, limit: int
) -> list[tuple[int, bytes]]:
    """The vectors of the next memories, up to the first that has none of `size` dimensions."""
    dialect = connection.dialect.name
    column, wanted = _COLUMNS[dialect], {"model": model, "after": after, "limit": limit}
    found = []
    for seq, vector in connection.execute(_PAGE[dialect], wanted).all():
        if not isinstance(vector, bytes) or len(vector) != size * column.bytes_a_dimension:
            break
        found.append((seq, column.decode(vector)))
    return found


def lacking(
    connection: Connection, model: str, size: int, after: int, limit: int
) -> list[tuple[int, str]]:
    """The next memories that need a vector, with the text to make it from."""
    wanted = {"model": model, "size": size, "after": after, "limit": limit}
    rows = connection.execute(_LACKING[connection.dialect.name], wanted)
    return [(seq, f"{summary}\n{detail or ''}".strip()) for seq, summary, detail in rows]


def save(connection: Connection, model: str, vectors: Sequence[tuple[int, bytes]]) -> None:
    encode = _COLUMNS[connection.dialect.name].encode
    rows = [{"seq": seq, "model": model, "vector": encode(packed)} for seq, packed in vectors]
    connection.execute(_SAVE, rows)
