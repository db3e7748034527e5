"""Writing and reading spans and log records.

Each commit has the next revision number, and tables are in that order. A trace's rows lie between
its first and last revision, so DuckDB's own row-group statistics do the work of an index.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from runreel_collector.store.base import DamagedTraceError, StoredTrace, TraceHead
from runreel_collector.store.duck.bulk import insert_tuples
from runreel_collector.store.duck.recent import Written
from runreel_collector.store.duck.sql import Sql, among
from runreel_collector.store.packing import Delivery, PackedTrace, Row, Unpacker

_ID_CHARS = 32
_PIECE_COLUMNS = {"trace_id": "VARCHAR", "revision": "BIGINT", "key": "BLOB", "record": "BLOB"}
_ROW_COLUMNS = {
    "trace_id": "VARCHAR",
    "revision": "BIGINT",
    "position": "INTEGER",
    "key": "BLOB",
    "time_ns": "UBIGINT",
    "record": "BLOB",
}
_TRACE_COLUMNS = {
    "trace_id": "VARCHAR",
    "first_revision": "BIGINT",
    "revision": "BIGINT",
    "received_ns": "BIGINT",
    "span_count": "BIGINT",
}


class _Known:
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


def write(
    sql: Sql,
    deliveries: Sequence[Delivery],
    received_ns: Callable[[str], int],
    remembered: Mapping[str, Written] | None = None,
    last: int | None = None,
) -> tuple[list[Written], int]:
    """Gives the traces and the last revision as they will be once this is committed."""
    traces = dict(remembered or {})
    traces |= _recalled(sql, list({id for one in deliveries for id in one} - traces.keys()))
    last = last_revision(sql) if last is None else last
    revision = last + 1
    replaced = {id: one.head.revision for id, one in traces.items()}
    parts = _new_parts(deliveries, traces, revision)
    _insert_parts(sql, parts, revision)

    if grown := [id for id in parts if id in replaced]:
        oldest = min(replaced[id] for id in grown)
        sql.execute(f"DELETE FROM db.traces WHERE revision >= {oldest} AND {among(grown)}")
    new_heads = []
    for id, part in parts.items():
        one = traces[id]
        # Not the rows that are there: a seal must be able to tell one that was put in by hand.
        span_count = one.head.span_count + len(part.spans)
        head = one.head = TraceHead(id, revision, received_ns(id), span_count)
        one.add(part)
        new_heads.append((id, one.first_revision, revision, head.received_ns, head.span_count))
    insert_tuples(sql, "traces", _TRACE_COLUMNS, new_heads)
    return [one for one in traces.values() if one.head.revision], revision if parts else last


def _recalled(sql: Sql, trace_ids: Sequence[str]) -> dict[str, Written]:
    if not trace_ids or not (known := _Known(sql, trace_ids)).heads:
        return {}
    traces = {id: Written(head, known.first_revisions[id]) for id, head in known.heads.items()}
    selects = (
        f"SELECT trace_id, '{name}_keys', list(key) FROM db.{name}s WHERE {known.where} GROUP BY 1"
        for name in ("span", "log", "piece")
    )
    for id, name, keys in sql.execute(" UNION ALL ".join(selects)).fetchall():
        getattr(traces[id], name).update(keys)
    return traces


def _new_parts(
    deliveries: Sequence[Delivery], traces: dict[str, Written], revision: int
) -> dict[str, PackedTrace]:
    """What each trace lacks. Its keys are added to `traces`, and so is a new trace."""
    parts: defaultdict[str, PackedTrace] = defaultdict(PackedTrace)
    for delivery in deliveries:
        for id, arrived in delivery.items():
            if (one := traces.get(id)) is None:
                one = traces[id] = Written(TraceHead(id, 0, 0, 0), revision, parts=[])
            spans, logs = _unseen(arrived.spans, one.span_keys), _unseen(arrived.logs, one.log_keys)
            if spans or logs:
                part, seen = parts[id], one.piece_keys
                part.spans.extend(spans)
                part.logs.extend(logs)
                part.pieces.update({k: v for k, v in arrived.pieces.items() if k not in seen})
                seen.update(arrived.pieces)
    return parts


def _unseen(rows: Sequence[Row], seen: set[bytes]) -> list[Row]:
    unseen = []
    for row in rows:
        if row.key not in seen:
            seen.add(row.key)
            unseen.append(row)
    return unseen


def _insert_parts(sql: Sql, parts: Mapping[str, PackedTrace], revision: int) -> None:
    for table in ("spans", "logs"):
        rows = [
            (id, revision, position, row.key, row.time_ns, row.record)
            for id, part in parts.items()
            for position, row in enumerate(getattr(part, table))
        ]
        insert_tuples(sql, table, _ROW_COLUMNS, rows)
    pieces = [(id, revision, *one) for id, part in parts.items() for one in part.pieces.items()]
    insert_tuples(sql, "pieces", _PIECE_COLUMNS, pieces)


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
    known = _Known(sql, trace_ids)
    if not (traces := {trace_id: PackedTrace() for trace_id in known.heads}):
        return []
    pieces = f"SELECT trace_id, key, record FROM db.pieces WHERE {known.where}"
    for trace_id, key, record in sql.execute(pieces).fetchall():
        traces[trace_id].pieces[key] = record
    for table in ("spans", "logs"):
        columns = "revision, position, trace_id, key, time_ns, record"
        rows = sql.execute(f"SELECT {columns} FROM db.{table} WHERE {known.where}").fetchall()
        for _, _, trace_id, key, time_ns, record in sorted(rows):
            getattr(traces[trace_id], table).append(Row(key, time_ns, record))
    return [(known.heads[trace_id], trace) for trace_id, trace in traces.items()]


def heads(sql: Sql, trace_ids: Sequence[str]) -> dict[str, TraceHead]:
    return _Known(sql, trace_ids).heads


def span_ids(sql: Sql, trace_id: str) -> set[str]:
    where = _Known(sql, [trace_id]).where
    return {
        key.hex() for (key,) in sql.execute(f"SELECT key FROM db.spans WHERE {where}").fetchall()
    }


def first_revisions(sql: Sql, trace_ids: Sequence[str]) -> dict[str, int]:
    """Whatever was read at an earlier revision is of a trace that has since been deleted."""
    return _Known(sql, trace_ids).first_revisions


def find(sql: Sql, prefix: str, limit: int) -> list[TraceHead]:
    # DuckDB compares a whole id without unpacking the others.
    matches = "trace_id = ?" if len(prefix) == _ID_CHARS else "starts_with(trace_id, ?)"
    rows = sql.execute(
        "SELECT trace_id, revision, received_ns, span_count FROM db.traces "
        f"WHERE {matches} AND span_count > 0 LIMIT ?",
        [prefix, limit],
    )
    return [TraceHead(*row) for row in rows.fetchall()]
