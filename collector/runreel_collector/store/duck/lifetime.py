"""Pinning, deleting and moving whole traces. Nothing else writes during any of these."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from runreel_collector.store.duck import facts, loans, moving, rewriting, texts
from runreel_collector.store.duck.changes import touch
from runreel_collector.store.duck.database import Database
from runreel_collector.store.duck.sql import Sql, among, insert, tables
from runreel_collector.store.lifetime import EARLIEST_TIME_NS, Bundle, Deletion, Holding, Reason

_DELETION_COLUMNS = {
    "deleted_ns": "BIGINT",
    "reason": "VARCHAR",
    "episode_count": "BIGINT",
    "span_count": "BIGINT",
    "first_ns": "BIGINT",
    "last_ns": "BIGINT",
}
# Ids of deleted traces stay in `reviews` only for listeners, which are never told more at once.
_DELETED_IDS_KEPT = 1000
# A lent piece weighs on its last borrower, since deleting the others does not free it.
_PIECE_WEIGHTS = f"""
    WITH stored AS MATERIALIZED (
        SELECT trace_id, coalesce(heir, trace_id) AS bearer, sum(size_bytes) AS size_bytes
        FROM (SELECT rowid AS place, trace_id, octet_length(record) AS size_bytes FROM db.pieces)
        LEFT JOIN ({loans.heirs()}) USING (place) GROUP BY ALL
    )
    SELECT bearer, 0, size_bytes, -size_bytes FROM stored
    UNION ALL SELECT trace_id, 0, 0, size_bytes FROM stored
    UNION ALL SELECT trace_id, 0, 0, size_bytes FROM db.loans
"""


class DuckLifetime:
    """Implements `LifetimeStore`."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._copy_lock = threading.Lock()
        # A restore is many puts, which share this for as long as nothing else changes the era.
        self._shelves: dict[int, loans.Shelf] = {}

    def holdings(
        self,
        trace_ids: Sequence[str] | None = None,
        *,
        before_ns: int | None = None,
        weigh: bool = False,
    ) -> list[Holding]:
        chosen = "true" if trace_ids is None else among(trace_ids)
        size = "octet_length(record)" if weigh else "0"
        parts = [
            f"SELECT trace_id, time_ns, {size} AS weight, 0 AS shared FROM db.{table}"
            for table in ("spans", "logs")
        ]
        rows = " UNION ALL ".join([*parts, f"({_PIECE_WEIGHTS})"] if weigh else parts)
        query = f"""
            SELECT trace_id, revision, received_ns, span_count,
                if(last_ns BETWEEN {EARLIEST_TIME_NS} AND received_ns, last_ns, received_ns) AS day,
                trace_id IN (SELECT trace_id FROM db.pins), coalesce(weight, 0), coalesce(shared, 0)
            FROM (SELECT * FROM db.traces WHERE {chosen}) LEFT JOIN (
                SELECT trace_id, max(time_ns)::HUGEINT AS last_ns,
                    sum(weight) AS weight, sum(shared) AS shared
                FROM ({rows}) WHERE {chosen} GROUP BY trace_id
            ) USING (trace_id)
            WHERE {"true" if before_ns is None else f"day < {before_ns:d}"} ORDER BY day, trace_id
        """
        return self._database.with_room(
            self._database.reading,
            lambda sql: [Holding(*row) for row in iter(sql.execute(query).fetchone, None)],
        )

    def set_pinned(self, trace_id: str, pinned: bool, now_ns: int) -> None:
        with self._database.alone() as sql:
            if not facts.heads(sql, [trace_id]) or bool(_pinned(sql, [trace_id])) == pinned:
                return
            if pinned:
                sql.execute("INSERT INTO db.pins VALUES (?, ?)", [trace_id, now_ns])
            else:
                sql.execute("DELETE FROM db.pins WHERE trace_id = ?", [trace_id])
            touch(sql, [trace_id])

    def pinned(self, trace_ids: Sequence[str]) -> set[str]:
        with self._database.reading() as sql:
            return _pinned(sql, trace_ids)

    def delete(self, doomed: Sequence[Holding], reason: Reason, now_ns: int) -> list[Holding]:
        def work(sql: Sql) -> list[Holding]:
            heads = facts.heads(sql, [one.trace_id for one in doomed])
            gone = [one for one in doomed if one.trace_id in heads]
            if reason.is_retention:
                pinned = _pinned(sql, list(heads))
                gone = [one for one in gone if one.revision == heads[one.trace_id].revision]
                gone = [one for one in gone if one.trace_id not in pinned]
            if gone:
                _log(sql, [Deletion.of(gone, reason, now_ns)], facts.last_revision(sql))
                _remove(sql, gone)
            return gone

        return self._database.with_room(self._database.alone, work)

    def deletions(self) -> list[Deletion]:
        query = f"SELECT {', '.join(_DELETION_COLUMNS)} FROM db.deletions ORDER BY ALL"
        with self._database.reading() as sql:
            rows = sql.execute(query).fetchall()
        return [Deletion(row[0], Reason(row[1]), *row[2:]) for row in rows]

    def is_erased(self) -> bool:
        with self._database.reading() as sql:
            return _is_erased(sql)

    def live_bytes(self) -> int:
        return rewriting.live_bytes(self._database)

    def reclaim(self) -> None:
        self._database.with_room(self._copying, lambda _: rewriting.rewrite(self._database))

    def snapshot(self, file: Path) -> None:
        """`file` and its log are replaced."""

        def work(_: object) -> None:
            for partial in (file, file.with_name(f"{file.name}.wal")):
                partial.unlink(missing_ok=True)
            rewriting.snapshot(self._database, file)

        self._database.with_room(self._copying, work)

    @contextmanager
    def _copying(self) -> Iterator[Any]:
        """One copy at a time. Each takes its own connections."""
        with self._copy_lock:
            yield None

    def bundles(self, trace_ids: Sequence[str]) -> list[Bundle]:
        database = self._database
        return database.with_room(database.reading, lambda sql: moving.read(sql, trace_ids))

    def put(self, bundles: Sequence[Bundle], deletions: Sequence[Deletion] = ()) -> None:
        def work(sql: Sql) -> dict[int, loans.Shelf]:
            era = self._database.era
            shelf = self._shelves.pop(era, None) or loans.Shelf()
            if bundles:
                moving.write(sql, bundles, shelf)
            _log(sql, deletions, revision=0)
            return {era + 1: shelf}

        self._shelves = self._database.with_room(self._database.alone, work)


