"""An episode as the detectors read it. It is made once for all of them."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from runreel_core.analysis.reading.actions import Action
from runreel_core.analysis.reading.known import Known
from runreel_core.analysis.reading.rules import Rules, read_rules
from runreel_core.analysis.reading.turns import Turn, read_turns
from runreel_core.episode import Episode
from runreel_core.model import ToolCall

_APPROVED = re.compile(r"(?<!not )\b(?:approved|granted)\b(?!\W+false)", re.IGNORECASE)
_RECENT_DEEDS = 50


@dataclass(frozen=True)
class Remark:
    """Something that a user said."""

    text: str
    # The first call that was given it.
    turn: Turn
    # The agent's words that it answers.
    replies_to: str


class Run:
    def __init__(self, episode: Episode) -> None:
        self.episode = episode
        self.has_ended = episode.summary.outcome is not None
        self.turns = read_turns(episode)
        self.turn_at = {turn.number: turn for turn in self.turns}
        self.actions = list(self._read_actions())
        self.failures = [action for action in self.actions if action.error is not None]
        # The last thing that the run said, once it is over.
        last = self.turns[-1] if self.turns and self.has_ended else None
        self.final = last if last and last.is_answer else None
        self._rules: dict[tuple[str, ...], Rules] = {}

    def release(self) -> None:
        """Turns point both ways, which would keep their calls until the next collection."""
        for turn in self.turns:
            turn.next = turn.answer = None

    def _read_actions(self) -> Iterator[Action]:
        latest: dict[str | None, Turn] = {}
        unseen: defaultdict[str | None, list[Action]] = defaultdict(list)
        for step in self.episode.steps:
            if turn := self.turn_at.get(step.number):
                latest[step.agent] = turn
                for action in unseen.pop(step.agent, ()):
                    action.seen_by = turn
            elif isinstance(step, ToolCall):
                asker = self.turn_at.get(step.requested_by or 0)
                action = Action(step, asker or latest.get(step.agent))
                if asker:
                    action.seen_by = asker.next
                else:
                    unseen[step.agent].append(action)
                yield action

    @cached_property
    def actions_of(self) -> dict[Turn | None, list[Action]]:
        by_turn: dict[Turn | None, list[Action]] = {}
        for action in self.actions:
            by_turn.setdefault(action.turn, []).append(action)
        return by_turn

    @cached_property
    def failures_in(self) -> dict[tuple[int, str], list[Action]]:
        """By stretch of work and tool."""
        grouped: dict[tuple[int, str], list[Action]] = {}
        for action in self.failures:
            grouped.setdefault((action.stretch, action.name), []).append(action)
        return grouped

    @cached_property
    def identifiers(self) -> set[str]:
        return {name for action in self.actions for name in action.identifiers}

    @cached_property
    def first_change(self) -> int:
        """The first step that may have changed something."""
        # A verb that neither reads nor writes is on the agent's own notes and drafts.
        effects = ((action.number, action.effect) for action in self.actions)
        changes = (
            at for at, effect in effects if effect.is_write or not (effect.is_read or effect.verb)
        )
        return next(changes, len(self.episode.steps) + 1)

    @cached_property
    def first_approval(self) -> int:
        """The first step at which someone may have approved an exception to the rules."""
        given = [remark.turn.number for remark in self.remarks if "approved" in remark.text.lower()]
        given += [
            action.number
            for action in self.actions
            if action.succeeded
            and _APPROVED.search((action.step.result or "")[:500])
            and not action.effect.is_write
        ]
        return min(given, default=len(self.episode.steps) + 1)

    @cached_property
    def known(self) -> Known:
        return Known(self.episode, self.turn_at)

    @cached_property
    def offered_names(self) -> set[str]:
        return {tool.name for turn in self.turns for tool in turn.step.tool_definitions}

    def request_for(self, work: Action | Turn) -> str:
        """The user's words that began this stretch of work."""
        start = self.turn_at.get(work.stretch)
        return "".join(start.last_said) if start else ""

    def rules_in(self, texts: tuple[str, ...]) -> Rules:
        if texts not in self._rules:
            self._rules[texts] = read_rules("\n".join(texts))
        return self._rules[texts]

    @cached_property
    def first_given(self) -> dict[tuple[str, ...], int]:
        """The step at which each set of instructions was first sent."""
        return {turn.instructions: turn.number for turn in reversed(self.turns)}

    @cached_property
    def remarks(self) -> list[Remark]:
        """In order, with those of earlier turns that only the history holds."""
        remarks = []
        for turn in self.turns:
            said = turn.previous.text if turn.previous else ""
            for message in turn.added if turn.is_prompted else ():
                if message.role == "assistant":
                    said = message.text or said
                elif message.role in ("user", "unknown") and message.text:
                    remarks.append(Remark(message.text, turn, said))
        return remarks

    @cached_property
    def _last_successes(self) -> dict[object, Action]:
        last: dict[object, Action] = {}
        for action in self.actions:
            if action.succeeded:
                last[action.key] = last[action.name, "on", action.target] = action
                last[action.name] = action
        return last

    @cached_property
    def _deeds(self) -> list[Action]:
        return [action for action in self.actions if action.succeeded and not action.effect.is_read]

    def deeds_between(self, after: int, before: int) -> list[Action]:
        """The last few calls between two steps that worked, and may have changed something."""
        start = bisect_right(self._deeds, after, key=lambda action: action.number)
        end = bisect_left(self._deeds, before, key=lambda action: action.number)
        return self._deeds[max(start, end - _RECENT_DEEDS) : end]

    @cached_property
    def _by_target(self) -> dict[str | None, list[Action]]:
        grouped: dict[str | None, list[Action]] = {}
        for action in self.actions:
            if action.succeeded and action.target:
                grouped.setdefault(action.target, []).append(action)
        return grouped

    def last_word_on(self, action: Action) -> Action | None:
        """The latest earlier call on the same record that worked."""
        calls = self._by_target.get(action.target, [])
        index = bisect_left(calls, action.number, key=lambda call: call.number)
        return calls[index - 1] if index else None

    def _success_after(self, action: Action, key: object) -> Action | None:
        found = self._last_successes.get(key)
        return found if found and found.number > action.number else None

    def same_call_worked(self, action: Action) -> Action | None:
        return self._success_after(action, action.key)

    def same_tool_worked(self, action: Action) -> Action | None:
        """A shell is one tool for every job, so there only the same command counts."""
        return self._success_after(action, action.key if action.command else action.name)

    def repair_of(self, action: Action) -> Action | None:
        """A later call of the same tool, on the same record, that worked."""
        key = action.key if action.command else (action.name, "on", action.target)
        return self._success_after(action, key)

    @cached_property
    def _last_admissions(self) -> dict[int, int]:
        last: dict[int, int] = {}
        for turn in reversed(self.turns):
            if turn.conversation not in last and turn.admits_trouble:
                last[turn.conversation] = turn.number
        return last

    def is_admitted(self, seen_by: Turn) -> bool:
        """Whether this turn or a later one of its conversation speaks of any trouble."""
        return self._last_admissions.get(seen_by.conversation, 0) >= seen_by.number
