"""What every storage engine must do. tests/collector/test_store_contract.py checks it."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from msgspec import Struct

from runreel_collector.query import SortKey
from runreel_collector.store.packing import Delivery
from runreel_collector.store.tallies import Bucketing, LabelCount, Tally
from runreel_core.analysis.findings import Analysis
from runreel_core.search.labels import Label
from runreel_core.search.terms import Term
from runreel_core.search.text import IndexedText
from runreel_core.spans import LogRecord, Span
from runreel_core.summary import EpisodeSummary, StepOutline

if TYPE_CHECKING:
    from runreel_collector.store.alerts import AlertStore
    from runreel_collector.store.changes import ChangeStore
    from runreel_collector.store.lifetime import LifetimeStore
    from runreel_collector.store.notes import NoteStore
    from runreel_collector.store.seals import SealStore


class StoreError(Exception):
    """The store cannot do this now. The message is one line, fit to show to a user."""


class DamagedTraceError(StoreError):
    """One trace's records cannot be decoded. Trying again will not help; other traces are fine."""


@dataclass(frozen=True)
class TraceHead:
    """`revision` changes, and `received_ns` moves on, whenever the trace gains something."""

    trace_id: str
    revision: int
    received_ns: int
    span_count: int


@dataclass(frozen=True)
class StoredTrace:
    head: TraceHead
    spans: Sequence[Span]
    logs: Sequence[LogRecord]


@dataclass(frozen=True)
class CallFigures:
    """One model or embedding call. `model` is the key of its label."""

    model: str
    input_tokens: int | None
    output_tokens: int | None
    cost_usd: float | None
    latency_ms: float | None
    # False where a count or the cost is missing, and the call may have been billed.
    has_usage: bool
    has_cost: bool


class Outline(Struct, frozen=True):
    """What a page needs, with its rows, to show a long episode before that has been assembled."""

    summary: EpisodeSummary
    warnings: tuple[str, ...]
    metadata: dict[str, str]


@dataclass(frozen=True)
class IndexEntry:
    head: TraceHead
    summary: EpisodeSummary
    text: IndexedText
    labels: Sequence[Label] = ()
    calls: Sequence[CallFigures] = ()
    last_step: StepOutline | None = None
    # None until the detectors have run. The labels then lack those of the findings.
    analysis: Analysis | None = None
    # Both or neither. The rows are the waterfall's, as JSON.
    outline: Outline | None = None
    rows: str | None = None


@dataclass(frozen=True)
class Position:
    """A place in a sorted list. Start time and trace id break ties in `value`."""

    value: int | float | str | None
    start_ns: int
    trace_id: str


@dataclass(frozen=True, kw_only=True)
class Selection:
    """The episodes that meet every term. `since_ns` is inclusive and `until_ns` exclusive."""

    # An episode with no outcome is unfinished if it last received something before this.
    idle_before_ns: int
    terms: Sequence[Term] = ()
    since_ns: int | None = None
    until_ns: int | None = None


@dataclass(frozen=True, kw_only=True)
class IndexQuery:
    selection: Selection
    limit: int
    sort: SortKey = SortKey.STARTED_AT
    descending: bool = True
    after: Position | None = None
    # Folded text, whose first line in each hit is wanted.
    quoting: str | None = None
    # Without a count, a store may stop as soon as the page is full.
    counted: bool = True


@dataclass(frozen=True)
class IndexHit:
    summary: EpisodeSummary
    received_ns: int
    position: Position
    last_step: StepOutline | None
    analysis: Analysis | None
    # The line of the entry's text, and the same line of its origins.
    quoted: tuple[str, str] | None


@dataclass(frozen=True)
class IndexPage:
    """`total_count` takes no notice of the query's `after` and `limit`."""

    hits: Sequence[IndexHit]
    # Only where the query was not `counted` may it be None.
    total_count: int | None


class Store(Protocol):
    """Every method may be called from any thread, and raises only StoreError."""

    @property
    def changes(self) -> ChangeStore: ...

    @property
    def notes(self) -> NoteStore: ...

    @property
    def alerts(self) -> AlertStore: ...

    @property
    def seals(self) -> SealStore: ...

    @property
    def lifetime(self) -> LifetimeStore: ...

    def write(self, deliveries: Sequence[Delivery], received_ns: int) -> None:
        """Durable on return, and all or nothing. What is already stored is left as it is."""

    def read(self, trace_ids: Sequence[str]) -> list[StoredTrace]:
        """Those of the traces that exist. Spans and log records are in order of arrival."""

    def find(self, prefix: str, limit: int) -> list[TraceHead]:
        """Traces that have a span and whose id starts with `prefix`."""

    def span_counts(self, trace_ids: Sequence[str]) -> dict[str, int]:
        """Of those of the traces that exist. Ingest asks before each write."""

    def stored_span_ids(self, trace_id: str, span_ids: Sequence[str]) -> set[str]:
        """Those of the ids, in hex, that the trace has."""

    def use_index(self, version: str, analyzer: str) -> None:
        """Comes before any other use of the index, and empties one of another version.

        Another analyzer leaves the entries, but without their analyses.
        """

    def stale(
        self,
        limit: int | None = None,
        *,
        unanalyzed: bool = False,
        among: Collection[str] | None = None,
        newest_first: bool = False,
    ) -> list[TraceHead]:
        """Traces that have a span and no index entry of their revision, oldest change first.

        With `unanalyzed`, also those whose entry has no analysis. `among` are trace ids.
        """

    def write_index(self, entries: Sequence[IndexEntry]) -> None:
        """Replaces those traces' entries. That of a trace deleted since it was read is dropped."""

    def outline(self, head: TraceHead) -> tuple[Outline, Analysis | None] | None:
        """From the entry of that very revision, if it has one."""

    def rows(self, head: TraceHead) -> str | None:
        """Likewise."""

    def search(self, query: IndexQuery) -> IndexPage:
        """Unknown sort values come last in both directions."""

    def values(self, field: str, containing: str, limit: int | None) -> list[LabelCount]:
        """That field's labels whose key holds the text in any case, the most common first."""

    def tally(self, selection: Selection, fields: Sequence[str], bucketing: Bucketing) -> Tally:
        """Counts the labels of those fields, and all else in a `Tally`, in one snapshot."""

    def size_bytes(self) -> int:
        """What the store takes on disk now."""

    def close(self) -> None: ...
