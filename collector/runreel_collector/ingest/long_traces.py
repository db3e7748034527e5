"""Holds each trace to its limit of spans. Only a span that is new to the trace counts."""

from __future__ import annotations

from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from runreel_collector.ingest.preparing import Prepared
from runreel_collector.store.base import Store
from runreel_collector.store.packing import pack, with_only
from runreel_core.refusals import refusal_record

_BUCKETS = 2**17


class TraceLimit:
    """Asks the store about a trace only once a hundredth of the limit has passed through here.

    So most commits cost no query, and a trace that was begun elsewhere may pass it by that much.
    """

    def __init__(self, store: Store, max_spans: int) -> None:
        self._store, self._max_spans = store, max_spans
        # Traces share these, which bounds their memory and can only make us ask too early.
        self._seen = array("Q", [0]) * _BUCKETS

    def applied(self, group: Sequence[Prepared]) -> Sequence[Prepared]:
        """The same requests, less the spans that do not fit."""
        arriving: defaultdict[str, int] = defaultdict(int)
        for request in group:
            for trace_id, trace in request.delivery.items():
                if trace.spans:
                    arriving[trace_id] += len(trace.spans)
        long = [trace_id for trace_id, count in arriving.items() if self._is_long(trace_id, count)]
        stored = self._store.span_counts(long) if long else {}
        for trace_id in long:
            if arriving[trace_id] > (room := self._max_spans - stored.get(trace_id, 0)):
                group = _trimmed(self._store, group, trace_id, max(room, 0), self._max_spans)
        return group

    def _is_long(self, trace_id: str, arriving_count: int) -> bool:
        bucket = hash(trace_id) % _BUCKETS
        self._seen[bucket] += arriving_count
        return self._seen[bucket] > self._max_spans // 100


def _trimmed(
    store: Store, group: Sequence[Prepared], trace_id: str, room: int, max_spans: int
) -> list[Prepared]:
    traces = (request.delivery.get(trace_id) for request in group)
    span_ids = dict.fromkeys(row.key.hex() for trace in traces if trace for row in trace.spans)
    known = store.stored_span_ids(trace_id, list(span_ids))
    refused = set([span_id for span_id in span_ids if span_id not in known][room:])
    return [_without(request, trace_id, refused, max_spans) for request in group]


def _without(request: Prepared, trace_id: str, refused: set[str], max_spans: int) -> Prepared:
    if (trace := request.delivery.get(trace_id)) is None:
        return request
    kept = [row for row in trace.spans if row.key.hex() not in refused]
    if not (count := len(trace.spans) - len(kept)):
        return request
    reason = f"the trace reached the limit of {max_spans:,} spans"
    note = pack(logs=[refusal_record(trace_id, reason)])[trace_id]
    trace = with_only(kept, [*trace.logs, *note.logs], trace.pieces | note.pieces)

    old = request.receipt
    advice = (
        f"Rejected spans of a trace that has reached the limit of {max_spans:,} spans, the first "
        f"in {trace_id}. RUNREEL_MAX_TRACE_SPANS on the server raises it. "
    )
    if "RUNREEL_MAX_TRACE_SPANS" in old.plain_message:
        advice = ""
    receipt = replace(
        old,
        rejected=old.rejected + count,
        accepted=old.accepted - count,
        message=(advice + old.message).strip(),
        plain_message=(advice + old.plain_message).strip(),
    )
    return replace(request, delivery={**request.delivery, trace_id: trace}, receipt=receipt)
