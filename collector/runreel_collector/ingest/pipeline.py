"""The queue, its threads, and what happens when the store fails or stalls."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field

from runreel_collector.backlog import Backlog
from runreel_collector.causes import plain_cause
from runreel_collector.ingest.counts import Counts
from runreel_collector.ingest.grouping import MAX_GROUP_BYTES, Groups
from runreel_collector.ingest.long_traces import TraceLimit
from runreel_collector.ingest.preparing import Body, Prepared, prepare, unpacked_if_small
from runreel_collector.ingest.probing import Probe
from runreel_collector.ingest.requests import (
    DEFAULT_MAX_QUEUE_BYTES,
    DEFAULT_MAX_REQUEST_BYTES,
    DEFAULT_MAX_TRACE_SPANS,
    DEFAULT_STALL_S,
    MIB,
    Reason,
    Receipt,
    Signal,
    Transport,
    UnavailableError,
    reason_for,
)
from runreel_collector.ingest.resent import Resent
from runreel_collector.store.base import Store, StoreError
from runreel_core.otlp import Encoding
from runreel_core.redaction.policy import Policy

logger = logging.getLogger(__name__)

# A waiting request costs memory beyond its body, so tiny ones are bounded too.
_REQUEST_OVERHEAD_BYTES = 4096
# One group is written while the next is made ready.
_MAX_PREPARED_BYTES = 2 * MAX_GROUP_BYTES
_LARGE_BYTES = MIB
# A body this small is decoded by its caller, since a change of threads would cost as much again.
_INLINE_BYTES = 64 * 1024
_INLINE_QUEUE_LENGTH = 256
# The caller may be the event loop, so one that took longer ends that for a while.
_INLINE_CPU_S = 0.01
_INLINE_PAUSE_S = 1.0
_BUSY_AFTER_COMMIT_S = 0.1
_SHUTTING_DOWN = "The server is shutting down."


@dataclass(eq=False, slots=True)
class _Job:
    signal: Signal
    transport: Transport
    size_bytes: int
    body: Body | None
    done: Future[Receipt] = field(default_factory=Future)


class Ingest:
    """Requests that arrive during one commit share the next."""

    def __init__(
        self,
        store: Store,
        max_queue_bytes: int = DEFAULT_MAX_QUEUE_BYTES,
        clock_ns: Callable[[], int] = time.time_ns,
        policy: Policy | None = None,
        *,
        max_request_bytes: int = DEFAULT_MAX_REQUEST_BYTES,
        max_trace_spans: int = DEFAULT_MAX_TRACE_SPANS,
        stall_s: float = DEFAULT_STALL_S,
    ) -> None:
        self.counts, self.backlog = Counts(), Backlog()
        self.max_queue_bytes, self.stall_s = max_queue_bytes, stall_s
        self.queued_bytes = 0
        self.readiness = Probe(self._why_not_ready)
        self._max_request_bytes = max_request_bytes
        self._trace_limit = TraceLimit(store, max_trace_spans)
        self._store, self._clock_ns, self._policy = store, clock_ns, policy or Policy()
        self._resent = Resent()
        self._state = threading.Condition(threading.Lock())
        self._unanswered: set[_Job] = set()
        self._prepared_bytes = 0
        self._closed = False
        self._stall: str | None = None
        self._failure: str | None = None
        self._writing_since_s: float | None = None
        self._last_commit_s = self._inline_from_s = float("-inf")
        # Large requests take turns, which bounds their memory and lets small ones pass.
        self._small = ThreadPoolExecutor(1, thread_name_prefix="decoder")
        self._large = ThreadPoolExecutor(1, thread_name_prefix="decoder")
        self._prepared: Groups[tuple[_Job, Prepared]] = Groups()
        self._writer = threading.Thread(target=self._write_forever, name="writer", daemon=True)
        self._writer.start()
        self._stopped = threading.Event()
        threading.Thread(target=self._watch, name="write watchdog", daemon=True).start()

    def submit(
        self,
        signal: Signal,
        body: bytes,
        encoding: Encoding,
        *,
        coding: str | None = None,
        transport: Transport = Transport.INTERNAL,
    ) -> Future[Receipt]:
        """The future ends after the commit, or with an error that `reason_for` knows."""
        size_bytes = len(body) + _REQUEST_OVERHEAD_BYTES
        whole = Body(signal, body, encoding, coding)
        job = _Job(signal, transport, size_bytes, whole)
        # From here it cannot be cancelled: a sender that hangs up must not disturb the writer.
        job.done.set_running_or_notify_cancel()
        if signal is Signal.METRICS:
            self._answer(job, Receipt())
            return job.done
        small = unpacked_if_small(whole, _INLINE_BYTES) if self._may_decode_inline() else None
        with self._state:
            if (refusal := self._why_not_admit(size_bytes)) is None:
                self.queued_bytes += size_bytes
                self._unanswered.add(job)
                if small is None:
                    is_large = size_bytes * (8 if coding else 1) > _LARGE_BYTES
                    decoder = self._large if is_large else self._small
                    decoder.submit(self._prepare_in_turn, job, is_large)
        if refusal:
            self._answer(job, refusal)
        elif small:
            job.body, cpu_s = None, time.thread_time()
            self._prepare(job, small)
            if time.thread_time() - cpu_s > _INLINE_CPU_S:
                self._inline_from_s = time.monotonic() + _INLINE_PAUSE_S
        return job.done

    @property
    def queued_requests(self) -> int:
        return len(self._unanswered)

    def is_busy(self) -> bool:
        just_wrote = time.monotonic() - self._last_commit_s < _BUSY_AFTER_COMMIT_S
        return just_wrote or self.queued_bytes > 0

    def is_stalled(self) -> bool:
        return self._stall is not None

    def why_not_ready(self) -> str | None:
        try:
            return self.readiness.ask().result(self.stall_s)
        except TimeoutError:
            return "The store does not answer."

    def close(self) -> None:
        """Commits everything that was accepted, unless the store stalls."""
        with self._state:
            self._closed = True
            while self._unanswered:
                self._state.wait(0.01)
        self._small.shutdown()
        self._large.shutdown()
        self._prepared.close()
        while self._writer.is_alive() and not self._stall:
            self._writer.join(0.1)
        self._stopped.set()

    def _may_decode_inline(self) -> bool:
        return (
            len(self._unanswered) < _INLINE_QUEUE_LENGTH
            and self._prepared_bytes < _MAX_PREPARED_BYTES
            and time.monotonic() > self._inline_from_s
        )

    def _why_not_admit(self, size_bytes: int) -> UnavailableError | None:
        if self._closed:
            return UnavailableError(_SHUTTING_DOWN, Reason.SHUTTING_DOWN)
        if self._stall:
            return UnavailableError(self._stall, Reason.STORE_STALLED)
        # An empty queue takes any request, or a large one would be refused for ever.
        if self.queued_bytes and self.queued_bytes + size_bytes > self.max_queue_bytes:
            return UnavailableError("The server's write queue is full.", Reason.QUEUE_FULL)
        return None

    def _why_not_ready(self) -> str | None:
        """A failed write does not count: only another write could show that it has passed."""
        if problem := _SHUTTING_DOWN if self._closed else self._stall:
            return problem
        try:
            self._store.read([])
        except Exception as error:
            return _store_failure(error)
        return None

    def _prepare_in_turn(self, job: _Job, is_large: bool) -> None:
        if is_large and not self._closed:
            self.backlog.give_way()
        with self._state:
            self._state.wait_for(
                lambda: self._prepared_bytes < _MAX_PREPARED_BYTES or job.body is None
            )
            body, job.body = job.body, None
        if body:
            self._prepare(job, body)

    def _prepare(self, job: _Job, body: Body) -> None:
        try:
            prepared = prepare(body, self._policy, self._max_request_bytes, self._resent)
        except Exception as error:
            if reason_for(error) is not Reason.INTERNAL_ERROR:
                # Its frames would tie the body into a cycle with the future.
                error.__traceback__ = error.__context__ = None
            self._finish(job, error)
            return
        if not prepared.delivery:
            self._finish(job, prepared.receipt)
            return
        with self._state:
            self._prepared_bytes += prepared.size_bytes
        self._prepared.put((job, prepared), prepared.size_bytes)

    def _write_forever(self) -> None:
        sender_count, commit_s = 1, 0.0
        while group := dict(self._prepared.take(sender_count, commit_s)):
            started_s = time.monotonic()
            outcomes = self._commit(list(group.values()))
            commit_s = time.monotonic() - started_s
            # Those that are answered now will mostly send again, and so can all share a commit.
            sender_count = len(self._unanswered)
            for job, outcome in zip(group, outcomes, strict=True):
                self._finish(job, outcome)
            del group  # or an idle server would hold on to its last requests

    def _commit(self, group: Sequence[Prepared]) -> list[Receipt | Exception]:
        started_s = self._writing_since_s = time.monotonic()
        failure, written = None, group
        try:
            written = self._trace_limit.applied(group)
            self._store.write([request.delivery for request in written], self._clock_ns())
            self.backlog.committed(id for request in written for id in request.ended)
        except Exception as error:
            failure = _store_failure(error)
            if failure != self._failure:
                is_bug = not isinstance(error, StoreError)
                logger.error("Asking senders to retry. %s", failure, exc_info=is_bug)
        if not failure and (self._failure or self._stall):
            logger.info("The store takes writes again.")
        self._last_commit_s = time.monotonic()
        self.counts.committed(self._last_commit_s - started_s, failed=failure is not None)
        with self._state:
            self._failure, self._stall, self._writing_since_s = failure, None, None
            self._prepared_bytes -= sum(request.size_bytes for request in written)
            self._state.notify_all()
        return [UnavailableError(failure) if failure else one.receipt for one in written]

    def _watch(self) -> None:
        """A write cannot be stopped, but nobody need wait for it. It may still be committed."""
        while not self._stopped.wait(min(self.stall_s / 4, 1)):
            self._resent.expire()
            with self._state:
                since_s = self._writing_since_s
                if self._stall or since_s is None or time.monotonic() - since_s < self.stall_s:
                    continue
                stall = self._stall = f"The store has not finished a write in {self.stall_s:g} s."
                waiting = list(self._unanswered)
            logger.error("Asking senders to retry. %s", stall)
            for job in waiting:
                self._finish(job, UnavailableError(stall, Reason.STORE_STALLED))
            with self._state:
                self._state.notify_all()

    def _finish(self, job: _Job, outcome: Receipt | Exception) -> None:
        with self._state:
            if job not in self._unanswered:
                return
            self._unanswered.remove(job)
            self.queued_bytes -= job.size_bytes
            job.body = None
        self._answer(job, outcome)

    def _answer(self, job: _Job, outcome: Receipt | Exception) -> None:
        if isinstance(outcome, Receipt):
            self.counts.accepted(job.signal, job.transport, outcome)
            job.done.set_result(outcome)
        else:
            self.counts.refused(job.signal, job.transport, reason_for(outcome))
            job.done.set_exception(outcome)


def _store_failure(error: Exception) -> str:
    cause = plain_cause(error)
    return cause if isinstance(error, StoreError) else f"The store failed: {cause}."
