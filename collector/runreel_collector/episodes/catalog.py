"""The one way in for readers. Synchronous, and safe to call from any thread."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, tzinfo

from runreel_collector.backlog import Backlog
from runreel_collector.episodes.asking import needs_findings, search_of, written
from runreel_collector.episodes.cache import EpisodeCache
from runreel_collector.episodes.cursors import read_cursor, write_cursor
from runreel_collector.episodes.entries import LONG_EPISODE_SPANS
from runreel_collector.episodes.indexer import Indexer
from runreel_collector.episodes.stats import COUNTED_FIELDS, Scope, Stats, bucketing_of, stats_of
from runreel_collector.query import EpisodeQuery, EpisodeStatus, QueryError, SortKey
from runreel_collector.store.base import (
    IndexHit,
    IndexPage,
    IndexQuery,
    Outline,
    Selection,
    Store,
    StoredTrace,
    TraceHead,
)
from runreel_core.analysis.analyzer import Analyzer
from runreel_core.analysis.findings import Analysis
from runreel_core.episode import Episode
from runreel_core.pricing import PriceList
from runreel_core.search.completion import Completion, complete
from runreel_core.search.fields import SEVERITIES
from runreel_core.search.find import Match
from runreel_core.search.labels import UNNAMED_MODEL
from runreel_core.search.terms import Named, Search, Words
from runreel_core.search.text import match_in
from runreel_core.summary import EpisodeSummary, StepOutline
from runreel_core.unicode import encodable

DEFAULT_IDLE_S = 300.0
_COMPLETED_VALUES = 20
# Within `Episodes`, `list` is a method.
_Names = list[str]
_Traces = list[StoredTrace]
_Completions = list[Completion]


@dataclass(frozen=True)
class ListedEpisode:
    summary: EpisodeSummary
    status: EpisodeStatus
    last_step: StepOutline | None
    # None where the detectors have yet to run. `Episodes.analyses` runs them.
    analysis: Analysis | None
    match: Match | None


@dataclass(frozen=True)
class EpisodePage:
    entries: Sequence[ListedEpisode]
    # Only where the query was not `counted` may it be None.
    total_count: int | None
    has_next_page: bool
    end_cursor: str | None
    hints: Sequence[str]
    # Of a query that does not wait: the episodes that it may have missed or seen too early.
    pending_count: int = 0


@dataclass(frozen=True)
class OpenedEpisode:
    episode: Episode
    status: EpisodeStatus


@dataclass(frozen=True)
class OutlinedEpisode:
    head: TraceHead
    outline: Outline
    status: EpisodeStatus
    analysis: Analysis | None


class Episodes:
    """Whatever was acknowledged before a call is visible to it, unless it asks not to wait."""

    def __init__(
        self,
        store: Store,
        prices: PriceList,
        idle_s: float = DEFAULT_IDLE_S,
        clock_ns: Callable[[], int] = time.time_ns,
        analyzer: Analyzer | None = None,
        backlog: Backlog | None = None,
        writes_hang: Callable[[], bool] = lambda: False,
    ) -> None:
        self.analyzer = analyzer or Analyzer(prices)
        self.prices = prices
        self._store = store
        self._idle_ns = int(idle_s * 1e9)
        self._clock_ns = clock_ns
        self._cache = EpisodeCache(store, prices, self.analyzer)
        self.indexer = Indexer(
            store,
            clock_ns,
            self._cache.read_for_index,
            self._cache.analysis,
            prices_fingerprint=prices.fingerprint,
            analyzer_fingerprint=self.analyzer.fingerprint,
            backlog=backlog or Backlog(),
            writes_hang=writes_hang,
        )

    def list(self, query: EpisodeQuery) -> EpisodePage:
        if query.first < 0:
            raise QueryError("The page size cannot be negative.")
        search = search_of(query, self.analyzer.detector_names)
        words = (t.text for t in search.terms if isinstance(t, Words) and not t.negated)
        asked = IndexQuery(
            selection=self._selection(query, search),
            limit=query.first + 1,
            sort=query.sort,
            descending=query.descending,
            after=read_cursor(query),
            # The longest word is likely to be the one that tells.
            quoting=max(words, key=len, default=None),
            counted=query.counted,
        )
        by_findings = needs_findings(search) or query.sort is SortKey.SEVERITY
        if query.waits:
            page, pending_count = self._search(asked, by_findings), 0
        else:
            page, pending_count = self._hurried(asked, by_findings)
        hits = page.hits[: query.first]
        return EpisodePage(
            entries=[_listed(hit, asked) for hit in hits],
            total_count=page.total_count,
            has_next_page=len(page.hits) > len(hits),
            end_cursor=write_cursor(query, hits[-1].position) if hits else None,
            hints=search.hints,
            pending_count=pending_count,
        )

    def count(self, query: EpisodeQuery) -> int:
        return self.list(replace(query, first=0, after=None, counted=True)).total_count or 0

    def get(self, reference: str, *, keep: bool = True) -> OpenedEpisode | None:
        """By trace id, unique prefix or `latest`, which is the one that started last.

        A background reader passes `keep=False`, so as not to evict what people have open.
        """
        head = self._head(reference)
        return self._opened(head, keep) if head else None

    def glance(self, reference: str) -> OpenedEpisode | OutlinedEpisode | None:
        """As `get`, but a long episode is not assembled where the index has its outline."""
        if (head := self._head(reference)) is None:
            return None
        if head.span_count < LONG_EPISODE_SPANS or not (found := self._store.outline(head)):
            return self._opened(head, keep=True)
        outline, analysis = found
        return OutlinedEpisode(head, outline, self._status(outline.summary, head), analysis)

    def rows(self, outlined: OutlinedEpisode) -> str | None:
        """Its waterfall as JSON. None if the episode has been indexed again since."""
        return self._store.rows(outlined.head)

    def _head(self, reference: str) -> TraceHead | None:
        prefix = reference.strip().lower()
        if prefix == "latest":
            self.indexer.refresh()
            newest = self._store.search(IndexQuery(selection=Selection(idle_before_ns=0), limit=1))
            prefix = newest.hits[0].summary.trace_id if newest.hits else ""
        heads = self._store.find(prefix, 2) if re.fullmatch("[0-9a-f]{1,32}", prefix) else []
        return heads[0] if len(heads) == 1 else None

    def _opened(self, head: TraceHead, keep: bool) -> OpenedEpisode | None:
        if (kept := self._cache.open(head, keep=keep)) is None:
            return None
        return OpenedEpisode(kept.episode, self._status(kept.episode.summary, kept.head))

    def _status(self, summary: EpisodeSummary, head: TraceHead) -> EpisodeStatus:
        return _status(summary, head.received_ns, self._clock_ns() - self._idle_ns)

    def traces(self, trace_ids: Sequence[str]) -> _Traces:
        """The records themselves, of those that are stored."""
        return self._store.read(trace_ids)

    def forget(self, trace_ids: Sequence[str]) -> None:
        """Drops what this process holds of deleted traces."""
        self._cache.forget(trace_ids)
        self.indexer.forget(trace_ids)

    def analysis(self, episode: Episode) -> Analysis:
        """Of an episode that `get` gave. It is computed once for each revision."""
        return self._cache.analysis(episode)

    def analyses(self, trace_ids: Sequence[str]) -> dict[str, Analysis]:
        """Of those listed episodes that are still stored, ahead of any others that wait."""
        selection = Selection(idle_before_ns=0, terms=[Named("id", tuple(trace_ids))])
        with self.indexer.analyzed(set(trace_ids)):
            page = self._store.search(IndexQuery(selection=selection, limit=len(trace_ids)))
        return {hit.summary.trace_id: hit.analysis for hit in page.hits if hit.analysis}

    def stats(self, query: EpisodeQuery, zone: tzinfo = UTC) -> Stats:
        """Of every episode that matches. The query's order and paging play no part."""
        selection = self._selection(query, search_of(query, self.analyzer.detector_names))
        scope = Scope(written(query), query.since_ns, query.until_ns)
        bucketing = bucketing_of(scope, zone, self._clock_ns())
        with self.indexer.analyzed():
            tally = self._store.tally(selection, COUNTED_FIELDS, bucketing)
        return stats_of(tally, scope)

    def check(self, query: EpisodeQuery) -> None:
        """Raises QueryError where `list` would, for a mistake in the search."""
        search_of(query, self.analyzer.detector_names)

    def completions(self, text: str) -> _Completions:
        return complete(encodable(text), self._stored_values)

    def services(self, *, waits: bool = True) -> _Names:
        return self._every("service", waits)

    def models(self, *, waits: bool = True) -> _Names:
        return [name for name in self._every("model", waits) if name != UNNAMED_MODEL]

    def _every(self, field: str, waits: bool) -> _Names:
        hurrying = None if waits else self.indexer.hurrying()
        (hurrying or self.indexer).refresh()
        return sorted(label.value for label in self._store.values(field, "", None))

    def _stored_values(self, field: str, containing: str) -> Sequence[tuple[str, int | None]]:
        if field == "finding":
            known = (*SEVERITIES, "any", *sorted(self.analyzer.detector_names))
            return [(name, None) for name in known if containing.casefold() in name.casefold()]
        if needs_findings(Search((Named(field, ()),))):
            with self.indexer.analyzed():
                labels = self._store.values(field, containing, _COMPLETED_VALUES)
        else:
            self.indexer.refresh()
            labels = self._store.values(field, containing, _COMPLETED_VALUES)
        return [(label.value, label.episodes) for label in labels]

    def _selection(self, query: EpisodeQuery, search: Search) -> Selection:
        return Selection(
            idle_before_ns=self._clock_ns() - self._idle_ns,
            terms=search.terms,
            since_ns=query.since_ns,
            until_ns=query.until_ns,
        )

    def _search(self, query: IndexQuery, by_findings: bool) -> IndexPage:
        if by_findings:
            with self.indexer.analyzed():
                return self._store.search(query)
        self.indexer.refresh(analyze_few=True)
        return self._store.search(query)

    def _hurried(self, query: IndexQuery, by_findings: bool) -> tuple[IndexPage, int]:
        if hurrying := self.indexer.hurrying():
            return hurrying.search(query, by_findings=by_findings)
        page = self._search(query, by_findings)
        # Nothing else would give these rows their findings.
        if bare := {hit.summary.trace_id for hit in page.hits if not hit.analysis}:
            with self.indexer.analyzed(bare):
                page = self._store.search(query)
        return page, 0


def _listed(hit: IndexHit, asked: IndexQuery) -> ListedEpisode:
    return ListedEpisode(
        summary=hit.summary,
        status=_status(hit.summary, hit.received_ns, asked.selection.idle_before_ns),
        last_step=hit.last_step,
        analysis=hit.analysis,
        match=match_in(*hit.quoted, asked.quoting) if hit.quoted and asked.quoting else None,
    )


def _status(summary: EpisodeSummary, received_ns: int, idle_before_ns: int) -> EpisodeStatus:
    if summary.outcome is not None:
        return EpisodeStatus(summary.outcome.value)
    return EpisodeStatus.UNFINISHED if received_ns < idle_before_ns else EpisodeStatus.RUNNING
