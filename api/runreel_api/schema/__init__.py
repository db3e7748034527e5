"""The GraphQL API. Every name in it is a promise to scripts; api/schema.graphql is its export."""

from __future__ import annotations

import json
import logging
from typing import Any

import msgspec
import strawberry
from fastapi import APIRouter
from graphql import GraphQLError
from starlette.requests import HTTPConnection
from starlette.responses import Response
from starlette.websockets import WebSocket
from strawberry.extensions import ValidationCache
from strawberry.fastapi import GraphQLRouter
from strawberry.schema.config import StrawberryConfig
from strawberry.subscriptions import GRAPHQL_TRANSPORT_WS_PROTOCOL
from strawberry.types import ExecutionContext

from runreel_api.access.gate import visit_of
from runreel_api.schema.common import SCALARS
from runreel_api.schema.documents import CACHED_QUERIES, BoundedParser
from runreel_api.schema.guard import Timed, guard
from runreel_api.schema.live import OnlyOverWebSocket, Subscription
from runreel_api.schema.mutations import Mutation
from runreel_api.schema.query import Query
from runreel_api.schema.request import Context, ServerInfo
from runreel_api.schema.steps import Handoff, MemoryOperation, Retrieval
from runreel_collector.episodes import QueryError
from runreel_collector.live import Feed
from runreel_collector.notes import Notes
from runreel_collector.resending import Resender
from runreel_collector.services import Services
from runreel_collector.store.base import StoreError

__all__ = ["ServerInfo", "graphql_router", "schema"]

_log = logging.getLogger(__name__)


class _Schema(strawberry.Schema):
    def process_errors(
        self, errors: list[GraphQLError], execution_context: ExecutionContext | None = None
    ) -> None:
        """A caller's mistake is answered in the reply. Only our own go to the log."""
        for error in errors:
            cause = error.original_error
            if isinstance(cause, StoreError):
                _log.error("A query failed at %s. %s", error.path, cause)
            elif error.path and cause and not isinstance(cause, GraphQLError | QueryError):
                _log.error("A query failed at %s", error.path, exc_info=cause)


schema = _Schema(
    Query,
    Mutation,
    Subscription,
    types=[Handoff, MemoryOperation, Retrieval],
    extensions=[OnlyOverWebSocket, BoundedParser, lambda: ValidationCache(CACHED_QUERIES), Timed],
    config=StrawberryConfig(scalar_map=SCALARS),
)
guard(schema._schema)


class _Router(GraphQLRouter[Context, None]):
    def is_websocket_origin_allowed(self, request: WebSocket, origin: str) -> bool:
        """The gate has checked it, as for every route."""
        return True

    def decode_json(self, data: str | bytes) -> object:
        try:
            return json.loads(data)
        except (RecursionError, ValueError):  # Each is answered as any bad JSON is.
            raise json.JSONDecodeError("Not JSON, or nested too deeply", "", 0) from None

    def encode_json(self, data: object) -> str:
        """Not bytes, which a WebSocket would send as a binary frame."""
        return _encoded(data).decode()

    def create_response(self, response_data: object, sub_response: Response) -> Response:
        """From bytes, which spares a large answer being decoded and encoded again."""
        status = sub_response.status_code or 200
        response = Response(_encoded(response_data), status, media_type="application/json")
        response.headers.raw.extend(sub_response.headers.raw)
        return response


def _encoded(data: object) -> bytes:
    """A value that is JSON already, as a stored waterfall is, passes through unread."""
    try:
        return msgspec.json.encode(data)
    except UnicodeEncodeError:  # Half of a character, which only an escape can carry.
        return json.dumps(data, default=lambda raw: json.loads(bytes(raw))).encode()


def graphql_router(
    services: Services,
    server: ServerInfo,
    notes: Notes,
    feed: Feed,
    resender: Resender,
    query_s: float | None,
) -> APIRouter:
    async def context(connection: HTTPConnection) -> Any:
        return Context(services, server, notes, feed, resender, visit_of(connection), query_s)

    return _Router(
        schema,
        context_getter=context,
        graphql_ide=None,
        subscription_protocols=[GRAPHQL_TRANSPORT_WS_PROTOCOL],
    )
