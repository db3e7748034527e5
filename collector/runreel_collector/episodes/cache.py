"""The episodes last opened, and their analyses. Losing them costs only time."""

from __future__ import annotations

import threading
from collections import OrderedDict
from collections.abc import Iterable
from dataclasses import dataclass, field

from runreel_collector.episodes.entries import LONG_EPISODE_SPANS
from runreel_collector.episodes.reading import read_episode
from runreel_collector.store.base import Store, StoredTrace, TraceHead
from runreel_core.analysis.analyzer import Analyzer
from runreel_core.analysis.findings import Analysis
from runreel_core.episode import Episode
from runreel_core.pricing import PriceList

_CACHED_EPISODES = 8
# Beyond the one last opened, which is always kept.
_CACHED_SPANS = 20_000


@dataclass
class Kept:
    head: TraceHead
    episode: Episode
    analysis: Analysis | None = None
    analyzing: threading.Lock = field(default_factory=threading.Lock)


class EpisodeCache:
    def __init__(self, store: Store, prices: PriceList, analyzer: Analyzer) -> None:
        self._store = store
        self._prices = prices
        self._analyzer = analyzer
        self._kept: OrderedDict[str, Kept] = OrderedDict()
        self._lock = threading.Lock()
        # A page asks for one episode several times at once. One assembles it; the rest wait.
        self._assembly_locks = [threading.Lock() for _ in range(16)]

    def open(self, head: TraceHead, *, keep: bool) -> Kept | None:
        with self._assembly_locks[hash(head.trace_id) % len(self._assembly_locks)]:
            if (kept := self._current(head, replacing=keep)) is None:
                traces = self._store.read([head.trace_id])
                if not traces:
                    return None
                kept = Kept(traces[0].head, read_episode(traces[0], self._prices))
            if keep:
                self._remember(kept)
            return kept

    def read_for_index(self, trace: StoredTrace) -> Episode:
        """A long episode is kept, so that a click on its new row need not assemble it again."""
        is_long = trace.head.span_count >= LONG_EPISODE_SPANS
        if (kept := self._current(trace.head, replacing=is_long)) is None:
            kept = Kept(trace.head, read_episode(trace, self._prices))
            if is_long:
                self._remember(kept)
        return kept.episode

    def analysis(self, episode: Episode) -> Analysis:
        kept = self._find(episode.summary.trace_id)
        if kept is None or kept.episode is not episode:
            return self._analyzer.analyze(episode)
        with kept.analyzing:
            kept.analysis = kept.analysis or self._analyzer.analyze(episode)
            return kept.analysis

    def forget(self, trace_ids: Iterable[str]) -> None:
        with self._lock:
            for trace_id in trace_ids:
                self._kept.pop(trace_id, None)

    def _current(self, head: TraceHead, *, replacing: bool) -> Kept | None:
        """One that is to be replaced goes first, so that a long run is not in memory twice."""
        kept = self._find(head.trace_id)
        if kept and kept.head == head:
            return kept
        if replacing:
            self.forget([head.trace_id])
        return None

    def _find(self, trace_id: str) -> Kept | None:
        with self._lock:
            return self._kept.get(trace_id)

    def _remember(self, kept: Kept) -> None:
        with self._lock:
            self._kept.pop(kept.head.trace_id, None)
            while len(self._kept) >= _CACHED_EPISODES or (
                sum(one.head.span_count for one in self._kept.values()) > _CACHED_SPANS
            ):
                self._kept.popitem(last=False)
            self._kept[kept.head.trace_id] = kept
