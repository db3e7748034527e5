"""The revision up to which some work is known to be done, so that nobody looks there again."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


class Frontier:
    """Only a cache. `era` changes whenever anything but ingest may have changed the facts."""

    def __init__(self, era: Callable[[], int]) -> None:
        self._era_now = era
        self._era = era()
        self._lock = threading.Lock()
        self._revision = self._retreats = 0

    def beyond(self, look: Callable[[int], tuple[T, int]]) -> T:
        """`look` is given the frontier. It gives its answer, and the frontier that it found."""
        with self._lock:
            if self._era != (era := self._era_now()):
                self._era, self._revision = era, 0
            revision, retreats = self._revision, self._retreats
        answer, revision = look(revision)
        with self._lock:
            if (era, retreats) == (self._era, self._retreats):
                self._revision = max(self._revision, revision)
        return answer

    def retreat(self, revision: int) -> None:
        """After a write that may have undone the work for that revision."""
        with self._lock:
            self._revision = min(self._revision, max(revision - 1, 0))
            self._retreats += 1
