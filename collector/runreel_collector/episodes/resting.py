"""Which traces are left alone for now, since they would only have to be indexed again."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from runreel_collector.episodes.entries import LONG_EPISODE_SPANS
from runreel_collector.store.base import IndexEntry, TraceHead

_SETTLE_NS = 2 * 10**9
# For each span of a long run that goes on, which holds its analyses to a tenth of a core.
_REST_NS = 5 * 10**6
# For each span too. Not every end is heard of, as when the root's parent is in another system.
_QUIET_NS = 10**6


class Resting:
    def __init__(self, clock_ns: Callable[[], int]) -> None:
        self._clock_ns = clock_ns
        self._until_ns: dict[str, int] = {}

    def written(self, entries: Iterable[IndexEntry]) -> None:
        for entry in entries:
            spans = entry.head.span_count
            if entry.analysis and entry.summary.outcome is None and spans >= LONG_EPISODE_SPANS:
                self._until_ns[entry.head.trace_id] = self._clock_ns() + spans * _REST_NS

    def wake(self, trace_ids: Iterable[str]) -> None:
        for trace_id in trace_ids:
            self._until_ns.pop(trace_id, None)

    def due(self, heads: Sequence[TraceHead]) -> list[TraceHead]:
        """Those that are worth indexing while somebody looks."""
        now_ns = self._now_ns()
        return [
            head
            for head in heads
            if head.trace_id not in self._until_ns
            or now_ns - head.received_ns >= head.span_count * _QUIET_NS
        ]

    def settled(self, heads: Sequence[TraceHead]) -> list[TraceHead]:
        """Those that are worth it while nobody does."""
        now_ns = self._now_ns()
        return [
            head
            for head in heads
            if head.trace_id not in self._until_ns and abs(now_ns - head.received_ns) >= _SETTLE_NS
        ]

    def _now_ns(self) -> int:
        now_ns = self._clock_ns()
        self.wake([id for id, until_ns in list(self._until_ns.items()) if until_ns < now_ns])
        return now_ns
