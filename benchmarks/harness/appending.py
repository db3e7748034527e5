"""The cost of one more turn in a running episode, short or long, and watched or not."""

from __future__ import annotations

import itertools
import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from opentelemetry.proto.trace.v1.trace_pb2 import Span
from websockets.sync.client import connect
from websockets.typing import Subprotocol

from harness import page_queries, shapes
from harness.client import PATIENCE_S, BenchError, Client
from harness.loads import Load
from harness.ours import LIST, Runreel
from harness.product import Server, data_folder
from harness.results import Figures, Result, ratio

WATCHERS = ("nobody", "list", "page")
_SHORT_STEPS = 20
_APPENDED = 40
# The index rests from a long run for 25 s, so a shorter watch would miss the work that follows.
_APPENDED_WHILE_LISTED = 200
_BATCH = 2
# Above those of the long episode and the warm-up.
_FIRST_SEED = 10
# The pages rest this long between refreshes, so they ask again for every append.
_GAP_S = 0.3


def appending(long_steps: int) -> Result:
    """Each watcher has a short episode of its own, and they share a long one."""
    runreel = Runreel()
    figures: Figures = {"steps": long_steps}
    with data_folder() as folder, runreel.serving(folder) as server:
        sent = runreel.warm_up(server).copy()

        def begin(steps: int, seed: int) -> Iterator[Span]:
            """Sends the episode's first steps, and gives more than will be appended."""
            turns = (steps + len(WATCHERS) * _APPENDED_WHILE_LISTED) // 2 + 1
            spans = shapes.flat(shapes.runs(1, turns, seed))
            first = Load.of(itertools.islice(spans, steps))
            server.client.export(first.bodies)
            sent.update(first.spans_by_trace)
            runreel.await_analysed(server)
            return spans

        def measure(spans: Iterator[Span], watcher: str, length: str) -> None:
            count = _APPENDED_WHILE_LISTED if (watcher, length) == ("list", "long") else _APPENDED
            appended = Load.of(itertools.islice(spans, count), batch=_BATCH)
            sent.update(appended.spans_by_trace)
            stored_ms, listed_ms = _cpu_ms(server, appended, watcher)
            figures[f"{watcher}_{length}_ms"] = stored_ms
            if watcher == "nobody":
                figures[f"stored_{length}_ms"] = stored_ms
                figures[f"nobody_{length}_ms"] = listed_ms

        for seed, watcher in enumerate(WATCHERS, _FIRST_SEED):
            measure(begin(_SHORT_STEPS, seed), watcher, "short")
        long = begin(long_steps, seed=0)
        for watcher in WATCHERS:
            measure(long, watcher, "long")
        for case in ("stored", *WATCHERS):
            long_ms, short_ms = figures[f"{case}_long_ms"], figures[f"{case}_short_ms"]
            figures[f"{case}_growth"] = ratio(long_ms, short_ms)
        runreel.check(server, sent)
    return Result(figures)


def _cpu_ms(server: Server, appended: Load, watcher: str) -> tuple[float, float]:
    """The server's CPU for each append, before and after a last list that waits for them all."""
    [trace_id] = appended.spans_by_trace
    with _watching(server.client, watcher, trace_id) as refresh:
        cpu_s = server.tree.cpu_s()
        for body in appended.bodies:
            server.client.export([body])
            refresh()
            time.sleep(_GAP_S)
        stored_s = server.tree.cpu_s() - cpu_s
        server.client.query(LIST)
        listed_s = server.tree.cpu_s() - cpu_s
    return 1000 * stored_s / len(appended.bodies), 1000 * listed_s / len(appended.bodies)


@contextmanager
def _watching(client: Client, watcher: str, trace_id: str) -> Iterator[Callable[[], None]]:
    """Gives a function that waits for news, as that page does, and then asks what it asks."""
    if watcher == "nobody":
        yield lambda: None
        return
    address = f"{client.url.replace('http', 'ws', 1)}/graphql"
    with connect(address, subprotocols=[Subprotocol("graphql-transport-ws")], proxy=None) as socket:

        def expect(kind: str) -> None:
            if (message := json.loads(socket.recv(PATIENCE_S)))["type"] != kind:
                raise BenchError(f"The subscription sent {message}.")

        def refresh() -> None:
            expect("next")
            if watcher == "list":
                page_queries.episode_list(client)
            else:
                page_queries.episode_page(client, trace_id)

        socket.send(json.dumps({"type": "connection_init"}))
        expect("connection_ack")
        asked = {
            "query": page_queries.operations()["EpisodesChanged"],
            "variables": {"id": trace_id if watcher == "page" else None},
        }
        socket.send(json.dumps({"type": "subscribe", "id": "1", "payload": asked}))
        refresh()
        yield refresh
