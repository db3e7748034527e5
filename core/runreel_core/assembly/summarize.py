"""An episode's totals, identity and warnings, all derived from its tree and steps."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from runreel_core.assembly.gateway_calls import gateway_name, gateway_outcome, is_gateway_only
from runreel_core.assembly.tree import Placed
from runreel_core.dialects.identity import SESSION_KEYS, USER_KEYS, find_identity
from runreel_core.dialects.imported import OUTCOME
from runreel_core.errors import where_errors_began
from runreel_core.model import Kind, ModelCall, Node, Outcome, State, Step
from runreel_core.payloads.usage import total_usage
from runreel_core.previews import last_user_text, one_line
from runreel_core.replay.attributes import FORK_OF
from runreel_core.summary import EpisodeSummary

# OTLP's span flags: whether the parent's place is known, and that it is in another process.
_REMOTE_PARENT = 0x300
_MAX_WARNINGS = 50
_NAMED_IN_A_WARNING = 4


def summarize(
    tree: list[Placed],
    nodes: Mapping[str, Node],
    steps: tuple[Step, ...],
    metadata: Mapping[str, str],
    stray_log_count: int,
    refusals: list[str],
) -> tuple[EpisodeSummary, tuple[str, ...]]:
    calls = [step for step in steps if isinstance(step, ModelCall)]
    billed = [call for call in calls if not call.is_unbilled]
    is_all_counted = not refusals and not any(placed.has_uncounted_tokens for placed in tree)
    costs = [call.cost_usd for call in billed if call.cost_usd is not None]
    known_cost_usd = sum(costs) if costs else None
    timed = [placed for placed in tree if placed.span.start_ns]
    start_ns = min((placed.span.start_ns for placed in timed), default=0)
    has_duration = any(placed.duration_ns is not None for placed in timed)

    top = _top_span(tree)
    by_gateway = is_gateway_only(tree)
    session = find_identity(_identity_sources(tree), SESSION_KEYS)
    warnings = _limited(
        [
            *refusals,
            *_located_warnings(nodes, steps),
            *_episode_warnings(top, session.was_scrubbed, stray_log_count),
        ]
    )
    # Embedding tokens add to the cost, but are too unlike a conversation's to add to its count.
    chats = [call for call in calls if call.kind is Kind.MODEL]
    asked = (last_user_text(call.input) for call in chats)
    summary = EpisodeSummary(
        trace_id=top.span.trace_id,
        name=(one_line(gateway_name(tree)) or "") if by_gateway else _name(top, nodes, steps),
        outcome=gateway_outcome(tree) if by_gateway else _outcome(tree),
        session_id=session.value,
        user_id=find_identity(_identity_sources(tree), USER_KEYS).value,
        services=tuple(dict.fromkeys(node.service for node in nodes.values() if node.service)),
        models=tuple(dict.fromkeys(call.model for call in calls if call.model)),
        start_ns=start_ns,
        duration_ns=max(placed.end_ns for placed in timed) - start_ns if has_duration else None,
        first_input=one_line(next(filter(None, asked), None)) or _first_given(nodes),
        span_count=len(tree),
        step_count=len(steps),
        error_count=len(where_errors_began(nodes, steps)),
        warning_count=len(warnings),
        usage=total_usage(call.usage for call in chats),
        usage_complete=is_all_counted
        and all(call.has_counts for call in billed if call.kind is Kind.MODEL),
        cost_usd=known_cost_usd if is_all_counted and len(costs) == len(billed) else None,
        known_cost_usd=known_cost_usd,
        is_demo=top.span.resource.attributes.get("runreel.demo") in (True, "true"),
        fork_of=one_line(metadata.get(FORK_OF)),
    )
    return summary, warnings


def metadata_of(tree: list[Placed]) -> Mapping[str, str]:
    """That of the outermost span with any: an agent may run inside an application's request."""
    described = (placed for placed in tree if placed.facts.metadata)
    outermost = min(described, key=lambda placed: placed.depth, default=tree[0])
    return outermost.facts.metadata or {}


def _top_span(tree: list[Placed]) -> Placed:
    """The root, or while there is none, the earliest span that has arrived."""
    return next((placed for placed in tree if not placed.parent and not placed.is_orphan), tree[0])


def _name(top: Placed, nodes: Mapping[str, Node], steps: tuple[Step, ...]) -> str:
    number = nodes[top.span.span_id].step_number
    if top.is_orphan and number and (agent := steps[number - 1].agent):
        return agent
    return one_line(top.name) or top.name


def _first_given(nodes: Mapping[str, Node]) -> str | None:
    """With no model call to read it from, what the first agent or function was given."""
    given = (
        node.preview for node in nodes.values() if node.input and node.kind is not Kind.SNAPSHOT
    )
    return next(filter(None, given), None)


def _outcome(tree: list[Placed]) -> Outcome | None:
    tops = [placed for placed in tree if placed.parent is None]
    roots = [placed for placed in tops if not placed.is_orphan]
    # The caller may be in a system that never reports here. Then this part is all there is.
    if not roots and all(placed.span.flags & _REMOTE_PARENT == _REMOTE_PARENT for placed in tops):
        roots = tops
    if not roots or not all(root.span.end_ns or OUTCOME in root.span.attributes for root in roots):
        return None
    states = {root.state for root in roots}
    if State.FAILED in states:
        return Outcome.FAILED
    return Outcome.CANCELLED if State.CANCELLED in states else Outcome.COMPLETED


def _identity_sources(tree: list[Placed]) -> Iterator[Mapping[str, Any]]:
    """Outermost first: the application's id beats one that a library inside it made up."""
    for placed in sorted(tree, key=lambda placed: placed.depth):
        yield placed.span.attributes
        if metadata := placed.facts.metadata:
            yield {f"metadata.{key}": value for key, value in metadata.items()}
    yield from (log.attributes for placed in tree for log in placed.logs)
    yield tree[0].span.resource.attributes


def _located_warnings(nodes: Mapping[str, Node], steps: tuple[Step, ...]) -> Iterator[str]:
    """Each warning once, with the steps or spans that it is about."""
    places: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for node in nodes.values():
        for warning in () if node.step_number else node.warnings:
            places["Span", warning].append(f"“{one_line(node.name)}”")
    for step in steps:
        for warning in step.warnings:
            places["Step", warning].append(str(step.number))
    for (noun, warning), names in places.items():
        named = list(dict.fromkeys(names))[:_NAMED_IN_A_WARNING]
        shown, more = ", ".join(named), len(names) - len(named)
        where = f"{shown} and {more:,} more" if more > 0 else shown
        yield f"{noun}{'s' if len(names) > 1 else ''} {where}: {warning}"


def _episode_warnings(
    top: Placed, session_was_scrubbed: bool, stray_log_count: int
) -> Iterator[str]:
    if top.state is State.PAUSED:
        yield "The run paused for a person. Whatever follows their answer is another episode."
    if session_was_scrubbed:
        yield "The sender scrubbed the session id, so this episode is in no session."
    if stray_log_count:
        yield f"Log records that belong to no span that has arrived: {stray_log_count:,}."


def _limited(warnings: list[str]) -> tuple[str, ...]:
    rest = len(warnings) - _MAX_WARNINGS
    if rest <= 0:
        return tuple(warnings)
    return (*warnings[:_MAX_WARNINGS], f"{rest:,} more warnings are on their steps and spans.")
