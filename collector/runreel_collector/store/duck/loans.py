"""Pieces that a trace borrows, since another has lately stored them. docs/storage.md has why.

Every piece that is stored belongs to a trace that has it, so deleting needs no count of references.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from runreel_collector.store.duck.sql import Sql, among, in_hex, insert

# Less than this is left to compression, so that most traces are read from their own rows alone.
_MIN_LOAN_BYTES = 4096
# A loan reaches back one or two times so many pieces, which bounds both memory and a read.
_SHELF_PIECES = 2**15
_COLUMNS = {
    "trace_id": "VARCHAR",
    "revision": "BIGINT",
    "sources": "BIGINT[]",
    "keys": "VARCHAR",
    "size_bytes": "BIGINT",
}
_KEY = "lower(hex(key))"


@dataclass(frozen=True)
class Loan:
    trace_id: str
    revision: int
    # For each key, the revision that stored it.
    sources: list[int]
    # In hex, between spaces. As one text it compresses far better than a list does.
    keys: str
    size_bytes: int


class Shelf:
    """The revision that stored each recent piece."""

    def __init__(self) -> None:
        self._newer: dict[bytes, int] = {}
        self._older: dict[bytes, int] = {}

    def split(
        self, trace_id: str, revision: int, pieces: Mapping[bytes, bytes]
    ) -> tuple[Mapping[bytes, bytes], Loan | None]:
        """Those that the trace must store, which can be borrowed from now on, and the rest."""
        newer, older, loan = self._newer, self._older, None
        lent = {key: source for key in pieces if (source := newer.get(key) or older.get(key))}
        if (size_bytes := sum([len(pieces[key]) for key in lent])) >= _MIN_LOAN_BYTES:
            loan = Loan(trace_id, revision, [*lent.values()], in_hex(lent), size_bytes)
            pieces = {key: record for key, record in pieces.items() if key not in lent}
        newer.update(dict.fromkeys(pieces, revision))
        if len(newer) >= _SHELF_PIECES:
            self._newer, self._older = {}, newer
        return pieces, loan


def add(sql: Sql, loans: Sequence[Loan]) -> None:
    insert(sql, "loans", _COLUMNS, loans)


def borrowed(sql: Sql, where: str) -> Iterator[tuple[str, bytes, bytes]]:
    """The trace id, key and record of each piece in those loans, but for any that is lost."""
    loans = sql.execute(f"SELECT trace_id, sources, keys FROM db.loans WHERE {where}").fetchall()
    if not loans:
        return
    wanted = [(trace_id, key) for trace_id, _, keys in loans for key in keys.split()]
    rows = sql.execute(
        "SELECT key, record FROM db.pieces WHERE revision IN (SELECT unnest(?::BIGINT[])) "
        f"AND {_KEY} IN (SELECT unnest(string_split(?, ' ')))",
        [
            list({source for _, sources, _ in loans for source in sources}),
            " ".join({key for _, key in wanted}),
        ],
    )
    found = {key.hex(): (key, record) for key, record in rows.fetchall()}
    yield from ((trace_id, *found[key]) for trace_id, key in wanted if key in found)


def heirs(of_pieces: str = "true", of_loans: str = "true") -> str:
    """A query for the `place` of each lent row of `pieces`, and its last borrower as `heir`."""
    return f"""
        SELECT min(place) AS place, any_value(heir) AS heir
        FROM (SELECT rowid AS place, revision, {_KEY} AS key FROM db.pieces WHERE {of_pieces})
        JOIN (
            SELECT source AS revision, key, arg_max(trace_id, (taken, size_bytes)) AS heir FROM (
                SELECT trace_id, revision AS taken, size_bytes,
                    unnest(sources) AS source, unnest(string_split(keys, ' ')) AS key
                FROM db.loans WHERE {of_loans}
            ) GROUP BY ALL
        ) USING (revision, key) GROUP BY revision, key
    """


def hand_over(sql: Sql, leaving: Sequence[str]) -> None:
    """Gives what those traces lent to its last borrower, which retention will take last."""
    theirs = among(leaving)
    revisions = f"(SELECT list(DISTINCT revision) FROM db.pieces WHERE {theirs})"
    lent = heirs(theirs, f"NOT {theirs} AND list_has_any(sources, {revisions})")
    sql.execute(f"UPDATE db.pieces SET trace_id = heir FROM ({lent}) WHERE pieces.rowid = place")
