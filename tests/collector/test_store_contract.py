"""What every storage engine must do. conftest.py lists the engines."""

import dataclasses
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from runreel_collector.episodes.entries import unreadable_entry
from runreel_collector.store.base import CallFigures, IndexQuery, Selection, StoreError, TraceHead
from runreel_collector.store.packing import PackedTrace, Row, pack
from runreel_collector.store.tallies import Bucketing, LabelCount
from runreel_core.analysis.findings import Severity
from runreel_core.search.labels import Label
from runreel_core.search.terms import parse_search
from runreel_core.search.text import IndexedText
from runreel_core.spans import LogRecord
from tests.collector import strategies
from tests.collector.otlp import TRACE, exact, span
from tests.collector.strategies import seeded

OTHER = "ac" * 16
EVERYTHING = IndexQuery(selection=Selection(idle_before_ns=0), limit=100)


def log(body):
    return LogRecord(trace_id=TRACE, span_id="01" * 8, body=body)


def read(store, trace_id=TRACE):
    [trace] = store.read([trace_id])
    return trace


def test_every_value_comes_back_exactly(store):
    sent = {}

    @seeded(60)
    @given(
        spans=st.lists(strategies.spans, min_size=1, max_size=3, unique_by=lambda s: s.span_id),
        logs=st.lists(strategies.logs, max_size=2),
    )
    def draw(spans, logs):
        id = f"{len(sent) + 1:032x}"
        sent[id] = [[replace(item, trace_id=id) for item in items] for items in (spans, logs)]

    draw()
    store.write([pack(spans[:1]) for spans, _ in sent.values()], 1)
    store.write([pack(spans[1:], logs) for spans, logs in sent.values()], 2)
    for trace in store.read(list(sent)):
        spans, logs = sent.pop(trace.head.trace_id)
        assert exact(trace.spans) == exact(spans)
        assert exact(trace.logs) == exact(logs)
    assert not sent


def test_what_was_written_is_there_after_reopening(open_store):
    with open_store() as store:
        store.write([pack([span()], [log("hello")])], 7)
    with open_store() as store:
        trace = read(store)
    assert (trace.spans, trace.logs, trace.head.received_ns) == ([span()], [log("hello")], 7)


def test_a_span_counts_once_and_the_first_copy_stays(store):
    store.write([pack([span(), span(name="same request")]), pack([span(name="same commit")])], 1)
    head = read(store).head
    store.write([pack([span(name="later", start_ns=5, end_ns=6)])], 2)
    assert (read(store).spans, read(store).head) == ([span()], head)
    assert head.span_count == 1


def test_traces_do_not_share_span_ids_or_pieces(store):
    attributes = {"prompt": "long " * 100}
    for trace_id in (TRACE, OTHER):
        store.write([pack([span(1, trace_id, attributes=attributes)])], 1)
    assert read(store, OTHER).spans == [span(1, OTHER, attributes=attributes)]


def test_racing_resends_count_once(store):
    def send(first):
        store.write([pack([span(number) for number in range(first, first + 10)], [log("x")])], 1)

    with ThreadPoolExecutor(8) as senders:
        list(senders.map(send, [1, 6, 11] * 4))
    trace = read(store)
    assert sorted(int(item.span_id, 16) for item in trace.spans) == list(range(1, 21))
    assert (trace.head.span_count, len(trace.logs)) == (20, 1)


def test_equal_log_records_are_two_within_a_request_and_one_across_requests(store):
    request = [log("z"), log("yes"), log("yes"), log("a")]
    store.write([pack(logs=request), pack(logs=request)], 1)
    store.write([pack(logs=request[1:2]), pack(logs=[log("late")])], 2)
    assert [item.body for item in read(store).logs] == ["z", "yes", "yes", "a", "late"]


def test_a_history_that_grows_over_commits_reads_back(store):
    history, sent = [], []
    for turn in range(1, 8):
        history.append({"role": "user", "content": f"turn {turn} " * 30})
        sent.append(span(turn, attributes={"text": json.dumps(history), "list": history[:]}))
        store.write([pack(sent[-1:]), pack([span(turn, OTHER)])], turn)
    assert read(store).spans == sent


def test_a_failed_write_keeps_nothing(store):
    impossible = {OTHER: PackedTrace(logs=[Row(b"key", -1, b"")])}
    with pytest.raises(StoreError):
        store.write([pack([span()]), impossible], 1)
    assert store.read([TRACE, OTHER]) == []
    store.write([pack([span()])], 2)
    assert read(store).spans == [span()]


def test_find_matches_prefixes_of_traces_that_have_a_span(store):
    store.write([pack([span(), span(1, OTHER)], [LogRecord(trace_id="ad" * 16)])], 1)
    assert {head.trace_id for head in store.find("a", 5)} == {TRACE, OTHER}
    assert [head.trace_id for head in store.find("ab", 5)] == [TRACE]
    assert len(store.find("a", 1)) == 1
    assert store.find("b", 5) == store.find("%", 5) == []


