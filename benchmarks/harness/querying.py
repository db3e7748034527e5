"""Times the pages' queries on a large store, idle and during ingest."""

from __future__ import annotations

import itertools
import random
import statistics
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from harness import page_queries
from harness.bulk import ABSENT, PLANTED
from harness.client import BenchError, Client
from harness.growing import BigStore
from harness.ours import Runreel
from harness.results import Figures, Result, p95, timed_ms

FILTERS = (
    "failed_tool:run_sql",
    "model:gpt-4o cost:>0.10",
    "finding:any",
    "has:errors duration:>45s",
    "tokens:>30k tool:fetch_url",
    "status:failed",
)
_ROUNDS = 42
_OVERVIEWS = 5


def idle(store: BigStore) -> Result:
    runreel = Runreel()
    with runreel.serving(store.ensure()) as server:
        client = server.client
        # A kept store may have been indexed by other code.
        runreel.await_finished(server)
        stored = runreel.stored(server)
        figures: Figures = {"spans": stored.total()}
        figures |= _browse(client, _shuffled(stored), lambda done: done < _ROUNDS)
        overviews = [timed_ms(page_queries.overview, client) for _ in range(_OVERVIEWS)]
        figures["overview_ms"] = statistics.median(overviews)
        figures["overview_first_ms"] = overviews[0]
        for name, words in (("recent", PLANTED), ("absent", ABSENT)):
            times_ms = [timed_ms(_search, client, word) for word in words]
            figures[f"{name}_word_ms"] = statistics.median(times_ms)
        figures["peak_mb"] = server.tree.peak_mb()
    return Result(figures)


def during_ingest(store: BigStore, added: int) -> Result:
    """Adds that many spans while the pages ask, and as many again while a script does."""
    runreel = Runreel()
    with store.copy_to_add_to() as (server, stored, bulk), ThreadPoolExecutor(1) as sender:
        ids = _shuffled(stored)

        def while_sending(waits: bool) -> Figures:
            before = bulk.spans
            bodies = list(bulk.bodies_until(before + added))
            sending = sender.submit(timed_ms, Client(server.client.port).export, bodies)
            found = _browse(server.client, ids, lambda done: not (done and sending.done()), waits)
            found["acknowledged_per_s"] = 1000 * (bulk.spans - before) / sending.result()
            runreel.await_queryable(server, stored + bulk.spans_by_trace)
            runreel.await_analysed(server)
            return found

        figures: Figures = {"spans": stored.total(), **while_sending(waits=False)}
        figures |= {f"waiting_{name}": value for name, value in while_sending(waits=True).items()}
        figures["peak_mb"] = server.tree.peak_mb()
    return Result(figures)


def _shuffled(trace_ids: Collection[str]) -> Iterator[str]:
    """No episode comes twice while there are others."""
    return itertools.cycle(random.Random(0).sample([*trace_ids], len(trace_ids)))


def _browse(
    client: Client, unopened: Iterator[str], goes_on: Callable[[int], bool], waits: bool = False
) -> Figures:
    """Lists, filters and opens by turns."""
    filters: Iterator[str] = itertools.cycle(FILTERS)
    times_ms: defaultdict[str, list[float]] = defaultdict(list)
    lists: list[Any] = []
    filtered: list[Any] = []

    def listed(search: str | None) -> None:
        (filtered if search else lists).append(page_queries.episode_list(client, search, waits))

    while goes_on(len(times_ms["list"])):
        times_ms["list"].append(timed_ms(listed, None))
        times_ms["filter"].append(timed_ms(listed, next(filters)))
        trace_id = next(unopened)
        times_ms["open"].append(timed_ms(page_queries.episode_page, client, trace_id))
        times_ms["badges"].append(timed_ms(page_queries.badges, client, trace_id))
    figures: Figures = {"rounds": len(times_ms["list"])}
    for name, times in times_ms.items():
        figures |= {f"{name}_median_ms": statistics.median(times), f"{name}_p95_ms": p95(times)}
    if not waits:
        unchecked = [sum(not row["findings"] for row in page["nodes"]) for page in lists]
        figures["pending_p95"] = p95([page["pendingCount"] for page in lists])
        figures["filter_pending_most"] = max(page["pendingCount"] for page in filtered)
        figures["unchecked_p95"] = p95(unchecked)
    return figures


def _search(client: Client, word: str) -> None:
    found = page_queries.episode_list(client, word)["nodes"]
    if bool(found) != (word in PLANTED):
        raise BenchError(f"A search for {word} found {len(found)} episodes.")
