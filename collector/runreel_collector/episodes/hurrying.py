"""For readers that do not wait for the index: a little is done at once, and the rest for later."""

from __future__ import annotations

from collections.abc import Collection

from runreel_collector.backlog import Backlog
from runreel_collector.episodes.entries import LONG_EPISODE_SPANS
from runreel_collector.episodes.resting import Resting
from runreel_collector.episodes.writing import IndexWriter
from runreel_collector.store.base import IndexPage, IndexQuery, Store, TraceHead
from runreel_collector.store.batches import are_few, batches

MAX_PENDING = 1000
_READER_PATIENCE_S = 0.05


class Hurrying:
    def __init__(
        self, store: Store, backlog: Backlog, resting: Resting, writer: IndexWriter
    ) -> None:
        self._store, self._backlog, self._resting, self._writer = store, backlog, resting, writer
        self._is_draining = False

    def refresh(self) -> None:
        if self._resting.due(self._left_behind(findings=False)):
            self._backlog.ask([])

    def search(self, query: IndexQuery, *, by_findings: bool) -> tuple[IndexPage, int]:
        """Also how many traces, up to MAX_PENDING, it may have missed or seen too early."""
        behind = self._left_behind(by_findings)
        page = self._store.search(query)
        if by_findings and not behind:
            # An entry may have lost its findings to a newer one meanwhile.
            behind = self._store.stale(MAX_PENDING, unanalyzed=True)
        due = self._resting.due(behind)
        if due or not all(hit.analysis for hit in page.hits):
            # All the rows, or one that has grown would lose its findings until the next look.
            wanted = [hit.summary.trace_id for hit in page.hits]
            if by_findings:
                wanted += [head.trace_id for head in next(batches(due), [])]
            self._backlog.ask(wanted)
        return page, len(behind)

    def catch_up(self, wanted: Collection[str]) -> None:
        """The background's turn: the newest batch of summaries, and a batch of those findings."""
        with self._writer.turn() as has_turn:
            if not has_turn:
                return
            others = [h for h in self._resting.due(self._newest()) if h.trace_id not in wanted]
            batch = next(batches(others), [])
            self._is_draining = len(batch) < len(others)
            has_time = not (self._is_draining or self._backlog.is_bulk())
            # Only an analysis starts a long run's rest.
            has_long = any(head.span_count >= LONG_EPISODE_SPANS for head in batch)
            self._writer.index(batch, analyzed=has_time or has_long)
            if wanted:
                heads = self._store.stale(unanalyzed=True, among=wanted, newest_first=True)
                self._writer.index(next(batches(self._resting.due(heads)), []))

    def drain(self, max_spans: int) -> bool:
        """In a turn: a batch of the summaries that `catch_up` left. False if there were none."""
        if self._is_draining:
            # Runs that are still growing would always be the newest, and it would never end.
            settled = self._resting.settled(self._newest())
            self._writer.index(next(batches(settled, max_spans), []), analyzed=False)
            self._is_draining = bool(settled)
        return self._is_draining

    def _newest(self) -> list[TraceHead]:
        return self._store.stale(MAX_PENDING, newest_first=True)

    def _left_behind(self, findings: bool) -> list[TraceHead]:
        stale = self._store.stale(MAX_PENDING, unanalyzed=findings)
        due = self._resting.due(stale)
        if due and are_few(due) and not self._backlog.is_bulk():
            with self._writer.turn(_READER_PATIENCE_S) as has_turn:
                if has_turn:
                    self._writer.index(due)
                    done = set(due)
                    return [head for head in stale if head not in done]
        return stale
