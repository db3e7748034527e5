"""Episodes that were indexed without findings, kept so that those need no second assembly."""

from __future__ import annotations

import threading
from collections import OrderedDict
from collections.abc import Iterable

from runreel_collector.store.base import IndexEntry, StoredTrace, TraceHead
from runreel_core.episode import Episode

_MAX_BYTES = 64 * 2**20
# A load of twice that must mostly be read again anyway, so only a page of the list is kept.
_OVERRUN_BYTES = _MAX_BYTES // 4
_BYTES_A_RECORD = 4000


class Unanalyzed:
    """The newest are kept, since they are the ones that a list shows."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._kept: OrderedDict[str, tuple[StoredTrace, IndexEntry, Episode, int]] = OrderedDict()
        self._size_bytes = self._dropped_bytes = 0

    def keep(self, trace: StoredTrace, entry: IndexEntry, episode: Episode) -> None:
        self.forget([trace.head.trace_id])
        values = (value for span in trace.spans for value in span.attributes.values())
        size_bytes = sum([len(value) for value in values if type(value) is str])
        size_bytes += len(entry.text.lines) + _BYTES_A_RECORD * (len(trace.spans) + len(trace.logs))
        with self._lock:
            if not self._kept:
                self._dropped_bytes = 0
            self._kept[trace.head.trace_id] = trace, entry, episode, size_bytes
            self._size_bytes += size_bytes
            room_bytes = _OVERRUN_BYTES if self._dropped_bytes > _MAX_BYTES else _MAX_BYTES
            while self._size_bytes > room_bytes:
                dropped_bytes = self._kept.popitem(last=False)[1][-1]
                self._size_bytes -= dropped_bytes
                self._dropped_bytes += dropped_bytes

    def take(self, head: TraceHead) -> tuple[StoredTrace, IndexEntry, Episode] | None:
        with self._lock:
            if (found := self._kept.pop(head.trace_id, None)) is None:
                return None
            self._size_bytes -= found[-1]
        return found[:-1] if found[0].head == head else None

    def forget(self, trace_ids: Iterable[str]) -> None:
        with self._lock:
            for trace_id in trace_ids:
                if found := self._kept.pop(trace_id, None):
                    self._size_bytes -= found[-1]