def _pinned(sql: Sql, trace_ids: Sequence[str]) -> set[str]:
    rows = sql.execute(f"SELECT trace_id FROM db.pins WHERE {among(trace_ids)}")
    return {trace_id for (trace_id,) in rows.fetchall()}


def _is_erased(sql: Sql) -> bool:
    return not sql.execute("SELECT 1 FROM db.meta WHERE name = ?", [rewriting.UNERASED]).fetchall()


def _log(sql: Sql, deletions: Sequence[Deletion], revision: int) -> None:
    rows = [asdict(one) | {"revision": revision} for one in deletions]
    insert(sql, "deletions", _DELETION_COLUMNS | {"revision": "BIGINT"}, rows)


def _remove(sql: Sql, gone: Sequence[Holding]) -> None:
    trace_ids = [one.trace_id for one in gone]
    chosen = among(trace_ids)
    # Found by their column, so that a table that is added later cannot be forgotten here.
    of_traces = set(tables(sql, having="trace_id")) - {"reviews"}
    loans.hand_over(sql, trace_ids)
    if "texts" in of_traces:  # The index may be yet to make.
        texts.remove(sql, trace_ids)
    for table in of_traces:
        quoted = table.replace('"', '""')
        sql.execute(f'DELETE FROM db."{quoted}" WHERE {chosen}')
    sql.execute(
        "DELETE FROM db.reviews WHERE trace_id IN ("
        "SELECT trace_id FROM db.reviews ANTI JOIN db.traces USING (trace_id) "
        f"ORDER BY revision DESC OFFSET {_DELETED_IDS_KEPT})"
    )
    touch(sql, [one.trace_id for one in gone if one.span_count])
    if _is_erased(sql):
        sql.execute("INSERT INTO db.meta VALUES (?, '')", [rewriting.UNERASED])
