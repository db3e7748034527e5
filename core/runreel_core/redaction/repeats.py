"""The built-in rules for attributes that come in bulk, in which most text has come before.

The result is that of `redact_value`. Only the work differs.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

import msgspec

from runreel_core.redaction.names import rule_for
from runreel_core.redaction.sieve import may_hold_secret
from runreel_core.redaction.values import redact_text, redact_value

# A shorter text costs less to search again than to compare with an earlier one.
_LONG = 512
_split_array = msgspec.json.Decoder(list[msgspec.Raw]).decode


class Cleared:
    """Text that holds no secret. All that it remembers is true, so threads may share it."""

    def __init__(self) -> None:
        self._plain_names: set[str] = set()
        self._cleared: set[str] = set()
        # By trace and name: the last long text that was cleared, up to its last quote.
        self._openings: dict[tuple[str, str], str] = {}

    def are_clear(self, trace_id: str, attributes: Mapping[str, Any]) -> bool:
        """True only if redaction would leave them as they are. One search serves them all."""
        if not (self._plain_names.issuperset(attributes) or self._are_plain(attributes)):
            return False
        cleared, unseen, new = self._cleared, [], []
        for name, value in attributes.items():
            kind = type(value)
            if kind is list and len(value) == 1:
                value, kind = value[0], type(value[0])
            if kind is not str:
                if kind not in (int, float, bool) and redact_value(value, name) != value:
                    return False
            elif len(value) >= _LONG and (opening := self._opening_of(value, trace_id, name)):
                unseen.append(value[len(opening) :])
                new.append((name, value))
            elif value not in cleared:
                unseen.append(value)
                new.append((name, value))
        # The letter keeps a word that ends one text from looking like a name before a sign.
        if unseen and may_hold_secret('x"'.join(unseen)):
            return False
        for name, value in new:
            if len(value) >= _LONG:
                self._openings[trace_id, name] = value[: value.rfind('"') + 1]
            if len(value) < 8 * _LONG:
                cleared.add(value)
        return True

    def _are_plain(self, names: Collection[str]) -> bool:
        if any(map(rule_for, names)):
            return False
        self._plain_names.update(names)
        return True

    def _opening_of(self, text: str, trace_id: str, name: str) -> str:
        opening = self._openings.get((trace_id, name), "")
        return opening if text.startswith(opening) else ""


class Repeats:
    """It holds secrets, so it must not outlast its request."""

    def __init__(self) -> None:
        self._redacted: dict[str, str] = {}

    def value(self, value: Any, name: str) -> Any:
        if not isinstance(value, str) or rule_for(name):
            return redact_value(value, name)
        return self._text(value)

    def _text(self, text: str) -> str:
        if (found := self._redacted.get(text)) is None:
            messages = _objects_in(text)
            found = self._each_of(text, messages) if messages else redact_text(text)
            self._redacted[text] = found
        return found

    def _each_of(self, text: str, objects: list[str]) -> str:
        """The rules read each object of a list by itself, so a resent one is read once."""
        kept, position = [], 0
        for one in objects:
            start = text.index(one, position)
            kept += [text[position:start], self._text(one)]
            position = start + len(one)
        return "".join([*kept, text[position:]])


def _objects_in(text: str) -> list[str]:
    """Of a long JSON array that holds nothing else. Otherwise empty."""
    if len(text) < _LONG or text[0] != "[":
        return []
    try:
        elements = [bytes(element).decode() for element in _split_array(text)]
    except (ValueError, RecursionError):
        return []
    return elements if all(element[0] == "{" for element in elements) else []
