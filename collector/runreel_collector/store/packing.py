"""Spans and log records to stored rows and back, for any engine.

The order of fields here is the stored format (docs/storage.md). It is spelled out, rather than
taken from the classes, so that changing a class cannot change it.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from msgspec import Struct
from msgspec.msgpack import Ext

from runreel_collector.store.pieces import (
    MAX_PIECE_CHARS,
    UNBOUNDED,
    Opening,
    PieceReader,
    PieceWriter,
    digest_of,
    encode,
)
from runreel_core.spans import Event, Link, LogRecord, Resource, Scope, Span


class Row(Struct, frozen=True, gc=False):
    """`key` says which rows of a trace are the same row sent again."""

    key: bytes
    time_ns: int
    record: bytes


@dataclass(frozen=True)
class PackedTrace:
    spans: list[Row] = field(default_factory=list)
    logs: list[Row] = field(default_factory=list)
    pieces: dict[bytes, bytes] = field(default_factory=dict)


# One request's contents, by trace id.
Delivery = Mapping[str, PackedTrace]
# By trace id and the bound that they were cut to, and then by name.
Openings = dict[tuple[str, int], dict[str, Opening]]


def pack(
    spans: Iterable[Span] = (),
    logs: Iterable[LogRecord] = (),
    openings: Openings | None = None,
) -> Delivery:
    """`openings` spare cutting a history again. It adds its own to them."""
    openings = {} if openings is None else openings
    traces: defaultdict[str, PackedTrace] = defaultdict(PackedTrace)
    # A bound would change the keys of stored log records, and a resend would count twice.
    for items, max_chars in ((spans, MAX_PIECE_CHARS), (logs, UNBOUNDED)):
        packers: dict[str, _Packer] = {}
        for item in items:
            if (id := item.trace_id) not in packers:
                last = openings.setdefault((id, max_chars), {})
                packers[id] = _Packer(traces[id], PieceWriter(traces[id].pieces, last, max_chars))
            packers[id].add(item)
    return dict(traces)


def with_only(spans: list[Row], logs: list[Row], pieces: Mapping[bytes, bytes]) -> PackedTrace:
    """Those rows, and none of the pieces but theirs."""
    reader = PieceReader(pieces)
    for row in (*spans, *logs):
        reader.decode(row.record)
    return PackedTrace(spans, logs, reader.used())


class _Packer:
    def __init__(self, trace: PackedTrace, writer: PieceWriter) -> None:
        self._trace, self._writer = trace, writer
        self._occurrences: Counter[bytes] = Counter()
        self._last_origin: tuple[Resource, Scope, Ext] | None = None

    def add(self, item: Span | LogRecord) -> None:
        if isinstance(item, Span):
            row = Row(bytes.fromhex(item.span_id), item.start_ns, encode(self._span(item)))
            self._trace.spans.append(row)
            return
        # A log record has no id. Two equal ones in one request are two; in two requests, one.
        record = encode(self._log(item))
        digest = digest_of(record)
        key = digest + self._occurrences[digest].to_bytes(4)
        self._occurrences[digest] += 1
        self._trace.logs.append(Row(key, item.time_ns or item.observed_ns, record))

    def _origin(self, resource: Resource, scope: Scope) -> Ext:
        last = self._last_origin
        if last is None or last[0] is not resource or last[1] is not scope:
            fields = (
                (resource.attributes, resource.dropped_attributes, resource.schema_url),
                (
                    scope.name,
                    scope.version,
                    scope.attributes,
                    scope.dropped_attributes,
                    scope.schema_url,
                ),
            )
            last = self._last_origin = (resource, scope, self._writer.piece(encode(fields)))
        return last[2]

    def _span(self, span: Span) -> tuple[object, ...]:
        shrink = self._writer.shrink
        return (
            self._origin(span.resource, span.scope),
            span.parent_id,
            span.name,
            span.kind,
            span.end_ns,
            span.status_code,
            span.status_message and shrink(span.status_message),
            shrink(span.attributes),
            span.events and [self._event(event) for event in span.events],
            span.links and [self._link(link) for link in span.links],
            span.trace_state,
            span.flags,
            span.dropped_attributes,
            span.dropped_events,
            span.dropped_links,
        )

    def _event(self, event: Event) -> tuple[object, ...]:
        attributes = self._writer.shrink(event.attributes)
        return event.name, event.time_ns, attributes, event.dropped_attributes

    def _link(self, link: Link) -> tuple[object, ...]:
        context = (link.trace_id, link.span_id, link.trace_state, link.flags)
        return (*context, self._writer.shrink(link.attributes), link.dropped_attributes)

    def _log(self, log: LogRecord) -> tuple[object, ...]:
        return (
            self._origin(log.resource, log.scope),
            log.span_id,
            log.time_ns,
            log.observed_ns,
            log.event_name,
            log.severity_number,
            log.severity_text,
            self._writer.shrink(log.body),
            self._writer.shrink(log.attributes),
            log.dropped_attributes,
            log.flags,
        )


class Unpacker:
    """Reads the rows of one trace."""

    def __init__(self, trace_id: str, pieces: Mapping[bytes, bytes]) -> None:
        self._trace_id = trace_id
        self._decode = PieceReader(pieces).decode
        self._last_origin: tuple[object, Resource, Scope] | None = None

    def span(self, key: bytes, start_ns: int, record: bytes) -> Span:
        fields = self._decode(record)
        resource, scope = self._origin(fields[0])
        return Span(
            trace_id=self._trace_id,
            span_id=key.hex(),
            parent_id=fields[1],
            name=fields[2],
            kind=fields[3],
            start_ns=start_ns,
            end_ns=fields[4],
            status_code=fields[5],
            status_message=fields[6],
            attributes=fields[7],
            events=tuple(map(_event, fields[8])),
            links=tuple(map(_link, fields[9])),
            trace_state=fields[10],
            flags=fields[11],
            dropped_attributes=fields[12],
            dropped_events=fields[13],
            dropped_links=fields[14],
            resource=resource,
            scope=scope,
        )

    def log(self, record: bytes) -> LogRecord:
        fields = self._decode(record)
        resource, scope = self._origin(fields[0])
        return LogRecord(
            trace_id=self._trace_id,
            span_id=fields[1],
            time_ns=fields[2],
            observed_ns=fields[3],
            event_name=fields[4],
            severity_number=fields[5],
            severity_text=fields[6],
            body=fields[7],
            attributes=fields[8],
            dropped_attributes=fields[9],
            flags=fields[10],
            resource=resource,
            scope=scope,
        )

    def _origin(self, fields: Any) -> tuple[Resource, Scope]:
        if self._last_origin is None or self._last_origin[0] is not fields:
            self._last_origin = (fields, _resource(fields[0]), _scope(fields[1]))
        return self._last_origin[1:]


def _resource(fields: Any) -> Resource:
    return Resource(attributes=fields[0], dropped_attributes=fields[1], schema_url=fields[2])


def _scope(fields: Any) -> Scope:
    return Scope(
        name=fields[0],
        version=fields[1],
        attributes=fields[2],
        dropped_attributes=fields[3],
        schema_url=fields[4],
    )


def _event(fields: Any) -> Event:
    return Event(
        name=fields[0], time_ns=fields[1], attributes=fields[2], dropped_attributes=fields[3]
    )


def _link(fields: Any) -> Link:
    return Link(
        trace_id=fields[0],
        span_id=fields[1],
        trace_state=fields[2],
        flags=fields[3],
        attributes=fields[4],
        dropped_attributes=fields[5],
    )
