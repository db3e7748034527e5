"""Keeps the episode index in step with the stored traces."""

from __future__ import annotations

import threading
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager

from runreel_collector.backlog import Backlog
from runreel_collector.episodes.background import in_background
from runreel_collector.episodes.entries import ENTRY_VERSION
from runreel_collector.episodes.hurrying import Hurrying
from runreel_collector.episodes.resting import Resting
from runreel_collector.episodes.writing import IndexWriter
from runreel_collector.store.base import Store, StoredTrace, StoreError
from runreel_collector.store.batches import BATCH_SPANS, BATCH_TRACES, FEW_SPANS, are_few, batches
from runreel_core.analysis.findings import Analysis
from runreel_core.assembly import INDEX_VERSION
from runreel_core.episode import Episode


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
        self._store, self._backlog = store, backlog
        self._resting = Resting(clock_ns)
        self.writer = IndexWriter(store, self._resting, read, analyze, writes_hang)
        self._hurrying = Hurrying(store, backlog, self._resting, self.writer)
        self._version = f"{INDEX_VERSION}.{ENTRY_VERSION} {prices_fingerprint}"
        self._analyzer_fingerprint = analyzer_fingerprint
        store.use_index(self._version, analyzer_fingerprint)

    def rebuild(self) -> int:
        """Makes every entry and its findings again, and gives how many there are."""
        with self.writer.asked():
            # Any other version empties the index, and makes a damaged one anew.
            try:
                self._store.use_index("none", self._analyzer_fingerprint)
            finally:
                self._store.use_index(self._version, self._analyzer_fingerprint)
            stale = self._store.stale(unanalyzed=True)
            self.writer.index(stale)
        return len(stale)

    def refresh(self, *, analyze_few: bool = False) -> None:
        """On return, the index holds everything that was stored before the call."""
        with self.writer.asked():
            stale = self._store.stale()
            self.writer.index(stale, analyzed=analyze_few and are_few(stale))

    def hurrying(self) -> Hurrying | None:
        """None if the background cannot finish the work. A reader that waits then learns why."""
        return self._hurrying if self._backlog.is_served and not self.writer.is_ill() else None

    @contextmanager
    def analyzed(self, trace_ids: Collection[str] | None = None) -> Iterator[None]:
        """Inside, those entries or all are current and have their findings, and none changes."""
        # A large backlog takes minutes, so other queries get a turn after each batch. What
        # arrives meanwhile is done in the last turn, or steady ingest could put that off for ever.
        turns_left: int | None = None
        while True:
            with self.writer.asked():
                # Listing the whole backlog for each batch would cost as much as its square.
                limit = BATCH_TRACES if (turns_left or 0) > 1 else None
                wanted = self._store.stale(limit, unanalyzed=True, among=trace_ids)
                parts = list(batches(wanted))
                turns_left = len(parts) if turns_left is None else turns_left
                if turns_left <= 1 or not parts:
                    self.writer.index(wanted)
                    yield
                    return
                self.writer.index(parts[0])
                turns_left -= 1
            self.writer.let_askers_pass()

    def refresh_some(
        self, should_stop: Callable[[], bool] = lambda: False, *, few: bool = False
    ) -> bool:
        """Indexes and analyses up to one batch of settled traces. False if there were none."""
        max_spans = FEW_SPANS if few else BATCH_SPANS
        with self.writer.turn(threading.TIMEOUT_MAX):
            if self._hurrying.drain(max_spans):
                return True
            settled = self._resting.settled(self._store.stale(BATCH_TRACES, unanalyzed=True))
            entries = []
            batch = next(batches(settled, max_spans), [])
            for entry in self.writer.entries(batch, analyzed=True):
                entries.append(entry)
                if self.writer.is_asked_for() or should_stop():
                    break
            self.writer.write(entries)
            return bool(settled)

    def keep_up(self, ended: Collection[str]) -> None:
        """Summaries for those traces and for some that have settled, unless a query is long."""
        with self.writer.turn() as has_turn:
            if not has_turn:
                return
            stale = self._store.stale(len(ended) + BATCH_TRACES)
            others = self._resting.settled([head for head in stale if head.trace_id not in ended])
            chosen = [head for head in stale if head.trace_id in ended]
            self.writer.index([*next(batches(others), []), *chosen], analyzed=False)

    def catch_up(self, wanted: Collection[str]) -> None:
        try:
            self._hurrying.catch_up(wanted)
        except StoreError:
            self.writer.note_failure()
            raise

    def wake(self, ended: Iterable[str]) -> None:
        self._resting.wake(ended)

    def forget(self, trace_ids: Collection[str]) -> None:
        self._resting.wake(trace_ids)
        self.writer.forget(trace_ids)

    def in_background(self, ingest_is_busy: Callable[[], bool]) -> AbstractContextManager[None]:
        """Does the work ahead of the next query, in the gaps that ingest leaves."""
        return in_background(self, self._backlog, ingest_is_busy)
