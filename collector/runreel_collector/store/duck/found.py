"""The traces last looked up by id. A page asks for its episode in ten queries, each a scan."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from runreel_collector.store.base import TraceHead

_MAX_TRACES = 256


class Found:
    """Only a cache. `era` changes whenever anything but ingest may have changed the facts."""

    def __init__(self, era: Callable[[], int]) -> None:
        self._era = era
        self._lock = threading.Lock()
        self._heads: dict[str, tuple[int, TraceHead]] = {}
        # Odd during a write.
        self._write_edges = 0

    def find(self, prefix: str, look: Callable[[], list[TraceHead]]) -> list[TraceHead]:
        with self._lock:
            era, edges = self._era(), self._write_edges
            if (known := self._heads.get(prefix)) and known[0] == era:
                return [known[1]]
        heads = look()
        with self._lock:
            is_undisturbed = edges == self._write_edges and edges % 2 == 0
            if is_undisturbed and heads and heads[0].trace_id == prefix:
                if len(self._heads) >= _MAX_TRACES:
                    self._heads.clear()
                self._heads[prefix] = era, heads[0]
        return heads

    @contextmanager
    def writing(self, trace_ids: Iterable[str]) -> Iterator[None]:
        """For one writer at a time."""
        with self._lock:
            self._write_edges += 1
            for trace_id in trace_ids:
                self._heads.pop(trace_id, None)
        try:
            yield
        finally:
            with self._lock:
                self._write_edges += 1
