"""Traces in groups that are small enough to have in memory at once."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from runreel_collector.store.base import TraceHead

BATCH_TRACES = 200
BATCH_SPANS = 2000
# So few are analysed at once, which saves assembling them again for their findings.
FEW_SPANS = 500


def are_few(heads: Sequence[TraceHead]) -> bool:
    return sum(head.span_count for head in heads) <= FEW_SPANS


def batches(heads: Sequence[TraceHead], max_spans: int = BATCH_SPANS) -> Iterator[list[TraceHead]]:
    batch: list[TraceHead] = []
    span_count = 0
    for head in heads:
        if batch and (len(batch) == BATCH_TRACES or span_count + head.span_count > max_spans):
            yield batch
            batch, span_count = [], 0
        batch.append(head)
        span_count += head.span_count
    if batch:
        yield batch
