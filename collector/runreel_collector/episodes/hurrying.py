"""For readers that do not wait for the index: a little is done at once, and the rest for later."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from runreel_collector.backlog import Backlog
from runreel_collector.episodes.entries import LONG_EPISODE_SPANS
from runreel_collector.episodes.resting import Resting
from runreel_collector.store.base import IndexPage, IndexQuery, Store, TraceHead
from runreel_collector.store.batches import are_few, batches

MAX_PENDING = 1000
_READER_PATIENCE_S = 0.05
_BACKGROUND_PATIENCE_S = 0.25


class Index(Protocol):
    def __call__(self, heads: Sequence[TraceHead], *, analyzed: bool) -> None: ...


class Hurrying:
    """`turn` says whether it got the right to call `index` within so many seconds."""

    def __init__(
        self,
        store: Store,
        backlog: Backlog,
        resting: Resting,
        turn: Callable[[float], AbstractContextManager[bool]],
        index: Index,
    ) -> None:
        self._store, self._backlog, self._resting = store, backlog, resting
        self._turn, self._index = turn, index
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
            wanted += [head.trace_id for head in next(batches(due), []) if by_findings]
            self._backlog.ask(wanted)
        return page, len(behind)

    def catch_up(self, wanted: Collection[str]) -> None:
        """The background's turn: the newest batch of summaries, and a batch of those findings."""
        with self._turn(_BACKGROUND_PATIENCE_S) as has_turn:
            if not has_turn:
                return
            stale = self._resting.due(self._store.stale())[::-1]
            others = [head for head in stale if head.trace_id not in wanted]
            batch = next(batches(others), [])
            self._is_draining = len(batch) < len(others)
            has_time = not (self._is_draining or self._backlog.is_bulk())
            # Only an analysis starts a long run's rest.
            has_long = any(head.span_count >= LONG_EPISODE_SPANS for head in batch)
            self._index(batch, analyzed=has_time or has_long)
            if wanted:
                heads = [h for h in self._store.stale(unanalyzed=True) if h.trace_id in wanted]
                self._index(next(batches(self._resting.due(heads)[::-1]), []), analyzed=True)

    def drain(self, max_spans: int) -> bool:
        """In a turn: a batch of the summaries that `catch_up` left. False if there were none."""
        if self._is_draining:
            # Runs that are still growing would always be the newest, and it would never end.
            settled = self._resting.settled(self._store.stale())[::-1]
            self._index(next(batches(settled, max_spans), []), analyzed=False)
            self._is_draining = bool(settled)
        return self._is_draining

    def _left_behind(self, findings: bool) -> list[TraceHead]:
        stale = self._store.stale(MAX_PENDING, unanalyzed=findings)
        due = self._resting.due(stale)
        if due and are_few(due) and not self._backlog.is_bulk():
            with self._turn(_READER_PATIENCE_S) as has_turn:
                if has_turn:
                    self._index(due, analyzed=True)
                    done = set(due)
                    return [head for head in stale if head not in done]
        return stale
