"""The audit's breaches as findings."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from runreel_core.analysis.findings import Evidence, Finding, Severity
from runreel_core.episode import Episode
from runreel_core.mandates.audit import Breach, Result, check_rules
from runreel_core.mandates.mandate import Mandate
from runreel_core.model import ToolCall
from runreel_core.previews import one_line

# An agent in a loop can break one rule thousands of times.
_MOST_FOR_A_RULE = 20


def breach_findings(episode: Episode, configured: Sequence[Mandate]) -> Iterator[Finding]:
    # Two mandates may share a rule.
    said: set[Breach] = set()
    for mandate in check_rules(episode, configured).mandates:
        for rule in mandate.rules:
            breaches = sorted(set(rule.breaches) - said, key=lambda b: (b.was_stopped, b.step))
            said.update(breaches)
            for count, breach in enumerate(breaches[:_MOST_FOR_A_RULE], 1):
                left_out = len(breaches) - count if count == _MOST_FOR_A_RULE else 0
                more = (
                    f", as were {left_out:,} more calls." if left_out and rule.rule.tools else "."
                )
                yield Finding(
                    # A call that was stopped did no harm, though the agent meant it.
                    severity=Severity.MEDIUM if breach.was_stopped else Severity.HIGH,
                    confidence=1.0,
                    message=breach.message.removesuffix(".") + more,
                    step=breach.step,
                    evidence=tuple(_evidence(episode, breach.step)),
                )


def mandate_gaps(episode: Episode, configured: Sequence[Mandate]) -> list[str]:
    """What the audit could not settle, for a reader who sees only the analysis."""
    found = check_rules(episode, configured)
    rules = [rule for mandate in found.mandates for rule in mandate.rules]
    gaps = [
        f"The mandate's rule “{each.rule.text}” could not be checked. {each.doubt}"
        for each in rules
        if each.result is Result.UNKNOWN
    ]
    hints = [f"In the mandate: {each.hint}" for each in rules if each.hint]
    return list(dict.fromkeys([*found.problems, *gaps, *hints]))


def _evidence(episode: Episode, number: int) -> Iterator[Evidence]:
    step = episode.step(number)
    if not isinstance(step, ToolCall):
        yield Evidence(number)
        return
    yield Evidence(number, one_line(step.arguments) or "")
    if step.requested_by:
        yield Evidence(step.requested_by)
