"""The episode index: derived from the facts, so no part of the stored format."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from runreel_collector.store.base import IndexEntry, Outline, TraceHead
from runreel_collector.store.duck import facts, texts
from runreel_collector.store.duck.sql import Sql, among, insert
from runreel_collector.store.entries import outline_of, row_of, shape_shown
from runreel_core.analysis.findings import Analysis

_COLUMNS = {
    "trace_id": "VARCHAR",
    "revision": "BIGINT",
    "received_ns": "BIGINT",
    "outcome": "VARCHAR",
    "start_ns": "HUGEINT",
    "duration": "DOUBLE",
    "cost": "DOUBLE",
    "tokens": "DOUBLE",
    "steps": "BIGINT",
    "has_whole_cost": "BOOLEAN",
    "has_whole_tokens": "BOOLEAN",
    "name": "VARCHAR",
    # Its rank. NULL: the analysis is still to do, whatever the other columns say.
    "severity": "TINYINT",
    # Three lists of one length, and then seven of another.
    "labels": "VARCHAR[]",
    "label_values": "VARCHAR[]",
    "label_times": "INTEGER[]",
    "call_model": "VARCHAR[]",
    "call_input_tokens": "BIGINT[]",
    "call_output_tokens": "BIGINT[]",
    "call_cost_usd": "DOUBLE[]",
    "call_latency_ms": "DOUBLE[]",
    "call_has_usage": "BOOLEAN[]",
    "call_has_cost": "BOOLEAN[]",
    "shown": "VARCHAR",
    "outline": "VARCHAR",
    "waterfall": "VARCHAR",
}
_COMPRESSED = ("shown", "waterfall", "lines", "origins")
TABLES = {"episodes": _COLUMNS, **texts.COLUMNS}


def use(sql: Sql, version: str, analyzer: str) -> None:
    definitions = [_definition(table, columns) for table, columns in TABLES.items()]
    # A change to a table or to what a row shows rebuilds the index by itself.
    if _changes(sql, "index_version", "; ".join([version, *definitions, shape_shown()])):
        for definition in definitions:
            sql.execute(f"CREATE OR REPLACE TABLE {definition}")
    if _changes(sql, "index_analyzer", analyzer):
        sql.execute("UPDATE db.episodes SET severity = NULL")


def _definition(table: str, columns: dict[str, str]) -> str:
    each = (
        f"{name} {kind}" + (" USING COMPRESSION zstd" if name in _COMPRESSED else "")
        for name, kind in columns.items()
    )
    return f"db.{table} ({', '.join(each)})"


def _changes(sql: Sql, name: str, value: str) -> bool:
    if sql.execute("SELECT value FROM db.meta WHERE name = ?", [name]).fetchall() == [(value,)]:
        return False
    sql.execute("DELETE FROM db.meta WHERE name = ?", [name])
    sql.execute("INSERT INTO db.meta VALUES (?, ?)", [name, value])
    return True


class Staleness(NamedTuple):
    limit: int | None
    unanalyzed: bool
    trace_ids: Collection[str] | None
    newest_first: bool


def stale(sql: Sql, after: int, asked: Staleness) -> tuple[list[TraceHead], int]:
    """Of those after that revision, and a revision up to which there is none."""
    later = f"revision > {after:d}"
    [(last,)] = sql.execute(f"SELECT max(revision) FROM db.traces WHERE {later}").fetchall()
    if last is None or asked.limit == 0:
        return [], after
    if asked.trace_ids is not None:
        later += f" AND {among([*asked.trace_ids])}"
    current = f"{later} AND severity IS NOT NULL" if asked.unanalyzed else later
    direction = "DESC" if asked.newest_first else "ASC"
    rows = sql.execute(
        "SELECT trace_id, revision, received_ns, span_count FROM db.traces "
        f"ANTI JOIN (SELECT trace_id, revision FROM db.episodes WHERE {current}) "
        f"USING (trace_id, revision) WHERE {later} AND span_count > 0 "
        f"ORDER BY revision {direction}, trace_id {direction} LIMIT ?",
        [asked.limit],
    )
    heads = [TraceHead(*row) for row in rows.fetchall()]
    if asked.trace_ids is not None or (asked.newest_first and len(heads) == asked.limit):
        return heads, after
    return heads, min((head.revision - 1 for head in heads), default=last)


def outline(sql: Sql, head: TraceHead) -> tuple[Outline, Analysis | None] | None:
    found = _of_revision(sql, head, "outline, shown, severity IS NOT NULL")
    return outline_of(*found) if found else None


def rows(sql: Sql, head: TraceHead) -> str | None:
    return str(found[0]) if (found := _of_revision(sql, head, "waterfall")) else None


def _of_revision(sql: Sql, head: TraceHead, columns: str) -> tuple[Any, ...] | None:
    where = f"{among([head.trace_id])} AND revision = {head.revision:d} AND outline IS NOT NULL"
    return sql.execute(f"SELECT {columns} FROM db.episodes WHERE {where}").fetchone()


def write(sql: Sql, entries: Sequence[IndexEntry]) -> None:
    first = facts.first_revisions(sql, [entry.head.trace_id for entry in entries])
    entries = [e for e in entries if e.head.revision >= first.get(e.head.trace_id, math.inf)]
    now = {entry.head.trace_id: entry.head.revision for entry in entries}
    indexed = sql.execute(f"SELECT trace_id, revision FROM db.episodes WHERE {among([*now])}")
    before: dict[str, int] = dict(indexed.fetchall())
    if before:
        oldest = min(before.values())
        sql.execute(f"DELETE FROM db.episodes WHERE revision >= {oldest} AND {among([*before])}")
    insert(
        sql,
        "episodes",
        _COLUMNS,
        [row_of(e) | {"start_ns": str(e.summary.start_ns)} for e in entries],
    )
    texts.write(
        sql,
        [e for e in entries if before.get(e.head.trace_id) != e.head.revision],
        replaced={id: revision for id, revision in before.items() if revision != now[id]},
    )
