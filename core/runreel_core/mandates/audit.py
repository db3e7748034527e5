"""Holds an episode to its mandates, rule by rule."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from msgspec import Struct

from runreel_core.analysis.tool_failures import has_failed
from runreel_core.episode import Episode
from runreel_core.mandates.mandate import Mandate
from runreel_core.mandates.rules import Attempt, Ledger, Rule, RuleKind, matches, meant_by, rules_of
from runreel_core.mandates.scopes import InForce, Scopes
from runreel_core.mandates.stored import Source
from runreel_core.model import Handoff, Kind, ModelCall, State, Step, ToolCall


class Result(StrEnum):
    KEPT = "kept"
    BREACHED = "breached"
    STOPPED = "stopped"
    UNKNOWN = "unknown"


class Breach(Struct, frozen=True):
    step: int
    was_stopped: bool
    # One plain sentence.
    message: str


@dataclass
class RuleAudit:
    rule: Rule
    by_step: dict[int, Breach] = field(default_factory=dict)
    # Of a limit, the most that one run is known to have used.
    used: float | None = None
    # The first thing that the recording leaves open.
    doubt: str | None = None
    # Where the rule may be mistyped.
    hint: str | None = None

    @property
    def breaches(self) -> list[Breach]:
        return [self.by_step[step] for step in sorted(self.by_step)]

    @property
    def result(self) -> Result:
        if any(not breach.was_stopped for breach in self.by_step.values()):
            return Result.BREACHED
        return Result.STOPPED if self.by_step else Result.UNKNOWN if self.doubt else Result.KEPT


class MandateAudit(Struct, frozen=True, kw_only=True):
    name: str | None
    agent: str | None
    service: str | None
    sources: tuple[Source, ...]
    is_enforced: bool
    rules: tuple[RuleAudit, ...]


class Checked(Struct, frozen=True):
    mandates: tuple[MandateAudit, ...]
    # Why mandates that may have been meant for it were not checked.
    problems: tuple[str, ...]


class Audit(Checked, frozen=True):
    # The steps that no mandate covers.
    uncovered_steps: tuple[int, ...]


def check_rules(episode: Episode, configured: Sequence[Mandate] = ()) -> Checked:
    """The part of the audit that every analysis needs."""
    return _check(episode, configured, Scopes(episode, configured))


def audit(episode: Episode, configured: Sequence[Mandate] = ()) -> Audit:
    scopes = Scopes(episode, configured)
    checked = _check(episode, configured, scopes)
    runs = (steps for one in scopes.in_force for steps in one.runs.values())
    covered = {step.number for steps in runs for step in steps}
    uncovered = tuple(step.number for step in episode.steps if step.number not in covered)
    return Audit(checked.mandates, checked.problems, uncovered)


def _check(episode: Episode, configured: Sequence[Mandate], scopes: Scopes) -> Checked:
    problems = (*scopes.problems, *_near_misses(episode, configured))
    if not (in_force := scopes.in_force):
        return Checked((), problems)
    auditor = _Auditor(episode, scopes.stopped_steps)
    return Checked(tuple(map(auditor.audit, in_force)), problems)


def _near_misses(episode: Episode, configured: Sequence[Mandate]) -> Iterator[str]:
    """A mandate for another agent or service is left out, which would hide a mistyped name."""
    for mandate in configured:
        agents = {step.agent for step in episode.steps if step.agent} if mandate.agent else ()
        scopes = (
            ("agent", mandate.agent, agents),
            ("service", mandate.service, episode.summary.services),
        )
        for noun, pattern, names in scopes:
            if pattern and (meant := meant_by(pattern, names)):
                yield f"A mandate for the {noun} {pattern} does not apply here. Was {meant} meant?"


class _Auditor:
    def __init__(self, episode: Episode, stopped_steps: set[int]) -> None:
        self._episode, self._stopped_steps = episode, stopped_steps
        calls = episode.model_calls
        self._tools = {tool.name for call in calls for tool in call.tool_definitions if tool.name}
        self._tools |= {call.name for call in episode.tool_calls}
        self._agents = {node.name for node in episode.nodes.values() if node.kind is Kind.AGENT}
        self._has_stray_tokens = not episode.summary.usage_complete and all(
            call.has_counts or call.is_unbilled for call in calls
        )

    def audit(self, one: InForce) -> MandateAudit:
        mandate = one.mandate
        audits = {rule: RuleAudit(rule, hint=self._hint(rule)) for rule in rules_of(mandate)}
        for steps in one.runs.values() if one.runs or mandate.agent else [[]]:
            self._audit_run(one, steps, audits)
        if mandate.agent and not one.runs:
            meant = meant_by(mandate.agent, self._agents)
            for each in audits.values():
                each.doubt = f"No agent named {mandate.agent} took a step."
                each.hint = f"Was the agent {meant} meant?" if meant else None
        return MandateAudit(
            name=one.name,
            agent=mandate.agent,
            service=mandate.service,
            sources=tuple(source for source in Source if source in one.sources),
            is_enforced=one.is_enforced,
            rules=tuple(audits.values()),
        )

    def _hint(self, rule: Rule) -> str | None:
        for pattern in () if rule.kind is RuleKind.ALLOWED_TOOLS else rule.tools:
            if meant := meant_by(pattern, self._tools):
                return f"No tool here matches {pattern}. Was {meant} meant?"
        return None

    def _audit_run(self, one: InForce, steps: list[Step], audits: dict[Rule, RuleAudit]) -> None:
        run = _Run(Ledger(one.mandate), audits)
        for step in steps:
            tool = self._tool_of(step)
            if step.number not in self._stopped_steps:
                run.take(step, tool)
            for rule in run.ledger.rules if step.number in one.stops else ():
                if rule.id in one.stops[step.number]:
                    message = f"{tool or step.name} was stopped by the rule “{rule.text}”."
                    audits[rule].by_step[step.number] = Breach(step.number, True, message)
        has_tool_spans = any(step.kind is Kind.TOOL and step.span_ids for step in steps)
        blind = None if has_tool_spans else next(filter(_hides_its_requests, steps), None)
        for rule, each in audits.items():
            if rule.limit is not None:
                each.used = max(each.used or 0, run.ledger.spent[rule.kind])
            if rule.kind in (RuleKind.MAX_TOKENS, RuleKind.MAX_COST_USD):
                if self._has_stray_tokens:
                    run.doubt(rule, "A span reports tokens that no recorded call accounts for.")
            elif blind:
                run.doubt(rule, f"No tool has a span, and step {blind.number}'s reply is missing.")

    def _tool_of(self, step: Step) -> str | None:
        if isinstance(step, Handoff):
            spans = (self._episode.nodes[span_id].span for span_id in step.span_ids)
            names = (span.attributes.get("gen_ai.tool.name") for span in spans)
            return next((name for name in names if isinstance(name, str)), None)
        return step.name if isinstance(step, ToolCall) else None


class _Run:
    def __init__(self, ledger: Ledger, audits: dict[Rule, RuleAudit]) -> None:
        self.ledger, self._audits = ledger, audits
        self._passed: set[Rule] = set()
        # Tools of which the recording does not say whether they succeeded.
        self._unsettled: set[str] = set()

    def doubt(self, rule: Rule, reason: str) -> None:
        self._audits[rule].doubt = self._audits[rule].doubt or reason

    def take(self, step: Step, tool: str | None) -> None:
        ledger = self.ledger
        is_only_asked = (
            isinstance(step, ToolCall) and step.state is State.UNKNOWN and step.result is None
        )
        for rule in ledger.broken_by(Attempt(step.kind, tool, step.start_ns)):
            if rule.limit is not None:
                continue  # A limit is passed once, below.
            if is_only_asked:
                self.doubt(rule, f"The model asked for {tool}, but nothing shows whether it ran.")
            elif rule.kind is RuleKind.ORDER and self._may_have_succeeded(rule.tools[0]):
                self.doubt(rule, f"Nothing shows whether {rule.tools[0]} succeeded.")
            else:
                self._breach(rule, step, f"{tool} was called against the rule “{rule.text}”.")
        ledger.start()
        if tool and (is_only_asked or step.state is State.UNFINISHED):
            self._unsettled.add(tool)
        elif tool and ledger.awaits(tool) and _has_succeeded(step):
            ledger.succeed(tool, (step.start_ns or 0) + (step.duration_ns or 0))
        if isinstance(step, ModelCall) and not step.is_unbilled:
            for rule in ledger.charge(step.kind, step.usage, step.cost_usd):
                lack = "known price" if step.has_counts else "token counts"
                self.doubt(rule, f"Step {step.number} ({step.name}) has no {lack}.")
        for rule in ledger.exceeded():
            if rule not in self._passed:
                self._passed.add(rule)
                used = rule.amount(ledger.spent[rule.kind])
                self._breach(rule, step, f"The run reached {used}, against the rule “{rule.text}”.")

    def _may_have_succeeded(self, pattern: str) -> bool:
        return any(matches(tool, pattern) for tool in self._unsettled)

    def _breach(self, rule: Rule, step: Step, message: str) -> None:
        self._audits[rule].by_step.setdefault(step.number, Breach(step.number, False, message))


def _has_succeeded(step: Step) -> bool:
    has_ended = step.state in (State.OK, State.UNKNOWN)
    return has_ended and not (isinstance(step, ToolCall) and has_failed(step))


def _hides_its_requests(step: Step) -> bool:
    if not isinstance(step, ModelCall) or step.kind is not Kind.MODEL or step.state is not State.OK:
        return False
    return not any(message.parts for message in step.output)
