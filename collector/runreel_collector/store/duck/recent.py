"""What the writer remembers of its last traces, so as not to ask DuckDB. It is only a cache."""

from __future__ import annotations

import threading
from collections import OrderedDict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from runreel_collector.store.base import TraceHead
from runreel_collector.store.duck.loans import Shelf
from runreel_collector.store.packing import PackedTrace

_MAX_BYTES = 24 * 2**20
# Beyond this only a trace's keys are kept, so that one trace cannot push out the rest.
_MAX_RECORD_BYTES = _MAX_BYTES // 16
_BYTES_A_KEY = 120
_BYTES_A_TRACE = 2000


@dataclass(slots=True)
class Written:
    head: TraceHead
    first_revision: int
    span_keys: set[bytes] = field(default_factory=set)
    log_keys: set[bytes] = field(default_factory=set)
    piece_keys: set[bytes] = field(default_factory=set)
    # What each commit added, if this process saw them all.
    parts: list[PackedTrace] | None = None
    record_bytes: int = 0

    def add(self, part: PackedTrace) -> None:
        if self.parts is None:
            return
        self.parts.append(part)
        self.record_bytes += sum(map(len, part.pieces.values()))
        self.record_bytes += sum([len(row.record) for row in (*part.spans, *part.logs)])
        if self.record_bytes > _MAX_RECORD_BYTES:
            self.parts, self.record_bytes = None, 0

    @property
    def size_bytes(self) -> int:
        keys = len(self.span_keys) + len(self.log_keys) + len(self.piece_keys)
        return _BYTES_A_TRACE + self.record_bytes + keys * _BYTES_A_KEY


@dataclass
class Memory:
    """What one write starts from. An empty one is always right."""

    traces: dict[str, Written] = field(default_factory=dict)
    last_revision: int | None = None
    shelf: Shelf = field(default_factory=Shelf)
    era: int = 0


class Recent:
    """The one writer takes out what it changes, and gives it back once that is committed.

    So a reader sees only what is committed, and a failed write leaves nothing wrong behind.
    `era` changes whenever anything but that writer may have changed the facts.
    """

    def __init__(self, era: Callable[[], int]) -> None:
        self._era_now = era
        self._era = era()
        self._lock = threading.Lock()
        self._traces: OrderedDict[str, Written] = OrderedDict()
        self._size_bytes = 0
        self._last_revision: int | None = None
        self._shelf = Shelf()

    def take(self, trace_ids: Iterable[str]) -> Memory:
        with self._lock:
            self._expire()
            taken = {id: one for id in trace_ids if (one := self._traces.pop(id, None))}
            self._size_bytes -= sum(one.size_bytes for one in taken.values())
            memory = Memory(taken, self._last_revision, self._shelf, self._era)
            self._last_revision, self._shelf = None, Shelf()
            return memory

    def give(self, memory: Memory) -> None:
        with self._lock:
            self._expire()
            if memory.era != self._era:
                return
            self._last_revision, self._shelf = memory.last_revision, memory.shelf
            for one in memory.traces.values():
                self._traces[one.head.trace_id] = one
                self._size_bytes += one.size_bytes
            while self._size_bytes > _MAX_BYTES and len(self._traces) > 1:
                self._size_bytes -= self._traces.popitem(last=False)[1].size_bytes

    def whole(self, trace_ids: Iterable[str]) -> list[tuple[TraceHead, list[PackedTrace]]]:
        with self._lock:
            self._expire()
            found = (self._traces.get(id) for id in trace_ids)
            return [(one.head, list(one.parts)) for one in found if one and one.parts]

    def _expire(self) -> None:
        if self._era != (era := self._era_now()):
            self._era, self._size_bytes = era, 0
            self._last_revision, self._shelf = None, Shelf()
            self._traces.clear()
