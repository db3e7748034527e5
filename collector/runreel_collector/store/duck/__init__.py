"""The store on DuckDB: one file, one process."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from pathlib import Path

from runreel_collector.store.base import StoredTrace, TraceHead
from runreel_collector.store.duck import adding, facts
from runreel_collector.store.duck.alerts import DuckAlerts
from runreel_collector.store.duck.changes import DuckChanges
from runreel_collector.store.duck.database import Database
from runreel_collector.store.duck.found import Found
from runreel_collector.store.duck.indexed import DuckIndex
from runreel_collector.store.duck.lifetime import DuckLifetime
from runreel_collector.store.duck.notes import DuckNotes
from runreel_collector.store.duck.recent import Memory, Recent
from runreel_collector.store.duck.seals import DuckSeals
from runreel_collector.store.duck.sql import Sql
from runreel_collector.store.packing import Delivery


class DuckStore(DuckIndex):
    """Implements `Store`. Raises StoreError if the folder cannot be used."""

    def __init__(self, data_dir: Path) -> None:
        super().__init__(Database(data_dir))
        self.changes = DuckChanges(self._database)
        self.notes = DuckNotes(self._database)
        self.alerts = DuckAlerts(self._database)
        self.seals = DuckSeals(self._database)
        self.lifetime = DuckLifetime(self._database)
        # There are no keys, so only this lock keeps a row from being written twice.
        # Facts and index share no table that both change, so neither waits for the other.
        self._writing_facts = threading.Lock()
        self._recent = Recent(lambda: self._database.era)
        self._found = Found(lambda: self._database.era)

    def write(self, deliveries: Sequence[Delivery], received_ns: int) -> None:
        def write(sql: Sql) -> Memory:
            memory = self._recent.take(id for one in deliveries for id in one)
            adding.add(sql, deliveries, lambda _: received_ns, memory)
            return memory

        with self._writing_facts, self._found.writing(id for one in deliveries for id in one):
            self._recent.give(self._database.with_room(self._database.transaction, write))

    def read(self, trace_ids: Sequence[str]) -> list[StoredTrace]:
        traces = {
            head.trace_id: facts.unpacked(head, parts)
            for head, parts in self._recent.whole(trace_ids)
        }
        rest = [id for id in trace_ids if id not in traces]
        # Asking for none is how readiness is probed.
        if traces and not rest:
            return list(traces.values())
        return [*traces.values(), *self._read(lambda sql: facts.read(sql, rest))]

    def find(self, prefix: str, limit: int) -> list[TraceHead]:
        def look() -> list[TraceHead]:
            return self._read(lambda sql: facts.find(sql, prefix, limit))

        return self._found.find(prefix, look)[:limit]

    def span_counts(self, trace_ids: Sequence[str]) -> dict[str, int]:
        heads = self._read(lambda sql: facts.heads(sql, trace_ids))
        return {id: head.span_count for id, head in heads.items()}

    def stored_span_ids(self, trace_id: str, span_ids: Sequence[str]) -> set[str]:
        return self._read(lambda sql: facts.span_ids(sql, trace_id)).intersection(span_ids)

    def size_bytes(self) -> int:
        return self._database.size_bytes()

    def close(self) -> None:
        with self._writing_facts, self._writing_index:
            self._database.close()
