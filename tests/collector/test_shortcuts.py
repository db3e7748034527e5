"""What makes the server fast must not change an answer. These pin counts, never times."""

import gc
import os
import threading
import time
from contextlib import closing
from dataclasses import replace

import pytest

from runreel_collector import backlog as pacing
from runreel_collector.backlog import Backlog
from runreel_collector.episodes import EpisodeQuery, Episodes, unanalyzed
from runreel_collector.episodes.entries import unreadable_entry
from runreel_collector.store import batches
from runreel_collector.store.base import StoreError
from runreel_collector.store.duck import DuckStore, database, facts, recent, searching
from runreel_collector.store.lifetime import Reason
from runreel_collector.store.packing import pack
from runreel_core.analysis.analyzer import Analyzer, Plugin
from runreel_core.pricing import PriceList
from tests.collector.otlp import START_NS, TRACE, span, trace
from tests.support.traces import agent, chat, says

SECOND = 10**9


@pytest.fixture
def store(tmp_path):
    with closing(DuckStore(tmp_path)) as opened:
        yield opened


def tool(result, number=1, trace_id=TRACE, **fields):
    attributes = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.call.result": result}
    return span(number, trace_id, attributes=attributes, **fields)


def on_disk(store, trace_id=TRACE):
    with store._database.reading() as sql:
        return facts.read(sql, [trace_id])


def test_appending_to_a_trace_reads_none_of_it(store, monkeypatch):
    store.write([pack([span(1)])], 1)
    with monkeypatch.context() as patched:
        patched.setattr(facts.Known, "__init__", None)
        store.write([pack([span(1), span(2)])], 2)
        [remembered] = store.read([TRACE])
    assert [remembered] == on_disk(store)
    assert remembered.head.span_count == 2


def test_a_trace_is_looked_up_once_until_it_changes(store, monkeypatch):
    looks, find = [], facts.find

    def find_and_be_overtaken(*given):
        looks.append(found := find(*given))
        if len(looks) == 2:
            store.write([pack([span(3)])], 3)
        return found

    def span_counts():
        return [head.span_count for _ in range(3) for head in store.find(TRACE, 2)]

    monkeypatch.setattr(facts, "find", find_and_be_overtaken)
    store.write([pack([span(1)])], 1)
    assert (span_counts(), len(looks)) == ([1, 1, 1], 1)
    store.write([pack([span(2)])], 2)
    assert (span_counts(), len(looks)) == ([2, 3, 3], 3)
    store.lifetime.delete(store.lifetime.holdings(), Reason.EPISODE, 4)
    assert span_counts() == []


def test_a_trace_that_was_forgotten_still_counts_each_span_once(store, monkeypatch):
    monkeypatch.setattr(recent, "_MAX_BYTES", 0)
    for spans in ([tool("a" * 300)], [span(1, trace(1))], [tool("a" * 300), tool("a" * 300, 2)]):
        store.write([pack(spans)], 1)
    [stored] = store.read([TRACE])
    assert [stored] == on_disk(store)
    assert [one.span_id[-1] for one in stored.spans] == ["1", "2"]


def test_what_a_failed_write_or_a_deletion_took_can_be_sent_again(store):
    store.write([pack([span(1)])], 1)
    with pytest.raises(StoreError):
        store.write([pack([span(2), span(3, start_ns=-1)])], 2)
    assert len(store.read([TRACE])[0].spans) == 1
    store.write([pack([span(2)])], 3)
    assert len(on_disk(store)[0].spans) == 2

    store.lifetime.delete(store.lifetime.holdings(), Reason.EPISODE, 4)
    assert store.read([TRACE]) == []
    store.write([pack([span(1)])], 5)
    assert len(on_disk(store)[0].spans) == 1


def test_work_that_needs_more_memory_than_the_store_allows_itself_gets_it(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "_FIRST_MEMORY_MIB", 8)
    large = tool(os.urandom(20 * 2**20).hex())
    with closing(DuckStore(tmp_path)) as store:
        store.write([pack([large])], 1)
        assert store._database._memory_mib > 8
    with closing(DuckStore(tmp_path)) as store:
        assert store.read([TRACE])[0].spans == [large]


def test_an_entry_that_replaces_a_better_one_is_not_taken_for_done(store):
    store.use_index("1", "a")
    heads = []
    for number in (1, 2):
        store.write([pack([span(number)])], number)
        heads += store.stale()
    older, newer = (unreadable_entry(head, 0) for head in heads)
    for worse, stale in ((replace(newer, analysis=None), []), (older, [newer.head])):
        store.write_index([newer])
        assert store.stale() == store.stale(unanalyzed=True) == []
        store.write_index([worse])
        assert (store.stale(), store.stale(unanalyzed=True)) == (stale, [newer.head])


