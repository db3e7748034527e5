"""The targets, each with Runreel's figure and a verdict."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from dataclasses import dataclass

from harness.results import Result, Results, ratio

NAMES = {"runreel": "Runreel", "phoenix": "Phoenix", "mlflow": "MLflow"}
NOT_MEASURED = "not measured"
APPENDS = {
    "stored": "until stored",
    "nobody": "listed once at the end",
    "list": "the list watching, its row up to 25 s behind",
    "page": "its page watching",
}
_HOLDS = {"at least": operator.ge, "at most": operator.le, "under": operator.lt}
_MILLION = 1_000_000
# Spans in the main workload. In fewer, fixed costs and the size of an empty store decide.
_MAIN = 5000
_OTHER = 800

Row = tuple[str, str, str, str]


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 or value == round(value) else f"{value:.3g}"


def compared(ours: Result, figure: str, theirs: Result, their_figure: str) -> float | None:
    """Ours over theirs, if both were measured on the same requests and the same machine."""
    if (ours.workload, ours.machine) != (theirs.workload, theirs.machine):
        return None
    return ratio(ours.figures.get(figure), theirs.figures.get(their_figure))


@dataclass(frozen=True)
class _Judge:
    results: Results

    def result(self, product: str, part: str) -> Result:
        return self.results.get(product, {}).get(part, Result())

    def figure(self, name: str) -> float | None:
        part, _, figure = name.partition(".")
        return self.result("runreel", part).figures.get(figure)

    def spans(self, part: str) -> float | None:
        return self.figure(f"{part}.spans")

    def times(self, name: str, peer: str, theirs: str | None = None) -> float | None:
        part, _, figure = name.partition(".")
        their_part, _, their_figure = (theirs or name).partition(".")
        ours = self.result("runreel", part)
        return compared(ours, figure, self.result(peer, their_part), their_figure)


def _row(measure: str, value: float | None, unit: str, bound: str, limit: float) -> Row:
    target = f"{bound} {number(limit)} {unit}"
    if value is None:
        return measure, NOT_MEASURED, target, "unknown"
    verdict = "met" if _HOLDS[bound](value, limit) else "**missed**"
    return measure, number(value), target, verdict


def _at_size(row: Row, size: float | None, wanted: int, unit: str = "spans") -> Row:
    """A smaller run says nothing about a target that is set for that size."""
    if size is None or row[1] == NOT_MEASURED or size >= 0.99 * wanted:
        return row
    return row[0], f"{row[1]}, at only {number(size)} {unit}", row[2], "unknown"


def rows(results: Results) -> Iterator[Row]:
    judge = _Judge(results)
    yield from _ingest(judge)
    yield from _footprint(judge)
    yield from _queries(judge)
    yield from _long_episodes(judge)


def _ingest(judge: _Judge) -> Iterator[Row]:
    for part, protocol in (("http", "HTTP"), ("grpc", "gRPC")):
        measure = f"Spans a CPU second until queryable, {protocol}"
        mlflow = "times MLflow" if part == "http" else "times MLflow over HTTP"
        queryable, finished = f"{part}.per_cpu_s", f"{part}.finished_per_cpu_s"
        same = f"The same with findings and seals finished, {protocol}"
        for name, times, unit, limit in (
            (measure, judge.times(queryable, "mlflow", "http.per_cpu_s"), mlflow, 5),
            (measure, judge.times(queryable, "phoenix"), "times Phoenix", 40),
            (same, judge.times(finished, "mlflow", "http.per_cpu_s"), mlflow, 2.5),
        ):
            yield _at_size(_row(name, times, unit, "at least", limit), judge.spans(part), _MAIN)
    rate = judge.figure("singles.acknowledged_per_s")
    row = _row("Requests of one span from 64 senders", rate, "a second", "at least", 2000)
    yield _at_size(row, judge.spans("singles"), _MAIN)


def _footprint(judge: _Judge) -> Iterator[Row]:
    for value, unit, limit in (
        (judge.figure("http.disk_bytes"), "bytes a span", 1500),
        (judge.times("http.disk_bytes", "phoenix"), "of Phoenix's", 0.1),
        (judge.times("http.disk_bytes", "mlflow"), "of MLflow's", 0.1),
    ):
        yield _at_size(_row("Disk", value, unit, "at most", limit), judge.spans("http"), _MAIN)
    for part in ("openinference", "agents", "chat"):
        figure, measure = f"{part}.disk_bytes", f"Disk, `{part}`"
        shares = [judge.times(figure, peer) for peer in ("phoenix", "mlflow")]
        share = None if None in shares else max(filter(None, shares))
        for row in (
            _row(measure, judge.figure(figure), "bytes a span", "at most", 1500),
            _row(measure, share, "of either peer's", "at most", 0.1),
        ):
            yield _at_size(row, judge.spans(part), _OTHER)
    row = _row(
        "Disk at 1M spans", judge.figure("scale.disk_bytes"), "bytes a span", "at most", 1500
    )
    yield _at_size(row, judge.spans("scale"), _MILLION)
    yield _row("Memory, idle", judge.figure("start.idle_mb"), "MB", "at most", 200)
    for part, doing in (
        ("scale", "loading"),
        ("queries", "queries and searches"),
        ("busy", "queries during ingest"),
    ):
        peak_mb = judge.figure(f"{part}.peak_mb")
        row = _row(f"Memory at 1M spans, {doing}", peak_mb, "MB", "at most", 600)
        yield _at_size(row, judge.spans(part), _MILLION)
    for store in ("empty", "existing"):
        measure = f"Start until ready, on an {store} store"
        share = judge.times(f"start.{store}_cpu_s", "mlflow")
        yield _row(measure, share, "of MLflow's CPU time", "at most", 0.25)
    yield _row("`runreel --help`", judge.figure("help.help_s"), "s", "at most", 0.2)


def _queries(judge: _Judge) -> Iterator[Row]:
    actions = ("list", "filter", "open")
    for measure, name, limit_ms in (
        *((f"{action}, p95", f"queries.{action}_p95_ms", 100) for action in actions),
        ("open during ingest, p95", "busy.open_p95_ms", 250),
        *(
            (f"{action} that may be behind, during ingest, p95", f"busy.{action}_p95_ms", 250)
            for action in ("list", "filter")
        ),
        *(
            (f"{action} that waits, during ingest, p95", f"busy.waiting_{action}_p95_ms", 250)
            for action in ("list", "filter")
        ),
        ("overview page", "queries.overview_ms", 500),
        ("search for a word in the newest tenth", "queries.recent_word_ms", 1000),
        ("search for an absent word", "queries.absent_word_ms", 3000),
    ):
        row = _row(f"At 1M spans: {measure}", judge.figure(name), "ms", "under", limit_ms)
        yield _at_size(row, judge.spans(name.partition(".")[0]), _MILLION)
    for until in ("queryable", "finished"):
        growth = judge.figure(f"growth.{until}")
        small = judge.figure("growth.small_spans") or 100_000
        unit = f"times that at {number(round(small, -3))}"
        row = _row(f"At 1M spans: cost of a span until {until}", growth, unit, "at most", 1.3)
        yield _at_size(row, judge.figure("growth.large_spans"), _MILLION)


def _long_episodes(judge: _Judge) -> Iterator[Row]:
    for view, what in (("tree", "every span without content"), ("content", "with all content")):
        faster = ratio(1, judge.times(f"open.{view}_ms", "phoenix"))
        row = _row(
            f"Opening 5,000 spans, {what}", faster, "times as fast as Phoenix", "at least", 20
        )
        yield _at_size(row, judge.spans("open"), 5000)
    for case, how in APPENDS.items():
        growth = judge.figure(f"append.{case}_growth")
        measure = f"Appending to 5,000 live steps, {how}"
        row = _row(measure, growth, "times a short episode's cost", "at most", 2)
        yield _at_size(row, judge.figure("append.steps"), 5000, "steps")
