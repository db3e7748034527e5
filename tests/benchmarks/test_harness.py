"""The benchmark's workloads are what they claim to be, and its verdicts follow from its figures."""

import importlib
import json
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pytest
from graphql import build_schema, parse, validate

from runreel_core.assembly import assemble_each
from runreel_core.otlp import Encoding, decode_traces

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def harness():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(ROOT / "benchmarks")
        names = ("bulk", "loads", "ours", "page_queries", "report", "results", "shapes")
        return SimpleNamespace(**{n: importlib.import_module(f"harness.{n}") for n in names})


def spans_of(bodies):
    return [span for body in bodies for span in decode_traces(body, Encoding.PROTOBUF).items]


def totals(load):
    episodes = assemble_each(spans_of(load.bodies))
    assert {e.summary.trace_id: e.summary.span_count for e in episodes} == load.spans_by_trace
    return [
        (
            [step.kind for step in episode.steps],
            [len(call.input) for call in episode.model_calls],
            episode.summary.usage.input_tokens,
            episode.summary.usage.output_tokens,
            episode.summary.cost_usd,
            episode.summary.error_count,
            episode.summary.warning_count,
        )
        for episode in episodes
    ]


def test_the_main_workload_keeps_its_bytes(harness):
    """Saved results are compared only while it does."""
    assert harness.loads.main(4).digest == "cdb3fc4118f00289"


@pytest.mark.parametrize("name", ["openinference", "agents", "singles"])
def test_the_same_runs_sent_another_way_have_the_same_steps_and_totals(harness, name):
    expected = totals(harness.loads.main(4))
    assert all(len(inputs) == 10 and cost_usd > 0 for _, inputs, _, _, cost_usd, *_ in expected)
    assert totals(getattr(harness.loads, name)(4)) == expected


def test_each_agent_sends_a_few_spans_of_its_own(harness):
    lanes = harness.loads.agents(4).lanes
    assert [len({span.trace_id for span in spans_of(lane)}) for lane in lanes] == [1] * 4
    assert {len(spans_of([body])) for lane in lanes for body in lane[:-1]} == {3}


def test_a_chat_resends_its_history_in_each_trace(harness):
    episodes = assemble_each(spans_of(harness.loads.chats(2).bodies))
    assert Counter(one.summary.session_id for one in episodes) == {"chat-0": 40, "chat-1": 40}
    assert all(len(one.steps) == 1 and one.summary.cost_usd > 0 for one in episodes)
    said = []
    for one in episodes[::2]:
        [call] = one.model_calls
        *history, question = [m.parts for m in call.input if m.role != "system"]
        assert history == said
        said += [question, call.output[0].parts]


def test_the_large_store_repeats_no_text_and_plants_words_only_late(harness):
    bulk = harness.bulk.Bulk(seed=0, planted=range(400, 900), stencils=5)
    early, late = list(bulk.bodies_until(400)), list(bulk.bodies_until(900))
    for word in harness.bulk.PLANTED:
        assert word.encode() not in b"".join(early)
        assert word.encode() in b"".join(late)
    assert not any(word.encode() in b"".join(early + late) for word in harness.bulk.ABSENT)
    episodes = assemble_each(spans_of(early + late))
    assert {e.summary.trace_id: e.summary.span_count for e in episodes} == bulk.spans_by_trace
    assert all(len(one.model_calls) == 10 and one.summary.cost_usd > 0 for one in episodes)
    assert not any(one.summary.warning_count for one in episodes)
    assert len({one.summary.session_id for one in episodes}) == len(episodes)
    results = [str(call.result) for one in episodes for call in one.tool_calls]
    assert len(set(results)) == len(results) > 400


def test_its_own_queries_fit_the_schema(harness):
    schema = build_schema((ROOT / "api/schema.graphql").read_text())
    ours = harness.ours
    waiting = harness.page_queries.list_query(waits=True)
    for query in (waiting, ours.LIST, ours._FLAGGED, ours._SEALING, ours._SPAN_COUNTS, ours._RAW):
        assert validate(schema, parse(query)) == []


def test_verdicts_come_only_from_figures_that_can_be_compared(harness, tmp_path):
    def part(workload="a", **figures):
        return {"figures": figures, "workload": workload}

    files = {
        "peers": {
            "runreel": {"http": part(per_cpu_s=1)},
            "mlflow": {"http": part(per_cpu_s=1000), "grpc": {"failure": "No gRPC."}},
            "phoenix": {"http": part(per_cpu_s=200), "grpc": part("b", per_cpu_s=1)},
        },
        "ours": {
            "runreel": {
                "http": part(spans=5045, per_cpu_s=6000),
                "grpc": part(spans=5045, per_cpu_s=4000),
                "queries": part(spans=2000, list_p95_ms=5),
            }
        },
    }
    for name, content in files.items():
        (tmp_path / name).write_text(json.dumps(content))
    text = harness.report.markdown(harness.results.merged([tmp_path / name for name in files]))
    for expected in (
        "HTTP | 6 | at least 5 times MLflow | met |",
        "HTTP | 30 | at least 40 times Phoenix | **missed** |",
        "gRPC | 4 | at least 5 times MLflow over HTTP | **missed** |",
        "gRPC | not measured | at least 40 times Phoenix | unknown |",
        "list, p95 | 5, at only 2,000 spans | under 100 ms | unknown |",
        "MLflow, `grpc`: not measured. No gRPC.",
        "Phoenix, `grpc`: no ratios, since its workload was of another size.",
    ):
        assert expected in text
