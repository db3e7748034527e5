"""Where the server's CPU goes: each stage by itself, in this process, on the server's workloads.

python benchmarks/stages.py
"""

from __future__ import annotations

import gc
import statistics
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from harness import loads, senders
from harness.loads import Load
from harness.ours import Runreel
from harness.product import data_folder
from runreel_collector.episodes.entries import index_entry, with_findings
from runreel_collector.ingest.resent import Resent
from runreel_collector.sealing import Keys, Sealer
from runreel_collector.store.base import Store
from runreel_collector.store.batches import batches
from runreel_collector.store.duck import DuckStore
from runreel_collector.store.packing import pack
from runreel_core.analysis.analyzer import Analyzer
from runreel_core.assembly import assemble
from runreel_core.otlp import Encoding, decode_traces
from runreel_core.pricing import PriceList
from runreel_core.redaction.policy import Policy
from runreel_core.redaction.records import Redaction

_RUNS = 3
_INDEXED_SPANS = 512


class Clock:
    def __init__(self) -> None:
        self.cpu_s: defaultdict[str, float] = defaultdict(float)

    @contextmanager
    def __call__(self, stage: str) -> Iterator[None]:
        began_s = time.process_time()
        yield
        self.cpu_s[stage] += time.process_time() - began_s


def receive(load: Load, sender_count: int, timed: Clock) -> None:
    """A real server reads metrics as it does spans, and then drops them."""
    with data_folder() as folder, Runreel().serving(folder) as server:
        framed = senders.framed(server.client, load.bodies)
        requests = iter([one.replace(b"/v1/traces", b"/v1/metrics", 1) for one in framed])
        began_s = server.tree.cpu_s()
        senders.at_once(server.client.port, [requests] * sender_count)
        timed.cpu_s["HTTP"] = server.tree.cpu_s() - began_s


def ingest(store: Store, bodies: Sequence[bytes], group: int, timed: Clock) -> None:
    policy, resent = Policy(), Resent()
    for start in range(0, len(bodies), group):
        deliveries = []
        for body in bodies[start : start + group]:
            seen = resent.seen_before(len(body))
            with timed("Decoding"):
                spans = decode_traces(body, Encoding.PROTOBUF, limited=True).items
            with timed("Redaction"):
                clean = list(map(Redaction(policy, seen.cleared).span, spans))
            with timed("Cutting into pieces"):
                deliveries.append(pack(clean, (), seen.openings))
        with timed("Commit"):
            store.write(deliveries, 1)


def index(store: Store, sealer: Sealer, prices: PriceList, timed: Clock) -> None:
    analyze = Analyzer(prices).analyze
    for batch in batches(store.stale(), _INDEXED_SPANS):
        with timed("Reading back, mostly from memory"):
            traces = store.read([head.trace_id for head in batch])
        with timed("Assembly and prices"):
            episodes = {t.head: assemble(t.spans, t.logs, prices) for t in traces}
        with timed("Search text, labels and rows"):
            entries = [index_entry(t, lambda t: episodes[t.head], None) for t in traces]  # noqa: B023
        with timed("Writing the index"):
            store.write_index(entries)
        with timed("Findings"):
            entries = [with_findings(entry, episodes[entry.head], analyze) for entry in entries]
        with timed("Writing the findings"):
            store.write_index(entries)
        with timed("Seals"):
            for trace in traces:
                sealer.draft(trace)
    with timed("Seals"):
        sealer.seal_received_since(0)


def stages_us(load: Load, group: int, prices: PriceList) -> dict[str, float]:
    timed = Clock()
    receive(load, group, timed)
    with data_folder() as folder, closing(DuckStore(folder)) as store:
        store.use_index("1", "1")
        ingest(store, load.bodies, group, timed)
        index(store, Sealer(store, _keys(folder), idle_s=0), prices, timed)
    return {stage: 1e6 * cpu_s / load.spans for stage, cpu_s in timed.cpu_s.items()}


def _keys(folder: Path) -> Keys:
    return Keys(folder / "key.pem", may_create=True, others=list)


def main() -> None:
    gc.set_threshold(50_000)  # as the server does
    prices = PriceList()
    cases = {
        "`http`": (loads.main(240), 1),
        "`singles`": (loads.singles(240), loads.SENDERS),
        "`chat`": (loads.chats(10), 1),
        "One episode of 5,003": (loads.long_episode(5000), 1),
    }
    runs = [[stages_us(*case, prices) for _ in range(_RUNS)] for case in cases.values()]
    print(f"| CPU µs a span | {' | '.join(cases)} |\n{'|---' * (len(cases) + 1)}|")
    for stage in runs[0][0]:
        medians = (statistics.median(run[stage] for run in own) for own in runs)
        print(f"| {stage} | {' | '.join(f'{median:,.0f}' for median in medians)} |")


if __name__ == "__main__":
    main()
