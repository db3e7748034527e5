"""Times the comparison of two 5,000-step runs, from assembled episodes to the finished report.

    python benchmarks/compare.py [--steps 5000]

Times are processor time, the median of three.
"""

from __future__ import annotations

import argparse
import json
import random
import statistics
import time
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from runreel_core.assembly import assemble
from runreel_core.compare.report import report
from runreel_core.episode import Episode
from runreel_core.pricing import PriceList
from runreel_core.spans import Span

# A tool's name, and the number that its arguments and result are made from.
Turn = tuple[str, int]


def run_of(turns: list[Turn], order: str = "A-1006") -> Episode:
    trace_id, spans = random.randbytes(16).hex(), list[Span]()

    def add(operation: str, attributes: dict[str, Any], length: int = 1) -> None:
        start_ns = 10**18 + len(spans) * 10**7
        span = Span(
            trace_id=trace_id,
            span_id=f"{len(spans) + 1:016x}",
            parent_id=spans[0].span_id if spans else None,
            name=operation,
            start_ns=start_ns,
            end_ns=start_ns + length * 10**7 - 1,
            attributes={"gen_ai.operation.name": operation}
            | {f"gen_ai.{key}": value for key, value in attributes.items()},
        )
        spans.append(span)

    add("invoke_agent", {"agent.name": "desk"}, 2 * len(turns) + 1)
    asked = [{"role": "user", "parts": [{"type": "text", "content": f"Audit order {order}."}]}]
    for name, number in turns:
        call_id, arguments = random.randbytes(12).hex(), {"order": order, "line": number}
        request = {"type": "tool_call", "id": call_id, "name": name, "arguments": arguments}
        note = f"Line {number} of {order} was packed in box {number % 97} and left on time."
        result = {"request_id": call_id, "note": note, "price": number % 500, "tags": ["a", "b"]}
        reply = [{"role": "assistant", "parts": [request]}]
        messages = {"input.messages": json.dumps(asked), "output.messages": json.dumps(reply)}
        add("chat", {"request.model": "gpt-4o-mini", "usage.input_tokens": 900, **messages})
        call = {"arguments": json.dumps(arguments), "result": json.dumps(result), "id": call_id}
        add("execute_tool", {"tool.name": name, **{f"tool.call.{k}": v for k, v in call.items()}})
    return assemble(spans, (), PriceList())


def cases(count: int) -> Iterator[tuple[str, Episode, Episode]]:
    turns = [(f"tool_{random.randrange(12)}", number) for number in range(count)]
    a = run_of(turns)

    def changed(kept_every: int) -> list[Turn]:
        return [(name, n if n % kept_every == 0 else n + count) for name, n in turns]

    yield "a few steps removed", a, run_of([t for t in turns if t[1] % 200] + turns[:12])
    yield "another order throughout", a, run_of(turns, "A-1007")
    yield "shuffled", a, run_of(random.sample(turns, count))
    yield "one call in a loop", run_of(turns[:1] * count), run_of(turns[:2] * (count // 2))
    yield "every argument changed", a, run_of(changed(count))
    # Gaps of 50 steps a side are the largest in which every pair is weighed.
    yield "worst: changed in stretches of 50", a, run_of(changed(26), "A-1007")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=5000)
    random.seed(0)
    for name, a, b in cases(parser.parse_args().steps // 2):
        times = []
        for _ in range(3):
            start = time.process_time()
            found = report(replace(a), replace(b))  # Copies keep nothing that was worked out.
            times.append(time.process_time() - start)
        print(f"{name:<36}{statistics.median(times):5.2f} s  {found.summary}")


if __name__ == "__main__":
    main()
