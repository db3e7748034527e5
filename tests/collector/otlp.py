"""Builds OTLP requests with the official protobuf classes, which owe nothing to our decoder."""

import base64
import json
import secrets
import struct

import grpc
import msgspec
from google.protobuf import json_format
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)

from runreel_core.spans import Span

PROTOBUF = {"Content-Type": "application/x-protobuf"}
JSON = {"Content-Type": "application/json"}
START_NS = 1_767_225_600 * 10**9
TRACE = "ab" * 16


def new_trace_id():
    return secrets.token_hex(16)


def trace(number):
    return f"{number:032x}"


def span(number=1, trace_id=TRACE, **fields):
    usual = {"name": "work", "start_ns": START_NS, "end_ns": START_NS + 10**9}
    return Span(trace_id=trace_id, span_id=f"{number:016x}", **usual | fields)


def exact(value):
    """A form whose equality tells 1 from 1.0 from True, sees key order, and matches NaN."""
    if isinstance(value, msgspec.Struct):
        return exact(msgspec.structs.asdict(value))
    if isinstance(value, dict):
        return ("map", [(key, exact(item)) for key, item in value.items()])
    if isinstance(value, list | tuple):
        return ("list", [exact(item) for item in value])
    if isinstance(value, float):
        return ("float", struct.pack("d", value) if value == value else "nan")
    return (type(value).__name__, value)


def _value(value):
    if isinstance(value, list):
        return {"array_value": {"values": [_value(item) for item in value]}}
    if isinstance(value, dict):
        return {"kvlist_value": {"values": _pairs(value)}}
    kinds = {str: "string", bool: "bool", int: "int", float: "double", bytes: "bytes"}
    return {} if value is None else {f"{kinds[type(value)]}_value": value}


def _pairs(attributes):
    return [{"key": key, "value": _value(value)} for key, value in attributes.items()]


def _attributes(owner):
    return {
        "attributes": _pairs(owner.attributes),
        "dropped_attributes_count": owner.dropped_attributes,
    }


def _ids(owner):
    return {
        "trace_id": bytes.fromhex(owner.trace_id),
        "span_id": bytes.fromhex(owner.span_id or ""),
        "flags": owner.flags,
    }


def _scope_group(resource_groups, scopes_field, item):
    group = resource_groups.add(
        resource=_attributes(item.resource), schema_url=item.resource.schema_url
    )
    scope = {"name": item.scope.name, "version": item.scope.version, **_attributes(item.scope)}
    return getattr(group, scopes_field).add(scope=scope, schema_url=item.scope.schema_url)


def traces_request(*spans):
    request = ExportTraceServiceRequest()
    for item in spans:
        _scope_group(request.resource_spans, "scope_spans", item).spans.add(
            **_ids(item),
            **_attributes(item),
            parent_span_id=bytes.fromhex(item.parent_id or ""),
            name=item.name,
            kind=item.kind,
            trace_state=item.trace_state,
            start_time_unix_nano=item.start_ns,
            end_time_unix_nano=item.end_ns,
            status={"code": item.status_code, "message": item.status_message},
            events=[
                {"name": event.name, "time_unix_nano": event.time_ns, **_attributes(event)}
                for event in item.events
            ],
            links=[
                {**_ids(link), **_attributes(link), "trace_state": link.trace_state}
                for link in item.links
            ],
            dropped_events_count=item.dropped_events,
            dropped_links_count=item.dropped_links,
        )
    return request


def logs_request(*logs):
    request = ExportLogsServiceRequest()
    for item in logs:
        _scope_group(request.resource_logs, "scope_logs", item).log_records.add(
            **_ids(item),
            **_attributes(item),
            time_unix_nano=item.time_ns,
            observed_time_unix_nano=item.observed_ns,
            event_name=item.event_name,
            severity_number=item.severity_number,
            severity_text=item.severity_text,
            body=_value(item.body),
        )
    return request


def traces_body(*spans):
    return traces_request(*spans).SerializeToString()


def as_json(request):
    """As the specification has it: hex ids and integer enums."""

    def with_hex_ids(fields):
        for key in fields.keys() & {"traceId", "spanId", "parentSpanId"}:
            fields[key] = base64.b64decode(fields[key]).hex()
        return fields

    stock = json_format.MessageToJson(request, use_integers_for_enums=True)
    return json.dumps(json.loads(stock, object_hook=with_hex_ids)).encode()


def span_count(server, trace_id):
    found = server.graphql("query($id: ID!) { episode(id: $id) { spanCount } }", id=trace_id)
    return found["episode"]["spanCount"] if found["episode"] else 0


def grpc_export(address, body, compression=None):
    with grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
        export = channel.unary_unary("/opentelemetry.proto.collector.trace.v1.TraceService/Export")
        return ExportTraceServiceResponse.FromString(export(body, 120, compression=compression))
