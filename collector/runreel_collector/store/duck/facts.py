"""Reading spans and log records.

Tables are in the order of their commits. A trace's rows lie between its first and last revision,
so DuckDB's own row-group statistics do the work of an index.
"""

from __future__ import annotations

from collections.abc import Sequence

from runreel_collector.store.base import DamagedTraceError, StoredTrace, TraceHead
from runreel_collector.store.duck import loans
from runreel_collector.store.duck.sql import Sql, among
from runreel_collector.store.packing import PackedTrace, Row, Unpacker

_ID_CHARS = 32


class Known:
    """Those of some traces that are stored already, and a condition that finds their rows."""

    def __init__(self, sql: Sql, trace_ids: Sequence[str]) -> None:
        rows = sql.execute(
            "SELECT first_revision, trace_id, revision, received_ns, span_count "
            f"FROM db.traces WHERE {among(trace_ids)}"
        ).fetchall()
        self.heads = {row[1]: TraceHead(*row[1:]) for row in rows}
        self.first_revisions: dict[str, int] = {row[1]: row[0] for row in rows}
        first = min(self.first_revisions.values(), default=0)
        last = max((head.revision for head in self.heads.values()), default=0)
        self.where = f"revision BETWEEN {first} AND {last} AND {among(list(self.heads))}"


def last_revision(sql: Sql) -> int:
    """The log of deletions keeps the count from going back when the newest trace is gone."""
    [(revision,)] = sql.execute(
        "SELECT greatest(0, (SELECT max(revision) FROM db.traces), "
        "(SELECT max(revision) FROM db.deletions))"
    ).fetchall()
    return int(revision)


def read(sql: Sql, trace_ids: Sequence[str]) -> list[StoredTrace]:
    return [unpacked(head, [records]) for head, records in packed(sql, trace_ids)]


def unpacked(head: TraceHead, parts: Sequence[PackedTrace]) -> StoredTrace:
    pieces: dict[bytes, bytes] = {}
    for part in parts:
        pieces |= part.pieces
    unpacker = Unpacker(head.trace_id, pieces)
    try:
        spans = [unpacker.span(r.key, r.time_ns, r.record) for part in parts for r in part.spans]
        logs = [unpacker.log(row.record) for part in parts for row in part.logs]
    except (LookupError, TypeError, ValueError) as error:
        raise DamagedTraceError(f"The records of trace {head.trace_id} are damaged.") from error
    return StoredTrace(head, spans, logs)


def packed(sql: Sql, trace_ids: Sequence[str]) -> list[tuple[TraceHead, PackedTrace]]:
    """The rows as they are, so that even a damaged trace can be moved."""
    known = Known(sql, trace_ids)
    if not (traces := {trace_id: PackedTrace() for trace_id in known.heads}):
        return []
    own = sql.execute(f"SELECT trace_id, key, record FROM db.pieces WHERE {known.where}").fetchall()
    for trace_id, key, record in (*own, *loans.borrowed(sql, known.where)):
        traces[trace_id].pieces[key] = record
    for table in ("spans", "logs"):
        columns = "revision, position, trace_id, key, time_ns, record"
        rows = sql.execute(f"SELECT {columns} FROM db.{table} WHERE {known.where}").fetchall()
        for _, _, trace_id, key, time_ns, record in sorted(rows):
            getattr(traces[trace_id], table).append(Row(key, time_ns, record))
    return [(known.heads[trace_id], trace) for trace_id, trace in traces.items()]


def heads(sql: Sql, trace_ids: Sequence[str]) -> dict[str, TraceHead]:
    return Known(sql, trace_ids).heads


def span_ids(sql: Sql, trace_id: str) -> set[str]:
    where = Known(sql, [trace_id]).where
    return {
        key.hex() for (key,) in sql.execute(f"SELECT key FROM db.spans WHERE {where}").fetchall()
    }


def first_revisions(sql: Sql, trace_ids: Sequence[str]) -> dict[str, int]:
    """Whatever was read at an earlier revision is of a trace that has since been deleted."""
    return Known(sql, trace_ids).first_revisions


def find(sql: Sql, prefix: str, limit: int) -> list[TraceHead]:
    # DuckDB compares a whole id without unpacking the others.
    matches = "trace_id = ?" if len(prefix) == _ID_CHARS else "starts_with(trace_id, ?)"
    rows = sql.execute(
        "SELECT trace_id, revision, received_ns, span_count FROM db.traces "
        f"WHERE {matches} AND span_count > 0 LIMIT ?",
        [prefix, limit],
    )
    return [TraceHead(*row) for row in rows.fetchall()]