def test_a_trace_is_stale_until_its_latest_revision_is_indexed(store):
    store.use_index("1", "a")
    store.write([pack(logs=[log("early")])], 1)
    assert store.stale() == []

    store.write([pack([span()])], 2)
    [seen] = store.stale()
    assert seen == TraceHead(TRACE, seen.revision, received_ns=2, span_count=1)
    store.write([pack(logs=[log("while it was being indexed")])], 3)
    store.write_index([unreadable_entry(seen, 0)])
    [newer] = store.stale()

    store.write_index([unreadable_entry(newer, 0)])
    assert store.stale() == []
    assert [hit.received_ns for hit in store.search(EVERYTHING).hits] == [3]


def test_asking_for_part_of_the_backlog_hides_none_of_the_rest(store):
    store.use_index("1", "a")
    for trace_id in (TRACE, OTHER):
        store.write([pack([span(1, trace_id)])], 1)
    older, newer = store.stale()
    assert (older.trace_id, newer.trace_id) == (TRACE, OTHER)
    assert store.stale(1, newest_first=True) == store.stale(among=[OTHER]) == [newer]
    assert store.stale(among=[]) == []
    assert store.stale(newest_first=True) == [newer, older]
    assert store.stale(1) == [older]


def test_what_was_found_done_is_stale_again_once_that_is_undone(store):
    store.use_index("1", "a")
    store.write([pack([span()])], 1)
    [head] = store.stale()
    store.write_index([unreadable_entry(head, 0)])
    assert store.stale() == store.stale(unanalyzed=True) == []
    store.use_index("1", "b")
    assert (store.stale(), store.stale(unanalyzed=True)) == ([], [head])
    store.use_index("2", "b")
    assert store.stale() == [head]


def test_the_index_lasts_until_its_version_changes(open_store):
    with open_store() as store:
        store.use_index("1", "a")
        store.write([pack([span()])], 1)
        store.write_index([unreadable_entry(store.stale()[0], 0)])
    for version, indexed in (("1", 1), ("2", 0)):
        with open_store() as store:
            store.use_index(version, "a")
            assert store.search(EVERYTHING).total_count == indexed
            assert len(store.stale()) == 1 - indexed
            assert read(store).spans == [span()]


def test_another_analyzer_keeps_the_entries_but_not_their_analyses(store):
    store.use_index("1", "a")
    store.write([pack([span()])], 1)
    store.write_index([unreadable_entry(store.stale()[0], 0)])
    for analyzer, is_kept in (("a", True), ("b", False)):
        store.use_index("1", analyzer)
        [hit] = store.search(EVERYTHING).hits
        assert (hit.analysis is not None, not store.stale(unanalyzed=True)) == (is_kept, is_kept)
        assert store.stale() == []


def test_labels_text_and_calls_are_selected_quoted_and_counted(store):
    def entry(trace_id, minute, tool, cost_usd, **fields):
        blank = unreadable_entry(store.find(trace_id, 1)[0], minute * 60 * 10**9)
        return dataclasses.replace(
            blank,
            summary=replace(blank.summary, known_cost_usd=2.0, cost_usd=cost_usd),
            labels=[Label("tool", tool.lower(), tool, minute), Label("agent", "a%", "a%", 1)],
            calls=[CallFigures("m", 5, None, cost_usd, minute * 10.0, False, bool(cost_usd))],
            **fields,
        )

    def selected(query):
        return Selection(idle_before_ns=0, terms=parse_search(query).terms)

    store.use_index("1", "a")
    store.write([pack([span(), span(1, OTHER)])], 0)
    text = IndexedText("é one\nüü two\ntwo again", "first\nsecond\nthird")
    store.write_index([entry(TRACE, 1, "Pay", 2.0, text=text), entry(OTHER, 3, "payé", None)])
    for query, expected in [
        ("tool:pay", [TRACE]),
        ("tool:pay* agent:a%", [OTHER, TRACE]),
        ("-tool:pay,x -two", [OTHER]),
        ("agent:pay", []),
        ("cost:>1 id:ac", [OTHER]),
        ("cost:<3", [TRACE]),
        ("-cost:1 status:running verdict:none", [OTHER, TRACE]),
    ]:
        hits = store.search(IndexQuery(selection=selected(query), limit=9)).hits
        assert [hit.summary.trace_id for hit in hits] == expected, query
    quoting = store.search(dataclasses.replace(EVERYTHING, quoting="two"))
    assert [hit.quoted for hit in quoting.hits] == [None, ("üü two", "second")]
    assert store.values("tool", "É", 5) == [LabelCount("tool", "payé", "payé", 1, 3)]

    tally = store.tally(selected("tool:*"), ["agent"], Bucketing())
    assert tally.labels == [LabelCount("agent", "a%", "a%", 2, 2)]
    assert (tally.totals.unknown_cost, tally.totals.tokens) == (1, None)
    assert dataclasses.astuple(tally.models["m"]) == (10, None, 2.0, 2, 1, 2, 20.0, 29.0)
    assert tally.severities == {(0, Severity.NONE): 1, (2, Severity.NONE): 1}


def test_a_closed_store_says_so(store):
    store.close()
    with pytest.raises(StoreError, match="closed"):
        store.write([pack([span()])], 1)
