"""Applies a policy to every text of the spans and log records of one request."""

from __future__ import annotations

from typing import Any, TypeVar

from msgspec.structs import replace

from runreel_core.redaction.content import CONTENT_IS_OFF, without_content
from runreel_core.redaction.policy import Policy
from runreel_core.redaction.repeats import Cleared, Repeats
from runreel_core.spans import Attributes, Event, Link, LogRecord, Resource, Scope, Span

_Origin = TypeVar("_Origin", Resource, Scope)


class Redaction:
    """Use one for each request: it remembers what it has seen, since requests repeat much."""

    def __init__(self, policy: Policy, cleared: Cleared | None = None) -> None:
        self._policy = policy
        self._cleared = cleared or Cleared()
        self._repeats = Repeats()
        self._texts: dict[tuple[str, str], Any] = {}
        # The original is kept too, so that its id is not reused.
        self._origins: dict[int, tuple[object, Any]] = {}

    def span(self, span: Span) -> Span:
        if not self._policy.capture_content:
            span = _span_without_content(span)
        return replace(
            span,
            name=self._value(span.name),
            status_message=span.status_message and self._value(span.status_message),
            attributes=self._attributes(span.attributes, span.trace_id),
            events=span.events and tuple(map(self._event, span.events)),
            links=span.links and tuple(map(self._link, span.links)),
            resource=self._origin(span.resource),
            scope=self._origin(span.scope),
        )

    def log(self, record: LogRecord) -> LogRecord:
        if not self._policy.capture_content:
            record = replace(record, body=None, attributes=without_content(record.attributes)[0])
        return replace(
            record,
            body=self._value(record.body),
            attributes=self._attributes(record.attributes, record.trace_id),
            resource=self._origin(record.resource),
            scope=self._origin(record.scope),
        )

    def _event(self, event: Event) -> Event:
        attributes = self._attributes(event.attributes)
        return replace(event, name=self._value(event.name), attributes=attributes)

    def _link(self, link: Link) -> Link:
        return replace(link, attributes=self._attributes(link.attributes))

    def _origin(self, origin: _Origin) -> _Origin:
        if id(origin) not in self._origins:
            clean = replace(origin, attributes=self._attributes(origin.attributes))
            self._origins[id(origin)] = origin, clean
        found: _Origin = self._origins[id(origin)][1]
        return found

    def _attributes(self, attributes: Attributes, trace_id: str = "") -> Attributes:
        if not self._policy.has_own_rules and self._cleared.are_clear(trace_id, attributes):
            return attributes
        return {key: self._value(value, key) for key, value in attributes.items()}

    def _value(self, value: Any, name: str = "") -> Any:
        if not isinstance(value, str):
            return self._policy.value(value, name)
        if (found := self._texts.get((name, value))) is None:
            found = self._texts[name, value] = self._policy.value(value, name, self._repeats.value)
        return found


def _span_without_content(span: Span) -> Span:
    attributes, had_content = without_content(span.attributes)
    events = tuple(replace(e, attributes=without_content(e.attributes)[0]) for e in span.events)
    links = tuple(replace(k, attributes=without_content(k.attributes)[0]) for k in span.links)
    # A call's content may be in log records, which cannot carry the warning.
    is_call = "gen_ai.request.model" in attributes
    if had_content or is_call or span.status_message or events != span.events:
        said = attributes.get("runreel.warning") or []
        warnings = said if isinstance(said, list) else [said]
        if CONTENT_IS_OFF not in warnings:
            attributes["runreel.warning"] = [*warnings, CONTENT_IS_OFF]
    return replace(span, attributes=attributes, events=events, links=links, status_message="")
