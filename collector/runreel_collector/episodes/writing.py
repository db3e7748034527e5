"""Makes index entries and writes them, for one thread at a time."""

from __future__ import annotations

import logging
import math
import threading
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager

from runreel_collector.episodes.entries import index_entry, unreadable_entry, with_findings
from runreel_collector.episodes.resting import Resting
from runreel_collector.episodes.unanalyzed import Unanalyzed
from runreel_collector.store.base import (
    DamagedTraceError,
    IndexEntry,
    Store,
    StoredTrace,
    StoreError,
    TraceHead,
)
from runreel_collector.store.batches import batches
from runreel_collector.store.holding import HoldsIndex
from runreel_core.analysis.findings import Analysis
from runreel_core.episode import Episode

logger = logging.getLogger(__name__)

_PATIENCE_S = 0.25
# A write of the index that has taken this long is not waited for.
_STUCK_S = 5.0


class IndexWriter:
    """`index`, `entries` and `write` are for a thread that has its turn."""

    def __init__(
        self,
        store: Store,
        resting: Resting,
        read: Callable[[StoredTrace], Episode],
        analyze: Callable[[Episode], Analysis],
        writes_hang: Callable[[], bool],
    ) -> None:
        self._store, self._resting = store, resting
        self._read, self._analyze = read, analyze
        self._writes_hang = writes_hang
        # Is given each ended trace as it is analysed, to spare others reading it again.
        self.on_ended: Callable[[StoredTrace], None] | None = None
        # The threads of the queries that wait for a turn.
        self._askers: set[int] = set()
        # Until the next write that works.
        self._is_failing = False
        self._working = threading.Lock()
        # Taken instead of `_working`, while that is held by a write that is stuck.
        self._working_around = threading.Lock()
        self._writing_since_s: float | None = None
        self._is_holding = False
        self._gives_up_at_s = math.inf
        self._unanalyzed = Unanalyzed()

    @contextmanager
    def asked(self) -> Iterator[None]:
        """A query's turn. Background work sees that it waits, and stops after the trace in hand."""
        self._askers.add(threading.get_ident())
        lock = self._working
        while not lock.acquire(timeout=_PATIENCE_S):
            lock = self._working_around if self._is_stuck() else self._working
        try:
            self._askers.discard(threading.get_ident())
            yield
        finally:
            lock.release()

    @contextmanager
    def turn(self, patience_s: float = _PATIENCE_S) -> Iterator[bool]:
        """Says whether one came in time."""
        has_turn = self._working.acquire(timeout=patience_s)
        try:
            yield has_turn
        finally:
            if has_turn:
                self._working.release()

    def is_asked_for(self) -> bool:
        return bool(self._askers)

    def let_askers_pass(self) -> None:
        """Between turns: waits until each query that waits now has had its own."""
        waiting = set(self._askers)
        while waiting & self._askers:
            time.sleep(0.001)

    def note_failure(self) -> None:
        self._is_failing = True

    def is_ill(self) -> bool:
        return self._is_failing or self._is_stalled()

    def _is_stalled(self) -> bool:
        return self._writes_hang() or self._is_stuck()

    def give_up_after(self, seconds: float) -> None:
        """For a server that is stopping, which a query's long backlog would otherwise hold up."""
        self._gives_up_at_s = time.monotonic() + seconds

    def forget(self, trace_ids: Collection[str]) -> None:
        self._unanalyzed.forget(trace_ids)

    def index(self, heads: Sequence[TraceHead], *, analyzed: bool = True) -> None:
        for batch in batches(heads):
            if time.monotonic() >= self._gives_up_at_s:
                raise StoreError("The server is shutting down.")
            entries = list(self.entries(batch, analyzed))
            try:
                self.write(entries)
            except StoreError:
                if not (isinstance(self._store, HoldsIndex) and self._store.hold_index(entries)):
                    raise
                self._is_holding = True

    def write(self, entries: Sequence[IndexEntry]) -> None:
        if entries or self._is_holding:
            if self._is_stalled():
                raise StoreError("The store has stalled, and the newest episodes wait for it.")
            was_holding, self._is_holding = self._is_holding, False
            self._writing_since_s = time.monotonic()
            try:
                self._store.write_index(entries)
                self._is_failing = False
            except StoreError:
                self._is_holding |= was_holding
                raise
            finally:
                self._writing_since_s = None
        self._resting.written(entries)

    def entries(self, heads: Sequence[TraceHead], analyzed: bool) -> Iterator[IndexEntry]:
        unread = []
        for head in heads:
            if analyzed and (kept := self._unanalyzed.take(head)):
                yield self._told(kept[0], with_findings(*kept[1:], self._analyze))
            else:
                unread.append(head)
        try:
            traces = self._store.read([head.trace_id for head in unread]) if unread else []
        except DamagedTraceError as error:
            if len(unread) > 1:
                yield from (entry for head in unread for entry in self.entries([head], analyzed))
            else:
                logger.error("%s", error)
                yield unreadable_entry(unread[0], unread[0].received_ns)
            return
        analyze = self._analyze if analyzed else None
        for trace in traces:
            yield self._told(trace, index_entry(trace, self._read, analyze, self._unanalyzed.keep))

    def _told(self, trace: StoredTrace, entry: IndexEntry) -> IndexEntry:
        if self.on_ended and entry.analysis and entry.summary.outcome is not None:
            try:
                self.on_ended(trace)
            except Exception:  # It only saves time, so it must not cost the list its entries.
                logger.exception("Could not pass on trace %s.", trace.head.trace_id)
        return entry

    def _is_stuck(self) -> bool:
        since_s = self._writing_since_s
        return since_s is not None and time.monotonic() - since_s > _STUCK_S
