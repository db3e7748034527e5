"""Adds to one store whatever another has and it lacks, on any engines. Safe to run again."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from runreel_collector.store.base import Store
from runreel_collector.store.lifetime import Bundle, Holding
from runreel_collector.store.packing import PackedTrace
from runreel_collector.store.seals import StoredSeal

# One batch is in memory at once, from each store.
_BATCH_TRACES = 500
_BATCH_SPANS = 5000
_BATCH_BYTES = 16 * 10**6


@dataclass
class Copied:
    # In the source.
    episodes: int = 0
    # Those that the target did not have, and those of which it lacked a part.
    added: int = 0
    completed: int = 0
    # What the target gained.
    spans: int = 0
    notes: int = 0


def copy_store(
    source: Store, target: Store, progress: Callable[[int, int], None] | None = None
) -> Copied:
    """`progress` is told how many traces are done, and of how many."""
    copied, done = Copied(), 0
    holdings = source.lifetime.holdings(weigh=True)
    for trace_ids in batches(holdings):
        present = {one.head.trace_id: one for one in target.lifetime.bundles(trace_ids)}
        wanted = []
        for bundle in source.lifetime.bundles(trace_ids):
            if not (bundle.records.spans or bundle.records.logs):  # Its rows were taken by hand.
                continue
            here = present.get(bundle.head.trace_id)
            lacking = _lacking(bundle, here) if here else bundle
            is_episode = bool(bundle.records.spans)
            copied.episodes += is_episode
            if lacking:
                wanted.append(lacking)
                copied.added += is_episode and not here
                copied.completed += is_episode and bool(here)
                copied.spans += len(lacking.records.spans)
                copied.notes += len(lacking.notes)
        if wanted:
            target.lifetime.put(wanted)
        done += len(trace_ids)
        if progress:
            progress(done, len(holdings))
    logged = set(target.lifetime.deletions())
    if deletions := [one for one in source.lifetime.deletions() if one not in logged]:
        target.lifetime.put([], deletions)
    return copied


def batches(holdings: Sequence[Holding]) -> Iterator[list[str]]:
    """In order of arrival, in which a batch's rows lie together."""
    batch: list[str] = []
    span_count = weight = 0
    for one in sorted(holdings, key=lambda one: one.revision):
        span_count += one.span_count
        weight += (whole := one.weight + one.shared_weight)
        is_full = len(batch) == _BATCH_TRACES or span_count > _BATCH_SPANS or weight > _BATCH_BYTES
        if batch and is_full:
            yield batch
            batch, span_count, weight = [], one.span_count, whole
        batch.append(one.trace_id)
    if batch:
        yield batch


def _lacking(bundle: Bundle, here: Bundle) -> Bundle | None:
    """Where the two differ, what is here stays."""
    theirs, ours = bundle.records, here.records
    span_keys, log_keys = {row.key for row in ours.spans}, {row.key for row in ours.logs}
    spans = [row for row in theirs.spans if row.key not in span_keys]
    logs = [row for row in theirs.logs if row.key not in log_keys]
    note_ids, rules = {note.note_id for note in here.notes}, {one.rule for one in here.alerts}
    part = replace(
        bundle,
        records=PackedTrace(spans, logs, theirs.pieces),
        notes=[note for note in bundle.notes if note.note_id not in note_ids],
        verdict=None if here.verdict else bundle.verdict,
        is_pinned=bundle.is_pinned and not here.is_pinned,
        seals=_further_seals(bundle, here),
        alerts=[one for one in bundle.alerts if one.rule not in rules],
        memory=[one for one in bundle.memory if one not in here.memory],
    )
    parts = (part.notes, part.verdict, part.is_pinned, part.seals, part.alerts, part.memory)
    return part if spans or logs or any(parts) else None


def _further_seals(bundle: Bundle, here: Bundle) -> Sequence[StoredSeal]:
    """All come, since one may say that the records are not to be trusted."""
    known = {seal.record for seal in here.seals}
    further = [seal for seal in bundle.seals if seal.record not in known]
    ours, theirs = here.records, bundle.records
    if {*ours.spans, *ours.logs} <= {*theirs.spans, *theirs.logs}:
        return further
    # What is here besides is still due a seal.
    return [replace(seal, revision=0) for seal in further]
