"""From a body to the rows that a store takes: unpacked, decoded, redacted and packed."""

from __future__ import annotations

import gzip
import io
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

from runreel_collector.ingest.requests import MIB, Receipt, Signal, TooLargeError
from runreel_collector.ingest.resent import Resent
from runreel_collector.store.packing import Delivery, pack
from runreel_collector.store.pieces import encode
from runreel_core.otlp import (
    Decoded,
    DecodeError,
    Encoding,
    TooManyError,
    decode_logs,
    decode_traces,
)
from runreel_core.redaction.policy import Policy
from runreel_core.redaction.records import Redaction
from runreel_core.refusals import refusal_record
from runreel_core.spans import LogRecord, Span

_MAX_ORIGINS_MIB = 64


@dataclass(frozen=True)
class Body:
    signal: Signal
    data: bytes
    encoding: Encoding
    # One of CODINGS, if it is compressed.
    coding: str | None = None


@dataclass(frozen=True)
class Prepared:
    delivery: Delivery
    receipt: Receipt
    # About what it takes in memory, which a small body does not bound.
    size_bytes: int
    # The traces whose root span it holds.
    ended: Sequence[str] = ()


def prepare(body: Body, policy: Policy, max_bytes: int, resent: Resent) -> Prepared:
    data = _unpacked(body.data, body.coding, max_bytes) if body.coding else body.data
    decoded: Decoded[Span] | Decoded[LogRecord]
    spans: Sequence[Span] = ()
    logs: Sequence[LogRecord] = ()
    if body.signal is Signal.TRACES:
        decoded = decode_traces(data, body.encoding, limited=True)
        spans = decoded.items
    else:
        decoded = decode_logs(data, body.encoding, limited=True)
        logs = decoded.items
    size_bytes = len(data) + _origin_bytes(decoded.items)
    del data

    seen = resent.seen_before(size_bytes)
    redaction = Redaction(policy, seen.cleared)
    refusals = [refusal_record(*lost) for lost in decoded.over_limit]
    logs = [*map(redaction.log, logs), *refusals]
    delivery = pack(map(redaction.span, spans), logs, seen.openings)
    messages = " ".join(decoded.messages), " ".join(decoded.plain_messages)
    receipt = Receipt(decoded.rejected, *messages, len(decoded.items))
    return Prepared(delivery, receipt, size_bytes, [s.trace_id for s in spans if not s.parent_id])


def unpacked_if_small(body: Body, max_bytes: int) -> Body | None:
    if len(body.data) > max_bytes:
        return None
    if body.coding is None:
        return body
    try:
        return Body(body.signal, _unpacked(body.data, body.coding, max_bytes), body.encoding)
    except (TooLargeError, DecodeError):
        return None


def _origin_bytes(items: Sequence[Span | LogRecord]) -> int:
    """A resource and scope are sent once, but packed again for each trace that has them."""
    last: dict[str, object] = {}
    total, scope, size_bytes = 0, None, 0
    for item in items:
        if last.get(item.trace_id) is item.scope:
            continue
        if item.scope is not scope:
            scope, size_bytes = item.scope, len(encode((item.resource, item.scope)))
        last[item.trace_id] = scope
        total += size_bytes
        if total > _MAX_ORIGINS_MIB * MIB:
            what = "MiB of resources and scopes, counted once for each of their traces"
            raise TooManyError(_MAX_ORIGINS_MIB, what)
    return total


def _unpacked(data: bytes, coding: str, max_bytes: int) -> bytes:
    try:
        unpacked = CODINGS[coding](data, max_bytes + 1)
    except EOFError:
        raise DecodeError(f"the body is not valid {coding} data (it ends early)") from None
    except (OSError, zlib.error):
        raise DecodeError(f"the body is not valid {coding} data") from None
    if len(unpacked) > max_bytes:
        raise TooLargeError(max_bytes)
    return unpacked


def _gunzip(data: bytes, max_bytes: int) -> bytes:
    with gzip.GzipFile(fileobj=io.BytesIO(data)) as members:
        return members.read(max_bytes)


def _inflate(data: bytes, max_bytes: int) -> bytes:
    inflater = zlib.decompressobj()
    unpacked = inflater.decompress(data, max_bytes)
    if len(unpacked) < max_bytes and not inflater.eof:
        raise EOFError
    return unpacked


# OTLP asks only for gzip, but Python's exporter also offers deflate.
CODINGS = {"gzip": _gunzip, "x-gzip": _gunzip, "deflate": _inflate}
