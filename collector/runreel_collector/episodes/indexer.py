"""Keeps the episode index in step with the stored traces."""

from __future__ import annotations

import logging
import math
import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager

from runreel_collector.backlog import Backlog
from runreel_collector.episodes.background import in_background
from runreel_collector.episodes.entries import (
    ENTRY_VERSION,
    index_entry,
    unreadable_entry,
    with_findings,
)
from runreel_collector.episodes.hurrying import Hurrying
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
from runreel_collector.store.batches import BATCH_SPANS, BATCH_TRACES, FEW_SPANS, are_few, batches
from runreel_collector.store.holding import HoldsIndex
from runreel_core.analysis.findings import Analysis
from runreel_core.assembly import INDEX_VERSION
from runreel_core.episode import Episode

logger = logging.getLogger(__name__)

_PATIENCE_S = 0.25
# A write of the index that has taken this long is not waited for.
_STUCK_S = 5.0


class Indexer:
    """Summaries come first. Findings cost more, so a query waits only for those that it needs."""

    def __init__(
        self,
        store: Store,
        clock_ns: Callable[[], int],
        read: Callable[[StoredTrace], Episode],
        analyze: Callable[[Episode], Analysis],
        *,
        prices_fingerprint: str,
        analyzer_fingerprint: str,
        backlog: Backlog,
        writes_hang: Callable[[], bool],
    ) -> None:
        self._store = store
        self._read = read
        self._analyze = analyze
        # Is given each ended trace as it is analysed, to spare others reading it again.
        self.on_ended: Callable[[StoredTrace], None] | None = None
        self._backlog = backlog
        self._working = threading.Lock()
        self._writes_hang = writes_hang
        self._writing_since_s: float | None = None
        # Taken instead of `_working`, while that is held by a write that is stuck.
        self._working_around = threading.Lock()
        self._is_holding = False
        self._gives_up_at_s = math.inf
        self._askers: set[int] = set()
        self._unanalyzed = Unanalyzed()
        self._resting = Resting(clock_ns)
        self._hurrying = Hurrying(store, backlog, self._resting, self._turn, self._index)
        self._is_failing = False
        self._version = f"{INDEX_VERSION}.{ENTRY_VERSION} {prices_fingerprint}"
        self._analyzer_fingerprint = analyzer_fingerprint
        store.use_index(self._version, analyzer_fingerprint)

    def rebuild(self) -> int:
        """Makes every entry and its findings again, and gives how many there are."""
        with self._asked():
            # Any other version empties the index, and makes a damaged one anew.
            try:
                self._store.use_index("none", self._analyzer_fingerprint)
            finally:
                self._store.use_index(self._version, self._analyzer_fingerprint)
            stale = self._store.stale(unanalyzed=True)
            self._index(stale)
        return len(stale)

    def refresh(self, *, analyze_few: bool = False) -> None:
        """On return, the index holds everything that was stored before the call."""
        with self._asked():
            stale = self._store.stale()
            self._index(stale, analyzed=analyze_few and are_few(stale))

    def hurrying(self) -> Hurrying | None:
        """None if the background cannot finish the work. A reader that waits then learns why."""
        is_ill = self._is_failing or self._is_stuck() or self._writes_hang()
        return self._hurrying if self._backlog.is_served and not is_ill else None

    @contextmanager
    def analyzed(self, trace_ids: Collection[str] | None = None) -> Iterator[None]:
        """Inside, those entries or all are current and have their findings, and none changes."""
        # A large backlog takes minutes, so other queries get a turn after each batch. What
        # arrives meanwhile is done in the last turn, or steady ingest could put that off for ever.
        turns_left: int | None = None
        while True:
            with self._asked():
                # Listing the whole backlog for each batch would cost as much as its square.
                is_amid = trace_ids is None and (turns_left or 0) > 1
                stale = self._store.stale(BATCH_TRACES if is_amid else None, unanalyzed=True)
                wanted = [h for h in stale if trace_ids is None or h.trace_id in trace_ids]
                parts = list(batches(wanted))
                turns_left = len(parts) if turns_left is None else turns_left
                if turns_left <= 1 or not parts:
                    self._index(wanted)
                    yield
                    return
                self._index(parts[0])
                turns_left -= 1
                waiting = set(self._askers)
            while waiting & self._askers:
                time.sleep(0.001)

    def refresh_some(
        self, should_stop: Callable[[], bool] = lambda: False, *, few: bool = False
    ) -> bool:
        """Indexes and analyses up to one batch of settled traces. False if there were none."""
        max_spans = FEW_SPANS if few else BATCH_SPANS
        with self._working:
            if self._hurrying.drain(max_spans):
                return True
            settled = self._resting.settled(self._store.stale(BATCH_TRACES, unanalyzed=True))
            entries = []
            batch = next(batches(settled, max_spans), [])
            for entry in self._entries(batch, analyzed=True):
                entries.append(entry)
                if self._askers or should_stop():
                    break
            self._write(entries)
            return bool(settled)

    def keep_up(self, ended: Collection[str]) -> None:
        """Summaries for those traces and for some that have settled, unless a query is long."""
        with self._turn(_PATIENCE_S) as has_turn:
            stale = self._store.stale(len(ended) + BATCH_TRACES) if has_turn else []
            others = self._resting.settled([head for head in stale if head.trace_id not in ended])
            chosen = [head for head in stale if head.trace_id in ended]
            self._index([*next(batches(others), []), *chosen], analyzed=False)

    def catch_up(self, wanted: Collection[str]) -> None:
        try:
            self._hurrying.catch_up(wanted)
        except StoreError:
            self._is_failing = True
            raise

    def give_up_after(self, seconds: float) -> None:
        """For a server that is stopping, which a query's long backlog would otherwise hold up."""
        self._gives_up_at_s = time.monotonic() + seconds

    def wake(self, ended: Iterable[str]) -> None:
        self._resting.wake(ended)

    def forget(self, trace_ids: Collection[str]) -> None:
        self._resting.wake(trace_ids)
        self._unanalyzed.forget(trace_ids)

    def in_background(self, ingest_is_busy: Callable[[], bool]) -> AbstractContextManager[None]:
        """Does the work ahead of the next query, in the gaps that ingest leaves."""
        return in_background(self, self._backlog, ingest_is_busy)

    @contextmanager
    def _asked(self) -> Iterator[None]:
        """Background work sees that a query waits, and stops after the trace in hand."""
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
    def _turn(self, patience_s: float) -> Iterator[bool]:
        has_turn = self._working.acquire(timeout=patience_s)
        try:
            yield has_turn
        finally:
            if has_turn:
                self._working.release()

    def _is_stuck(self) -> bool:
        since_s = self._writing_since_s
        return since_s is not None and time.monotonic() - since_s > _STUCK_S

    def _index(self, heads: Sequence[TraceHead], *, analyzed: bool = True) -> None:
        for batch in batches(heads):
            if time.monotonic() >= self._gives_up_at_s:
                raise StoreError("The server is shutting down.")
            entries = list(self._entries(batch, analyzed))
            try:
                self._write(entries)
            except StoreError:
                if not (isinstance(self._store, HoldsIndex) and self._store.hold_index(entries)):
                    raise
                self._is_holding = True

    def _write(self, entries: Sequence[IndexEntry]) -> None:
        if entries or self._is_holding:
            if self._writes_hang() or self._is_stuck():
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

    def _entries(self, heads: Sequence[TraceHead], analyzed: bool) -> Iterator[IndexEntry]:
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
                yield from (entry for head in unread for entry in self._entries([head], analyzed))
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
