"""The half of the store that holds the index."""

from __future__ import annotations

import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from runreel_collector.store.base import (
    IndexEntry,
    IndexPage,
    IndexQuery,
    Outline,
    Selection,
    StoreError,
    TraceHead,
)
from runreel_collector.store.duck import counting, index, searching
from runreel_collector.store.duck.database import Database
from runreel_collector.store.duck.frontier import Frontier
from runreel_collector.store.duck.held import Held
from runreel_collector.store.duck.sql import Sql
from runreel_collector.store.tallies import Bucketing, LabelCount, Tally
from runreel_core.analysis.findings import Analysis

T = TypeVar("T")

_WRITE_WAIT_S = 5


class DuckIndex:
    def __init__(self, database: Database) -> None:
        self._database = database
        # There are no keys, so only this lock keeps an entry from being written twice.
        self._writing_index = threading.Lock()
        self._held = Held(database)
        self._indexed = Frontier(lambda: database.era)
        self._analyzed = Frontier(lambda: database.era)

    def use_index(self, version: str, analyzer: str) -> None:
        with self._writing_index, self._undoing(0), self._database.transaction() as sql:
            self._held.drop(self._held.entries)
            index.use(sql, version, analyzer)

    def stale(
        self,
        limit: int | None = None,
        *,
        unanalyzed: bool = False,
        among: Collection[str] | None = None,
        newest_first: bool = False,
    ) -> list[TraceHead]:
        asked = index.Staleness(limit, unanalyzed, among, newest_first)
        return (self._analyzed if unanalyzed else self._indexed).beyond(
            lambda after: self._asked(lambda sql: index.stale(sql, after, asked))
        )

    def write_index(self, entries: Sequence[IndexEntry]) -> None:
        with self._writing_index, self._undoing(*(entry.head.revision for entry in entries)):
            database, held = self._database, self._held.entries
            every = list((held | {entry.head.trace_id: entry for entry in entries}).values())
            database.with_room(database.transaction, lambda sql: index.write(sql, every))
            self._held.drop(held)

    def hold_index(self, entries: Sequence[IndexEntry]) -> bool:
        with self._undoing(*(entry.head.revision for entry in entries)):
            return self._held.add(entries)

    def outline(self, head: TraceHead) -> tuple[Outline, Analysis | None] | None:
        return self._asked(lambda sql: index.outline(sql, head))

    def rows(self, head: TraceHead) -> str | None:
        return self._asked(lambda sql: index.rows(sql, head))

    def search(self, query: IndexQuery) -> IndexPage:
        return self._asked(lambda sql: searching.search(sql, query))

    def values(self, field: str, containing: str, limit: int | None) -> list[LabelCount]:
        return self._asked(lambda sql: counting.values(sql, field, containing, limit))

    def tally(self, selection: Selection, fields: Sequence[str], bucketing: Bucketing) -> Tally:
        return self._asked(lambda sql: counting.tally(sql, selection, fields, bucketing))

    @contextmanager
    def _undoing(self, *revisions: int) -> Iterator[None]:
        """An entry may replace a newer one, or one that has findings."""
        try:
            yield
        finally:
            for frontier in (self._indexed, self._analyzed) if revisions else ():
                frontier.retreat(min(revisions))

    def _read(self, question: Callable[[Sql], T]) -> T:
        return self._database.with_room(self._database.reading, question)

    def _asked(self, question: Callable[[Sql], T]) -> T:
        if not self._held.entries:
            return self._read(question)
        try:
            return self._database.with_room(self._held.reading, question)
        except StoreError:  # It may have met an attempt to write the same entries.
            if not self._writing_index.acquire(timeout=_WRITE_WAIT_S):
                raise
        try:
            return self._database.with_room(self._held.reading, question)
        finally:
            self._writing_index.release()
