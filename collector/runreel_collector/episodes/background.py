"""The indexer's thread: what ingest or a reader asks for, and other findings when it is idle."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import Protocol

from runreel_collector.backlog import Backlog
from runreel_collector.store.base import StoreError

logger = logging.getLogger(__name__)

_POLL_S = 1.0
# While ingest is busy, findings get half of the CPU time that it left, and never less than this.
_LEAST_SHARE_S = 0.02


class Work(Protocol):
    def refresh_some(self, should_stop: Callable[[], bool], *, few: bool) -> bool: ...

    def keep_up(self, ended: Collection[str]) -> None: ...

    def catch_up(self, wanted: Collection[str]) -> None: ...

    def wake(self, ended: Iterable[str]) -> None: ...


@contextmanager
def in_background(
    work: Work, backlog: Backlog, ingest_is_busy: Callable[[], bool]
) -> Iterator[None]:
    worker = _Worker(work, backlog, ingest_is_busy)
    thread = threading.Thread(target=worker.run, name="indexer", daemon=True)
    try:
        with backlog.served():
            thread.start()
            try:
                yield
            finally:
                worker.is_stopping = True
    finally:
        thread.join()


class _Worker:
    def __init__(self, work: Work, backlog: Backlog, ingest_is_busy: Callable[[], bool]) -> None:
        self.is_stopping = False
        self._work, self._backlog, self._ingest_is_busy = work, backlog, ingest_is_busy
        self._rested_from = time.monotonic(), time.process_time()

    def run(self) -> None:
        failing = False
        while not self.is_stopping:
            try:
                self._take_turn()
                failing = False
            except Exception as error:
                if not failing:
                    is_bug = not isinstance(error, StoreError)
                    logger.error("Indexing will be tried again. %s", error, exc_info=is_bug)
                failing = True

    def _take_turn(self) -> None:
        with self._backlog.taken(_POLL_S) as turn:
            self._work.wake(turn.ended)
            if turn.wanted is not None:
                self._work.catch_up(turn.wanted)
            elif turn.is_awaited:
                self._work.keep_up(turn.ended)
        if not self.is_stopping and time.monotonic() - self._rested_from[0] >= _POLL_S:
            self._analyze()

    def _analyze(self) -> None:
        now_s, (since_s, since_cpu_s) = time.monotonic(), self._rested_from
        load = (time.process_time() - since_cpu_s) / max(now_s - since_s, 0.001)
        until_s = now_s + max((1 - load) * _POLL_S / 2, _LEAST_SHARE_S)

        def should_stop() -> bool:
            is_spent = self._ingest_is_busy() and time.monotonic() > until_s
            return self.is_stopping or is_spent or self._backlog.is_asked()

        try:
            while self._work.refresh_some(should_stop, few=self._ingest_is_busy()):
                if should_stop():
                    break
                time.sleep(0.001)  # lets a waiting query take the lock
        finally:
            # A reader's turn only interrupts this one.
            if self._ingest_is_busy() or not self._backlog.is_asked():
                self._rested_from = time.monotonic(), time.process_time()
