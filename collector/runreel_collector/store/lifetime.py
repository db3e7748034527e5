"""How whole traces are pinned, deleted and moved. What to delete or copy is decided above this.

Deletion asks three things of the rest of a store:
- A trace that is sent again after its deletion never has a revision that it had before.
- An index entry, seal, note, verdict, pin, alert or alert memory that is written for a trace
  that is no longer stored is dropped.
- `ChangeStore.since` names the traces that were deleted, pinned, unpinned or put.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol, runtime_checkable

from msgspec import Struct

from runreel_collector.store.base import StoreError, TraceHead
from runreel_collector.store.notes import Note, Verdict
from runreel_collector.store.packing import PackedTrace
from runreel_collector.store.seals import StoredSeal

# The year 2000. An earlier time comes from a clock that was never set.
EARLIEST_TIME_NS = 946_684_800 * 10**9


class NoRoomError(StoreError):
    """The disk cannot hold a copy of what the store holds now, but might a smaller one."""


class Holding(Struct, frozen=True, gc=False):
    """A stored trace, even one that has only log records."""

    trace_id: str
    revision: int
    received_ns: int
    span_count: int
    # The greatest `time_ns` of its rows if that is from EARLIEST_TIME_NS to `received_ns`,
    # and otherwise `received_ns`.
    dated_ns: int
    is_pinned: bool
    # The bytes of its records and pieces before compression, or 0 if that was not asked for.
    weight: int = 0
    # Of the pieces that it shares, those that count in another trace's weight instead.
    shared_weight: int = 0


class Reason(StrEnum):
    EPISODE = "episode"
    SESSION = "session"
    USER = "user"
    MAX_AGE = "max_age"
    MAX_SIZE = "max_size"

    @property
    def is_retention(self) -> bool:
        return self in (Reason.MAX_AGE, Reason.MAX_SIZE)


@dataclass(frozen=True)
class Deletion:
    """A line of the log of deletions. It holds no id and nothing that was recorded."""

    deleted_ns: int
    reason: Reason
    episode_count: int
    span_count: int
    # The least and the greatest `dated_ns`.
    first_ns: int
    last_ns: int

    @classmethod
    def of(cls, gone: Sequence[Holding], reason: Reason, now_ns: int) -> Deletion:
        dates = [one.dated_ns for one in gone]
        spans = [one.span_count for one in gone if one.span_count]
        return cls(now_ns, reason, len(spans), sum(spans), min(dates), max(dates))


@dataclass(frozen=True)
class RaisedAlert:
    rule: str
    # `waiting`, `delivered` or `abandoned`.
    state: str
    body: str | None
    raised_ns: int
    due_ns: int
    attempts: int


@dataclass(frozen=True)
class Remembered:
    rule: str
    agent: str
    item: str


@dataclass(frozen=True)
class Bundle:
    """All that is kept of a trace but its index entry. Rows are in order of arrival."""

    head: TraceHead
    records: PackedTrace
    notes: Sequence[Note] = ()
    verdict: Verdict | None = None
    is_pinned: bool = False
    seals: Sequence[StoredSeal] = ()
    alerts: Sequence[RaisedAlert] = ()
    memory: Sequence[Remembered] = ()


@runtime_checkable
class WastesRoom(Protocol):
    """A `LifetimeStore` whose store may take far more disk than it needs."""

    def live_bytes(self) -> int:
        """About what the store would take after `reclaim`."""


class LifetimeStore(Protocol):
    """Writes are durable on return."""

    def holdings(
        self,
        trace_ids: Sequence[str] | None = None,
        *,
        before_ns: int | None = None,
        weigh: bool = False,
    ) -> list[Holding]:
        """Those traces or all, if dated before that time, by `dated_ns` and then id."""

    def set_pinned(self, trace_id: str, pinned: bool, now_ns: int) -> None:
        """Leaves the trace's revision as it is."""

    def pinned(self, trace_ids: Sequence[str]) -> set[str]: ...

    def delete(self, doomed: Sequence[Holding], reason: Reason, now_ns: int) -> list[Holding]:
        """Removes every row of those traces, logs `Deletion.of` them, and gives those that went.

        Retention spares a trace that is now pinned or has another revision.
        """

    def deletions(self) -> list[Deletion]:
        """Oldest first."""

    def is_erased(self) -> bool:
        """False while anything that was deleted may still be on disk."""

    def reclaim(self) -> None:
        """Takes all that was deleted off the disk, and gives the room back. It may take long."""

    def bundles(self, trace_ids: Sequence[str]) -> list[Bundle]:
        """Of those traces that exist."""

    def put(self, bundles: Sequence[Bundle], deletions: Sequence[Deletion] = ()) -> None:
        """Adds the records as `Store.write` does, and all else without looking for repeats.

        A trace that gains a record takes its bundle's `received_ns`, unless its own is later.
        A seal of the bundle's revision takes the trace's revision here, and any other takes 0.
        The trace is never due a seal for want of those in its bundle.
        """
