"""A list that does not wait for the index must say what it lacks, and then get it."""

import threading
import time

import pytest

from runreel_collector import backlog as pacing
from runreel_collector.backlog import Backlog
from runreel_collector.episodes import (
    EpisodeQuery,
    Episodes,
    SortKey,
    background,
    hurrying,
)
from runreel_collector.store import batches
from runreel_collector.store.base import StoreError
from runreel_collector.store.packing import pack
from runreel_core.analysis.analyzer import Analyzer, Plugin
from runreel_core.pricing import PriceList
from tests.collector.otlp import START_NS, TRACE, span, trace

SECOND = 10**9


def runs(*numbers):
    return [pack([span(1, trace(number), start_ns=START_NS + number) for number in numbers])]


def hurried(episodes, **query):
    return episodes.list(EpisodeQuery(waits=False, **query))


def ids(page):
    return [entry.summary.trace_id for entry in page.entries]


def caught_up(episodes, **query):
    deadline_s = time.monotonic() + 60
    while True:
        page = hurried(episodes, **query)
        if not page.pending_count and all(entry.analysis for entry in page.entries):
            with episodes.indexer.writer.asked():  # The background's turn ends a little later.
                return page
        assert time.monotonic() < deadline_s
        time.sleep(0.01)


@pytest.fixture
def backlog():
    return Backlog()


@pytest.fixture
def detecting():
    """The detectors hang while this is clear."""
    event = threading.Event()
    event.set()
    return event


@pytest.fixture
def now_ns():
    return [10 * SECOND]


@pytest.fixture
def episodes(store, backlog, detecting, now_ns, monkeypatch):
    # The background then does only what it is asked for.
    monkeypatch.setattr(background, "_POLL_S", 600)
    monkeypatch.setattr(hurrying, "_READER_PATIENCE_S", 60)
    monkeypatch.setattr(pacing, "_BULK_S", 600)
    prices = PriceList()
    analyzer = Analyzer(prices, [Plugin("slow", lambda _: detecting.wait() and [])])
    opened = Episodes(store, prices, clock_ns=lambda: now_ns[0], analyzer=analyzer, backlog=backlog)
    with opened.indexer.in_background(lambda: False):
        yield opened
        detecting.set()


def test_a_little_work_is_done_at_once(store, episodes):
    store.write(runs(1, 2), 1)
    page = hurried(episodes)
    assert (ids(page), page.pending_count) == ([trace(2), trace(1)], 0)
    assert all(entry.analysis for entry in page.entries)


def test_with_no_background_all_of_it_is(store, monkeypatch):
    monkeypatch.setattr(batches, "FEW_SPANS", 0)
    store.write(runs(1, 2), 1)
    page = hurried(Episodes(store, PriceList()))
    assert (page.total_count, page.pending_count) == (2, 0)
    assert all(entry.analysis for entry in page.entries)


def test_during_a_bulk_load_what_is_missing_is_counted(store, backlog, episodes, detecting):
    store.write(runs(1), 1)
    assert ids(episodes.list(EpisodeQuery())) == [trace(1)]
    detecting.clear()
    backlog.give_way()
    store.write(runs(2, 3), 2)
    page = hurried(episodes)
    assert (ids(page), page.pending_count) == ([trace(1)], 2)
    detecting.set()
    assert caught_up(episodes).total_count == 3


def test_rows_get_their_findings_ahead_of_the_backlog(store, episodes):
    store.write(runs(1, 2, 3, 4), 1)
    episodes.indexer.refresh()
    page = hurried(episodes, first=1)
    assert (ids(page), page.entries[0].analysis, page.pending_count) == ([trace(4)], None, 0)
    caught_up(episodes, first=1)
    assert [head.trace_id for head in store.stale(unanalyzed=True)] == [trace(1), trace(2)]


@pytest.mark.parametrize("query", [{"text": "severity:none"}, {"sort": SortKey.SEVERITY}])
def test_a_question_about_findings_counts_those_that_are_missing(
    store, episodes, monkeypatch, query
):
    monkeypatch.setattr(batches, "FEW_SPANS", 2)
    store.write(runs(1, 2, 3), 1)
    episodes.indexer.refresh()
    assert hurried(episodes, first=0, **query).pending_count == 3
    assert caught_up(episodes, first=0, **query).total_count == 3


def growing(count, first=1):
    return [pack([span(number, parent_id="f" * 16) for number in range(first, first + count)])]


def test_a_run_that_grows_keeps_its_findings(store, episodes, monkeypatch):
    monkeypatch.setattr(batches, "FEW_SPANS", 0)
    written, write = [], store.write_index
    monkeypatch.setattr(store, "write_index", lambda new: written.extend(new) or write(new))
    for number in (1, 2, 3):
        store.write(growing(1, number), 1)
        caught_up(episodes)
    assert [bool(entry.analysis) for entry in written] == [True] * 3


@pytest.mark.parametrize("text", [None, "status:failed"])
def test_a_long_run_rests_until_it_ends_or_goes_quiet(store, episodes, now_ns, assembled, text):
    store.write(growing(1000), now_ns[0])
    caught_up(episodes, text=text)
    store.write(growing(1, 1001), now_ns[0])
    assert hurried(episodes, text=text).pending_count == 1
    episodes.indexer.catch_up([TRACE])
    assert len(assembled) == 1

    now_ns[0] += 2 * SECOND
    assert caught_up(episodes).entries[0].summary.span_count == 1001
    store.write([pack([span(16**16 - 1)])], now_ns[0])
    episodes.indexer.wake([TRACE])
    assert caught_up(episodes).entries[0].summary.span_count == 1002


def test_after_a_look_summaries_come_first_and_newest_first(store, episodes, now_ns, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_TRACES", 1)
    written, write = [], store.write_index
    monkeypatch.setattr(store, "write_index", lambda new: written.extend(new) or write(new))
    for number in (1, 2):
        store.write(runs(number), 1)
    for number in (3, 4):  # These may still be growing, so only a look gets them indexed.
        store.write(runs(number), now_ns[0])
    episodes.indexer.catch_up([])
    while episodes.indexer.refresh_some():
        pass
    done = [(int(entry.head.trace_id), bool(entry.analysis)) for entry in written]
    assert done == [(4, False), (2, False), (1, False), (1, True), (2, True)]


def test_a_store_that_fails_is_an_error_and_not_a_long_wait(store, episodes, monkeypatch):
    def refuse(_):
        raise StoreError("No space left on device.")

    monkeypatch.setattr(batches, "FEW_SPANS", 0)
    store.write(runs(1), 1)
    with monkeypatch.context() as patched:
        patched.setattr(store, "write_index", refuse)
        patched.setattr(store, "hold_index", lambda _: False, raising=False)
        with pytest.raises(StoreError, match="No space"):
            caught_up(episodes)
    assert caught_up(episodes).total_count == 1
    assert episodes.indexer.hurrying()
