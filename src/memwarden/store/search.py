"""The full-text index: which memories hold a term. Scoring is the same for every back end."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, TextClause, bindparam, delete, text

from memwarden.reading.prose import index_terms, whole_term
from memwarden.store import direct, tables
from memwarden.store.models import TOPIC, Memory


@dataclass(frozen=True)
class TermStatements:
    """All that differs between back ends."""

    add: TextClause
    """Takes `seq`, and `terms` joined by spaces."""
    postings: TextClause
    """Takes `terms` as a JSON list and `upto`. Gives each term, and its seqs joined by commas."""
    added: TextClause
    """Takes `after` and `upto`. Gives each seq between, in order, and its terms as added."""
    compact: TextClause | None


_STATEMENTS = {
    "sqlite": TermStatements(
        add=text("INSERT INTO memory_terms (rowid, terms) VALUES (:seq, :terms)"),
        # Quoted, so that a term is never read as FTS5 syntax. Terms hold no quotes.
        postings=text(
            "SELECT value, (SELECT group_concat(rowid) FROM memory_terms"
            " WHERE memory_terms MATCH '\"' || value || '\"' AND rowid <= :upto)"
            " FROM json_each(:terms)"
        ),
        added=text(
            "SELECT rowid, terms FROM memory_terms"
            " WHERE rowid > :after AND rowid <= :upto ORDER BY rowid"
        ),
        compact=text("INSERT INTO memory_terms (memory_terms) VALUES ('optimize')"),
    ),
    # The terms are stemmed already, so they go in and are asked for as they are.
    "postgresql": TermStatements(
        add=text(
            "INSERT INTO memory_terms (rowid, terms)"
            " VALUES (:seq, array_to_tsvector(array_remove(string_to_array(:terms, ' '), '')))"
        ),
        # `+ 0` keeps the planner on the index of terms.
        postings=text(
            "SELECT term, (SELECT string_agg(CAST(rowid AS text), ',') FROM memory_terms"
            " WHERE terms @@ CAST(quote_literal(term) AS tsquery) AND rowid + 0 <= :upto)"
            " FROM json_array_elements_text(CAST(:terms AS json)) AS term"
        ),
        added=text(
            "SELECT rowid, array_to_string(tsvector_to_array(terms), ' ') FROM memory_terms"
            " WHERE rowid > :after AND rowid <= :upto ORDER BY rowid"
        ),
        compact=None,
    ),
}
_UNINDEX = (
    text("DELETE FROM memory_terms WHERE rowid = :seq"),
    delete(tables.vectors).where(tables.vectors.c.seq == bindparam("seq")),
    delete(tables.usage).where(tables.usage.c.seq == bindparam("seq")),
)


def index(connection: Connection, memory: Memory) -> None:
    parts = filter(None, (memory.summary, memory.detail, memory.key, memory.attributes.get(TOPIC)))
    terms = dict.fromkeys(term for part in parts for term in index_terms(part))
    add_terms(connection, [(memory.seq, [*terms, whole_term(memory.summary)])])


def add_terms(connection: Connection, rows: Sequence[tuple[int, list[str]]]) -> None:
    if rows:
        joined = [{"seq": seq, "terms": " ".join(terms)} for seq, terms in rows]
        connection.execute(_statements(connection).add, joined)


def unindex(connection: Connection, seq: int) -> None:
    """Drop its terms, its vectors under every model, and its record of use."""
    for statement in _UNINDEX:
        connection.execute(statement, {"seq": seq})


def compact(connection: Connection) -> None:
    """Rewrite the index: until then, the terms of a dropped row stay in its pages."""
    if (statement := _statements(connection).compact) is not None:
        connection.execute(statement)


def postings(connection: Connection, terms: Sequence[str], upto: int) -> dict[str, str]:
    """Each term's seqs joined by commas: a row for each would cost many times more."""
    wanted = {"terms": json.dumps(terms, ensure_ascii=False), "upto": upto}
    rows = direct.rows(connection, _statements(connection).postings, wanted)
    return {term: seqs or "" for term, seqs in rows}


def terms_added(connection: Connection, after: int, upto: int) -> list[tuple[int, list[str]]]:
    rows = direct.rows(connection, _statements(connection).added, {"after": after, "upto": upto})
    return [(seq, str(terms).split()) for seq, terms in rows]


def _statements(connection: Connection) -> TermStatements:
    return _STATEMENTS[connection.dialect.name]
