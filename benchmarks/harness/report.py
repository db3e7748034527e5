"""The results as Markdown."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from harness import targets
from harness.results import Result, Results
from harness.targets import APPENDS, NAMES, NOT_MEASURED, compared, number

_INGEST = {
    "spans": "spans",
    "per_cpu_s": "spans a CPU second until queryable",
    "finished_per_cpu_s": "the same with findings and seals",
    "queryable_per_s": "spans a second until queryable",
}
_STORED = {"disk_bytes": "disk bytes a span", "peak_mb": "peak memory, MB"}
_COSTS = {
    "spans": "spans",
    "queryable_us": "CPU µs a span until queryable",
    "finished_us": "the same with findings and seals",
}
_WAIT = {"acknowledge_p95_ms": "acknowledgement, p95 ms"}
_BROWSING = {
    "spans": "spans",
    "rounds": "times each was asked",
    **{
        f"{action}_{statistic}_ms": f"{action}, {statistic} ms"
        for action in ("list", "filter", "open", "badges")
        for statistic in ("median", "p95")
    },
    "peak_mb": "peak memory, MB",
}

# For each part: its title, and the figures to show. A saved file has a few more.
_SIDE_BY_SIDE = {
    "http": ("HTTP", _INGEST | _STORED),
    "grpc": ("gRPC", _INGEST),
    "openinference": ("OpenInference", _INGEST | _STORED),
    "agents": ("Many agents", _INGEST | _WAIT | _STORED),
    "chat": ("Chat", _INGEST | _STORED),
    "singles": (
        "One-span requests",
        {"spans": "spans", "acknowledged_per_s": "acknowledged a second"}
        | _INGEST
        | _WAIT
        | {"sender_cpu_percent": "sender's CPU, % of a core"},
    ),
    "start": (
        "Start",
        {
            f"{store}_{figure}": f"{store} store, {unit}"
            for store in ("empty", "existing")
            for figure, unit in (("cpu_s", "CPU seconds"), ("s", "seconds"))
        }
        | {"idle_mb": "idle memory, MB"},
    ),
    "open": (
        "Long episode",
        {"spans": "spans"}
        | {
            f"{view}_{unit.lower()}": f"{label}, {unit}"
            for view, label in (
                ("tree", "tree"),
                ("page", "whole page"),
                ("content", "all content"),
            )
            for unit in ("ms", "MB")
        },
    ),
}
_ALONE = {
    "scale": ("Filling the large store", _COSTS | _STORED),
    "growth": (
        "Adding to a store",
        {
            f"{size}_{figure}": f"{size} store, {label}"
            for size in ("small", "large")
            for figure, label in _COSTS.items()
        },
    ),
    "queries": (
        "Idle store",
        _BROWSING
        | {
            "overview_first_ms": "first overview, ms",
            "overview_ms": "overview, median ms",
            "recent_word_ms": "word in the newest tenth, median ms",
            "absent_word_ms": "absent word, median ms",
        },
    ),
    "busy": (
        "During ingest",
        _BROWSING
        | {
            "pending_p95": "episodes that a list said it was behind on, p95",
            "unchecked_p95": "its rows still without findings, p95",
            "filter_pending_most": "episodes that a filter said it was behind on, at most",
            "acknowledged_per_s": "spans acknowledged a second",
        }
        | {
            f"waiting_{action}_{statistic}_ms": f"{action} that waits, {statistic} ms"
            for action in ("list", "filter")
            for statistic in ("median", "p95")
        },
    ),
    "append": (
        "Appending",
        {
            f"{case}_{length}_ms": f"{length} episode, {how.partition(',')[0]}, CPU ms an append"
            for case, how in APPENDS.items()
            for length in ("short", "long")
        },
    ),
}


def markdown(results: Results) -> str:
    peers = [name for name in NAMES if name in results and name != "runreel"]
    products = [NAMES[name] for name in ("runreel", *peers)]
    ratios = [f"Runreel ÷ {NAMES[peer]}" for peer in peers]
    sections = (
        "\n".join(_provenance(results)),
        _table(("Measure", "Figure", "Target", "Verdict"), targets.rows(results)),
        _table(("Part", "Measure", *products, *ratios), _rows(results, _SIDE_BY_SIDE, peers)),
        _table(("Part", "Measure", "Runreel"), _rows(results, _ALONE, [])),
        "\n".join(_failures(results)),
    )
    return "\n\n".join(filter(None, sections))


def _table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in (heads, *rows)]
    return "\n".join([lines[0], "|---" * len(heads) + "|", *lines[1:]]) if lines[1:] else ""


def _rows(
    results: Results, parts: dict[str, tuple[str, dict[str, str]]], peers: Sequence[str]
) -> Iterator[list[str]]:
    for part, (title, labels) in parts.items():
        ours, *theirs = (results.get(name, {}).get(part, Result()) for name in ("runreel", *peers))
        for figure, label in labels.items():
            if all(result.figures.get(figure) is None for result in (ours, *theirs)):
                continue
            cells = [_cell(result, figure) for result in (ours, *theirs)]
            ratios = [compared(ours, figure, result, figure) for result in theirs]
            shown = ["" if one is None or figure == "spans" else number(one) for one in ratios]
            yield [title, label.capitalize()[0] + label[1:], *cells, *shown]
            title = ""


def _cell(result: Result, figure: str) -> str:
    if (value := result.figures.get(figure)) is not None:
        return number(value)
    return "n/a" if result.figures else NOT_MEASURED


def _provenance(results: Results) -> Iterator[str]:
    for product, parts in results.items():
        setups: dict[str, list[str]] = {}
        for part, result in parts.items():
            if result.figures:
                runs = "one run" if result.runs == 1 else f"median of {result.runs} runs"
                setups.setdefault(f"{result.version}; {result.machine}; {runs}", []).append(part)
        for setup, named in setups.items():
            which = f" ({', '.join(named)})" if len(setups) > 1 else ""
            yield f"- {NAMES.get(product, product)} {setup}{which}."


def _failures(results: Results) -> Iterator[str]:
    for product, parts in results.items():
        for part, result in parts.items():
            ours = results.get("runreel", {}).get(part, result)
            start = f"- {NAMES.get(product, product)}, `{part}`:"
            if result.failure:
                yield f"{start} {NOT_MEASURED}. {' '.join(result.failure.split())}"
            elif ours.figures and ours.machine != result.machine:
                yield f"{start} no ratios, since it ran on another machine."
            elif ours.figures and ours.workload != result.workload:
                yield f"{start} no ratios, since its workload was of another size."
