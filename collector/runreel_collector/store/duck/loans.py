"""Pieces that a trace borrows, since another has lately stored them. docs/storage.md has why.

Every piece that is stored belongs to a trace that has it, so deleting needs no count of references.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from runreel_collector.store.duck.sql import BLOBS, Sql, among, blobs, insert
from runreel_collector.store.pieces import keys_in

# Less than this is left to compression, so that most traces are read from their own rows alone.
_MIN_LOAN_BYTES = 4096
# A loan reaches back one or two times so many pieces, which bounds both memory and a read.
_SHELF_PIECES = 2**15
_COLUMNS = {
    "trace_id": "VARCHAR",
    "revision": "BIGINT",
    "sources": "BIGINT[]",
    "keys": "BLOB",
    "size_bytes": "BIGINT",
}
_AMONG_REVISIONS = "revision IN (SELECT unnest(?::BIGINT[]))"


@dataclass(frozen=True)
class Loan:
    trace_id: str
    revision: int
    sources: list[int]
    keys: bytes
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
            loan = Loan(trace_id, revision, sorted({*lent.values()}), b"".join(lent), size_bytes)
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
    wanted = [(trace_id, key) for trace_id, _, keys in loans for key in keys_in(keys)]
    rows = sql.execute(
        f"SELECT key, record FROM db.pieces WHERE {_AMONG_REVISIONS} AND key IN {BLOBS}",
        [
            list({source for _, sources, _ in loans for source in sources}),
            blobs({key for _, key in wanted}),
        ],
    )
    records = dict(rows.fetchall())
    yield from ((trace_id, key, records[key]) for trace_id, key in wanted if key in records)


def hand_over(sql: Sql, leaving: Sequence[str]) -> None:
    """Gives what those traces lent to its last borrower, which retention will take last."""
    owned = f"FROM db.pieces WHERE {among(leaving)}"
    loans = sql.execute(
        f"SELECT trace_id, sources, keys FROM db.loans WHERE NOT {among(leaving)} "
        f"AND list_has_any(sources, (SELECT list(DISTINCT revision) {owned})) ORDER BY revision"
    ).fetchall()
    if not loans:
        return
    places: defaultdict[bytes, dict[int, int]] = defaultdict(dict)
    for key, revision, row_id in sql.execute(f"SELECT key, revision, rowid {owned}").fetchall():
        places[key][revision] = row_id
    heirs = {
        places[key][revision]: trace_id
        for trace_id, sources, keys in loans
        for key in keys_in(keys)
        if key in places
        for revision in places[key].keys() & sources
    }
    sql.execute(
        "UPDATE db.pieces SET trace_id = heir "
        "FROM (SELECT unnest(?::BIGINT[]) AS place, unnest(?::VARCHAR[]) AS heir) "
        "WHERE pieces.rowid = place",
        [list(heirs), list(heirs.values())],
    )
