"""Writing spans and log records. Each commit has the next revision number."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from runreel_collector.store.base import TraceHead
from runreel_collector.store.duck import loans
from runreel_collector.store.duck.bulk import insert_tuples
from runreel_collector.store.duck.facts import Known, last_revision
from runreel_collector.store.duck.recent import Memory, Written
from runreel_collector.store.duck.sql import Sql, among
from runreel_collector.store.packing import Delivery, PackedTrace, Row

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


def add(
    sql: Sql, deliveries: Sequence[Delivery], received_ns: Callable[[str], int], memory: Memory
) -> None:
    """Changes `memory` to what will be true once this is committed."""
    traces = memory.traces
    traces |= _recalled(sql, list({id for one in deliveries for id in one} - traces.keys()))
    last = last_revision(sql) if memory.last_revision is None else memory.last_revision
    revision = last + 1
    replaced = {id: one.head.revision for id, one in traces.items()}
    parts = _new_parts(deliveries, traces, revision)
    _insert_rows(sql, parts, revision)
    _insert_pieces(sql, parts, revision, memory.shelf)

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
    memory.traces = {id: one for id, one in traces.items() if one.head.revision}
    memory.last_revision = revision if parts else last


def _recalled(sql: Sql, trace_ids: Sequence[str]) -> dict[str, Written]:
    """Without the keys that they borrowed: to borrow or store such a piece again does no harm."""
    if not trace_ids or not (known := Known(sql, trace_ids)).heads:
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


def _insert_rows(sql: Sql, parts: Mapping[str, PackedTrace], revision: int) -> None:
    for table in ("spans", "logs"):
        rows = [
            (id, revision, position, row.key, row.time_ns, row.record)
            for id, part in parts.items()
            for position, row in enumerate(getattr(part, table))
        ]
        insert_tuples(sql, table, _ROW_COLUMNS, rows)


def _insert_pieces(
    sql: Sql, parts: Mapping[str, PackedTrace], revision: int, shelf: loans.Shelf
) -> None:
    rows, taken = [], []
    for id, part in parts.items():
        own, loan = shelf.split(id, revision, part.pieces)
        rows += [(id, revision, key, record) for key, record in own.items()]
        if loan:
            taken.append(loan)
    insert_tuples(sql, "pieces", _PIECE_COLUMNS, rows)
    loans.add(sql, taken)