def test_a_search_that_stops_early_gives_the_pages_of_one_that_counts(store, monkeypatch):
    monkeypatch.setattr(searching, "_EARLY_EPISODES", (4, 8))
    for number in (5, 9, 1, 12, 3, 7, 11, 2, 8, 4, 10, 6):
        words = "filler " * 400 + ("Even" if number % 2 == 0 else "Odd")
        start = {"start_ns": START_NS + number // 3}
        spans = [tool("first " * 400, 1, trace(number), **start), tool(words, 2, trace(number))]
        store.write([pack(spans)], 1)
    episodes = Episodes(store, PriceList())

    def pages(**query):
        found, after = [], None
        while True:
            found.append(page := episodes.list(EpisodeQuery(first=1, after=after, **query)))
            if not page.has_next_page:
                return found
            after = page.end_cursor

    for query in ({"text": "even"}, {"text": "-even", "descending": False}):
        early, counted = pages(counted=False, **query), pages(**query)
        assert [page.entries for page in early] == [page.entries for page in counted]
        assert (early[0].total_count, counted[0].total_count, len(early)) == (None, 6, 6)
    assert {page.entries[0].match.snippet.match for page in pages(text="even")} == {"Even"}


def test_findings_for_what_was_just_listed_need_no_second_assembly(store, assembled):
    episodes = Episodes(store, PriceList())
    store.write([pack([tool("kept")])], 1)
    episodes.indexer.refresh()
    assert TRACE in episodes.analyses([TRACE])
    assert len(assembled) == 1
    assert episodes.count(EpisodeQuery(text="kept")) == 1


def test_a_load_far_too_large_to_keep_leaves_only_its_newest_kept(store, assembled, monkeypatch):
    one_bytes = 10**6
    monkeypatch.setattr(unanalyzed, "_BYTES_A_RECORD", one_bytes)
    monkeypatch.setattr(unanalyzed, "_MAX_BYTES", 3.5 * one_bytes)
    monkeypatch.setattr(unanalyzed, "_OVERRUN_BYTES", 1.5 * one_bytes)
    episodes = Episodes(store, PriceList())
    for numbers, kept in ((range(1, 5), 3), (range(5, 15), 1), (range(15, 18), 3)):
        store.write([pack([span(1, trace(number)) for number in numbers])], 1)
        episodes.indexer.refresh()
        assembled.clear()
        with episodes.indexer.analyzed():
            assert len(assembled) == len(numbers) - kept


def test_reading_and_analysing_leave_nothing_for_the_garbage_collector(store):
    """The server collects seldom, so a cycle would hold on to whole histories."""
    history = [says("user", "why " * 100), says("assistant", "Done."), says("user", "And?")]
    calls = [chat("a", 1, 2, sent=history[:1]), chat("b", 3, 4, sent=history)]
    store.write([pack([agent("root"), *calls])], 1)
    episodes = Episodes(store, PriceList())
    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)
    try:
        assert episodes.indexer.rebuild() == 1
        gc.collect()
        ours = {type(one) for one in gc.garbage if type(one).__module__.startswith("runreel")}
    finally:
        gc.set_debug(0)
        gc.garbage.clear()
    assert ours == set()


def test_a_long_run_that_goes_on_is_not_analysed_after_every_span(store, assembled):
    now_ns = [10 * SECOND]
    indexer = Episodes(store, PriceList(), clock_ns=lambda: now_ns[0]).indexer
    children = [span(number, parent_id="f" * 16) for number in range(1, 1002)]
    store.write([pack(children[:-1])], 1)
    assert indexer.refresh_some()
    store.write([pack(children[-1:])], 2)
    assert not indexer.refresh_some()
    now_ns[0] += 6 * SECOND
    assert indexer.refresh_some()
    assert len(assembled) == 2


def test_a_bulk_sender_waits_until_what_has_ended_is_listed(store, monkeypatch):
    monkeypatch.setattr(pacing, "_MAX_WAIT_S", 120)
    backlog = Backlog()
    episodes = Episodes(store, PriceList(), clock_ns=lambda: 1, backlog=backlog)
    store.write([pack([span(1), span(1, trace(1), parent_id="f" * 16)])], 1)
    backlog.committed([TRACE])
    backlog.give_way()
    assert len(store.stale()) == 2

    monkeypatch.setattr("runreel_collector.episodes.background._POLL_S", 120)
    threads = threading.active_count()
    with episodes.indexer.in_background(lambda: True):
        backlog.committed([TRACE])
        backlog.give_way()
        assert [head.trace_id for head in store.stale()] == [trace(1)]
    assert threading.active_count() <= threads


def backlog_of(store, count, detect):
    store.write([pack([span(1, trace(number)) for number in range(1, count + 1)])], SECOND)
    prices = PriceList()
    return Episodes(store, prices, analyzer=Analyzer(prices, [Plugin("spy", detect)]))


def test_another_query_does_not_wait_for_a_whole_backlog_of_findings(store, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_TRACES", 2)
    analyzed, seen_at = [], []

    def ask():
        with episodes.indexer.analyzed([trace(6)]):
            seen_at.append(len(analyzed))

    def detect(episode):
        analyzed.append(episode.summary.trace_id)
        if len(analyzed) == 1:
            other.start()
            while not episodes.indexer.writer.is_asked_for():
                time.sleep(0.001)
        return []

    other = threading.Thread(target=ask)
    episodes = backlog_of(store, 6, detect)
    with episodes.indexer.analyzed():
        assert sorted(analyzed) == [trace(number) for number in range(1, 7)]
    other.join()
    assert seen_at == [3]


def test_a_stopping_server_gives_up_on_a_backlog_and_keeps_what_was_done(store, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_TRACES", 2)
    episodes = backlog_of(store, 6, lambda _: episodes.indexer.writer.give_up_after(0) or [])
    with pytest.raises(StoreError, match="shutting down"), episodes.indexer.analyzed():
        pass
    assert len(store.stale(unanalyzed=True)) == 4
