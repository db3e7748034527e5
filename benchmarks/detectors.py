"""Times the analyzer, with every detector, on a short episode and a long one.

    python benchmarks/detectors.py

Each episode is a support desk that looks orders up and refunds them. Its history grows to the end
and is resent in every call. Some tools fail, and the user speaks now and then.
"""

from __future__ import annotations

import json
import random
import statistics
import sys
import time
from typing import Any

from msgspec.structs import replace

from runreel_collector.importers import read_data
from runreel_core.analysis.analyzer import Analyzer
from runreel_core.assembly import assemble
from runreel_core.episode import Episode
from runreel_core.pricing import PriceList
from workload import Prose

Json = dict[str, Any]

# Steps, the target in milliseconds, and how many runs to take the median of.
TARGETS = ((20, 10, 50), (5000, 1000, 3))
_RULES = "Never refund more than $500. Before any refund, get the user's explicit confirmation."
_TOOLS = {
    "get_order": ["order_id"],
    "search_docs": ["query"],
    "issue_refund": ["order_id", "amount"],
}


def _errand(number: int, rng: random.Random, prose: Prose) -> list[Json]:
    """Ten steps: three tool calls with their requests, and four plain replies."""
    order, total, query = f"A-{10_000 + number}", rng.randint(5, 400), prose(40)
    record = {"order_id": order, "total": total, "status": "delivered", "notes": prose(600)}
    paid = {"error": "card_expired"} if rng.random() < 0.1 else {"refund_id": f"R-{number}"}

    def says(role: str, text: str) -> Json:
        return {"role": role, "content": text}

    def calls(name: str, arguments: Json, result: object) -> list[Json]:
        function, call_id = {"name": name, "arguments": json.dumps(arguments)}, f"{name}-{number}"
        return [
            {"role": "assistant", "tool_calls": [{"id": call_id, "function": function}]},
            {"role": "tool", "tool_call_id": call_id, "content": json.dumps(result)},
        ]

    return [
        says("user", f"I have a problem with something that I bought. {prose(200)}"),
        says("assistant", f"Which order is it? {prose(100)}"),
        says("user", f"It is {order}, and I would like a refund."),
        *calls("get_order", {"order_id": order}, record),
        *calls("search_docs", {"query": query}, [{"text": f"{prose(1500)} {query}"}]),
        says("assistant", f"{prose(300)}. The total is ${total}. Shall I refund it?"),
        says("user", "Yes, please."),
        *calls("issue_refund", {"order_id": order, "amount": total}, paid),
        says("assistant", f"I have refunded ${total} for order {order}. {prose(200)}"),
        says("user", "Thank you."),
        says("assistant", f"You are welcome. {prose(60)}"),
    ]


def episode_of(steps: int, prices: PriceList) -> Episode:
    rng = random.Random(0)
    prose = Prose(rng)
    messages: list[Json] = [{"role": "system", "content": f"{_RULES}\n{prose(4000, spread=0)}"}]
    for number in range(steps // 10):
        messages += _errand(number, rng, prose)
    tools = [
        {"name": name, "parameters": {"properties": {key: {} for key in keys}}}
        for name, keys in _TOOLS.items()
    ]
    line = {"model": "gpt-4o", "messages": messages, "tools": tools}
    imported = read_data(json.dumps(line).encode())
    return assemble(imported.spans, imported.logs, prices)


def main() -> None:
    prices = PriceList()
    analyzer = Analyzer(prices)
    print(f"{len(analyzer.detector_names)} detectors\n")
    print("| Steps | Findings | Median | Processor time | Target |\n|---|---|---|---|---|")
    for steps, target_ms, repeats in TARGETS:
        episode = episode_of(steps, prices)
        wall_ms, processor_ms = [], []
        for _ in range(repeats):
            # An episode keeps its contexts once they are worked out, and a copy does not.
            episode = replace(episode)
            began, used = time.perf_counter(), time.process_time()
            analysis = analyzer.analyze(episode)
            wall_ms.append(1000 * (time.perf_counter() - began))
            processor_ms.append(1000 * (time.process_time() - used))
        if crashes := [gap for gap in analysis.gaps if "failed:" in gap or "could not read" in gap]:
            sys.exit(crashes[0])
        median_ms = statistics.median(wall_ms)
        print(
            f"| {len(episode.steps):,} | {len(analysis.findings)} | {median_ms:,.1f} ms "
            f"| {statistics.median(processor_ms):,.1f} ms | {target_ms:,} ms |"
        )


if __name__ == "__main__":
    main()
