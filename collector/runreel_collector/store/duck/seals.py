"""Seals, which are only ever added."""

from __future__ import annotations

from collections.abc import Sequence

from runreel_collector.store.base import TraceHead
from runreel_collector.store.duck.database import Database
from runreel_collector.store.duck.facts import first_revisions
from runreel_collector.store.duck.frontier import Frontier
from runreel_collector.store.duck.sql import among, insert
from runreel_collector.store.seals import StoredSeal

_COLUMNS = {"trace_id": "VARCHAR", "revision": "BIGINT", "sealed_ns": "BIGINT", "record": "BLOB"}


class DuckSeals:
    """Implements `SealStore`."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._sealed = Frontier(lambda: database.era)

    def add(self, seals: Sequence[StoredSeal]) -> None:
        with self._database.transaction() as sql:
            first = first_revisions(sql, [one.trace_id for one in seals])
            # One from before a deletion would call the trace that was sent again broken.
            current = [
                one
                for one in seals
                if one.trace_id in first and not 0 < one.revision < first[one.trace_id]
            ]
            insert(sql, "seals", _COLUMNS, current)

    def of_traces(self, trace_ids: Sequence[str]) -> dict[str, list[StoredSeal]]:
        query = f"SELECT {', '.join(_COLUMNS)} FROM db.seals WHERE {among(trace_ids)}"
        found: dict[str, list[StoredSeal]] = {}
        with self._database.transaction() as sql:
            for row in sql.execute(f"{query} ORDER BY revision, sealed_ns").fetchall():
                found.setdefault(row[0], []).append(StoredSeal(*row))
        return found

    def due(self, ended_before_ns: int, idle_before_ns: int, limit: int) -> list[TraceHead]:
        def look(after: int) -> tuple[list[TraceHead], int]:
            later = f"revision > {after:d}"
            unsealed = f"""
                SELECT * FROM db.traces ANTI JOIN (SELECT * FROM db.seals WHERE {later})
                USING (trace_id, revision) WHERE {later} AND span_count > 0
            """
            ends = f"""
                SELECT (SELECT min(revision) FROM ({unsealed})),
                    (SELECT max(revision) FROM db.traces WHERE {later})
            """
            ripe = f"""
                SELECT trace_id, revision, received_ns, span_count FROM ({unsealed})
                LEFT JOIN (SELECT trace_id, revision, outcome FROM db.episodes WHERE {later})
                USING (trace_id, revision)
                WHERE received_ns < if(outcome IS NULL, {idle_before_ns:d}, {ended_before_ns:d})
                ORDER BY revision, trace_id LIMIT {limit:d}
            """
            with self._database.transaction() as sql:
                [(first, last)] = sql.execute(ends).fetchall()
                if first is None:
                    return [], last or after
                return [TraceHead(*row) for row in sql.execute(ripe).fetchall()], first - 1

        return self._sealed.beyond(look)
