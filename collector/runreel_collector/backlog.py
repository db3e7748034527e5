"""What ingest and readers ask of the indexer's thread. Bulk ingest keeps step with the index."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

# An index that is slow or stuck only slows ingest.
_MAX_WAIT_S = 0.5
_BULK_S = 1.0


@dataclass(frozen=True)
class Turn:
    ended: set[str]
    # Ingest waits until the turn is over.
    is_awaited: bool
    # The traces whose findings a reader wants. None if no reader has found the index behind.
    wanted: set[str] | None


class Backlog:
    """While there is no such thread, it does nothing."""

    def __init__(self) -> None:
        self.is_served = False
        self._state = threading.Condition()
        self._ended: set[str] = set()
        self._wanted: set[str] | None = None
        self._has_news = self._is_awaited = self._is_worked_on = False
        self._gave_way_s = -math.inf

    def committed(self, ended_trace_ids: Iterable[str]) -> None:
        with self._state:
            if self.is_served:
                self._ended.update(ended_trace_ids)
                self._has_news = True

    def give_way(self) -> None:
        """Before a large request: has the indexer take the traces that have ended."""
        with self._state:
            self._gave_way_s = time.monotonic()
            self._is_awaited = self._has_news
            self._state.notify_all()
            self._state.wait_for(lambda: not (self._is_awaited or self._is_worked_on), _MAX_WAIT_S)

    def is_bulk(self) -> bool:
        return time.monotonic() - self._gave_way_s < _BULK_S

    def ask(self, trace_ids: Iterable[str]) -> None:
        """For a reader that did not wait: has the index brought up to date, with those findings."""
        with self._state:
            if self.is_served:
                self._wanted = {*(self._wanted or ()), *trace_ids}
                self._state.notify_all()

    def is_asked(self) -> bool:
        return self._wanted is not None

    @contextmanager
    def served(self) -> Iterator[None]:
        self.is_served = True
        try:
            yield
        finally:
            with self._state:
                self.is_served = self._has_news = self._is_awaited = False
                self._state.notify_all()

    @contextmanager
    def taken(self, wait_s: float) -> Iterator[Turn]:
        with self._state:
            self._state.wait_for(
                lambda: self._is_awaited or self.is_asked() or not self.is_served, wait_s
            )
            turn = Turn(self._ended, self._is_awaited, self._wanted)
            self._ended, self._wanted = set(), None
            self._is_worked_on = turn.is_awaited or turn.wanted is not None
            self._has_news = self._is_awaited = False
        try:
            yield turn
        finally:
            with self._state:
                self._is_worked_on = False
                self._state.notify_all()
