"""From a trace's spans and log records to its episode.

The result depends on which spans there are, never on their order or how often they came.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from runreel_core.assembly.copies import find_calls
from runreel_core.assembly.gateway_calls import settle_parents
from runreel_core.assembly.imported import join_histories, note_empty_spans
from runreel_core.assembly.nodes import build_nodes
from runreel_core.assembly.stand_ins import with_stand_ins
from runreel_core.assembly.steps import build_steps
from runreel_core.assembly.summarize import metadata_of, summarize
from runreel_core.assembly.tool_links import link_tools
from runreel_core.assembly.tree import place
from runreel_core.assembly.turns import Turns
from runreel_core.episode import Episode
from runreel_core.pricing import PriceList
from runreel_core.refusals import REFUSED, refusal_warnings
from runreel_core.spans import LogRecord, Span

# Raise this whenever the same spans would give another summary or search text.
# Stores then rebuild their index.
INDEX_VERSION = 2


def assemble(spans: Iterable[Span], logs: Iterable[LogRecord], prices: PriceList) -> Episode:
    """`spans` are those of one trace, at least one. Log records of equal time keep their order."""
    in_time_order = sorted(logs, key=lambda log: log.time_ns or log.observed_ns)
    logs_by_span: defaultdict[str | None, list[LogRecord]] = defaultdict(list)
    for log in in_time_order:
        logs_by_span[log.span_id].append(log)

    tree = place(with_stand_ins(spans), logs_by_span)
    settle_parents(tree)
    join_histories(tree)
    note_empty_spans(tree)
    calls = find_calls(tree)
    turns = Turns(calls)
    turns.restore_lost_replies()
    turns.note_hidden_retries()
    steps = build_steps(link_tools(calls, turns, tree), prices)
    nodes = build_nodes(tree, steps)
    stray_logs = tuple(
        log for log in in_time_order if log.span_id not in nodes and log.event_name != REFUSED
    )
    refusals = refusal_warnings(in_time_order)
    metadata = metadata_of(tree)
    summary, warnings = summarize(tree, nodes, steps, metadata, len(stray_logs), refusals)
    return Episode(
        summary=summary,
        nodes=nodes,
        steps=steps,
        stray_logs=stray_logs,
        metadata=metadata,
        warnings=warnings,
    )


def assemble_each(spans: Iterable[Span], logs: Iterable[LogRecord] = ()) -> list[Episode]:
    """The episodes of several traces, in start order and at the listed prices."""
    spans_by_trace: defaultdict[str, list[Span]] = defaultdict(list)
    logs_by_trace: defaultdict[str, list[LogRecord]] = defaultdict(list)
    for span in spans:
        spans_by_trace[span.trace_id].append(span)
    for log in logs:
        logs_by_trace[log.trace_id].append(log)
    prices = PriceList()
    episodes = (assemble(own, logs_by_trace[id], prices) for id, own in spans_by_trace.items())
    return sorted(episodes, key=lambda one: (one.summary.start_ns, one.summary.trace_id))
