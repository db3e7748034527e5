"""The list stays whole while the index cannot be written, in cases that need exact timing."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from runreel_collector.episodes import Episodes, background, writing
from runreel_collector.query import EpisodeQuery
from runreel_collector.store.base import DamagedTraceError, StoreError
from runreel_collector.store.duck import DuckStore, held, texts
from runreel_collector.store.packing import pack
from runreel_core.pricing import PriceList
from tests.collector.otlp import TRACE, span
from tests.faults.harness import WAIT_S
from tests.sdk.harness import wait_for

OTHER = "cd" * 16


class TroubledStore(DuckStore):
    trouble = None

    def write_index(self, entries):
        if self.trouble:
            self.trouble()
        super().write_index(entries)


def no_room():
    raise StoreError("No room.")


def counts(episodes, text=None):
    entries = episodes.list(EpisodeQuery(text=text)).entries
    return {entry.summary.trace_id: entry.summary.span_count for entry in entries}


@pytest.fixture
def store(tmp_path):
    with closing(TroubledStore(tmp_path)) as opened:
        yield opened


@pytest.fixture
def episodes(store):
    """One trace has grown since it was indexed, and another is new."""
    episodes = Episodes(store, PriceList())
    store.write([pack([span(1)])], 1)
    assert counts(episodes) == {TRACE: 1}
    store.write([pack([span(2, name="later"), span(1, OTHER)])], 2)
    return episodes


def test_held_entries_are_seen_and_then_stored(episodes, store, tmp_path):
    store.trouble = no_room
    assert counts(episodes) == {TRACE: 2, OTHER: 1}
    assert counts(episodes, "later") == {TRACE: 2}
    with pytest.raises(StoreError):
        episodes.indexer.refresh_some()
    store.trouble = None
    episodes.indexer.refresh_some()
    store.close()
    with closing(DuckStore(tmp_path)) as again:
        assert again.stale() == []


def test_too_many_to_hold_give_an_error_and_no_part_of_the_list(episodes, store, monkeypatch):
    monkeypatch.setattr(held, "_MAX_SPANS", 2)
    store.trouble = no_room
    with pytest.raises(StoreError, match="No room"):
        counts(episodes)


def test_a_list_goes_round_a_write_that_is_stuck(episodes, store, monkeypatch):
    monkeypatch.setattr(writing, "_STUCK_S", 0)
    reached, freed = threading.Event(), threading.Event()
    store.trouble = lambda: (reached.set(), freed.wait(WAIT_S))
    with ThreadPoolExecutor(1) as thread:
        stuck = thread.submit(episodes.indexer.refresh_some)
        assert reached.wait(WAIT_S)
        assert counts(episodes) == {TRACE: 2, OTHER: 1}
        assert not stuck.done()
        freed.set()
    assert counts(episodes) == {TRACE: 2, OTHER: 1}


def test_many_held_rows_need_no_disk(store, monkeypatch):
    parts = [texts._Part(line, f"later {line}", "") for line in range(15_000)]
    monkeypatch.setattr(texts, "_parts", lambda text: parts)
    episodes = Episodes(store, PriceList())
    store.write([pack([span(1)])], 1)
    store.trouble = no_room
    episodes.indexer.refresh()
    size_bytes = store.size_bytes()
    with store._held.reading():
        assert store.size_bytes() == size_bytes


def test_a_trace_that_has_lost_all_its_spans_holds_up_no_other(episodes, store):
    with store._database.alone() as sql:
        sql.execute("DELETE FROM db.spans WHERE trace_id = ?", [OTHER])
    names = {e.summary.trace_id: e.summary.name for e in episodes.list(EpisodeQuery()).entries}
    assert (names.keys(), names[OTHER]) == ({TRACE, OTHER}, "(unreadable trace)")
    with pytest.raises(DamagedTraceError, match="are missing"):
        episodes.get(OTHER)


def test_the_indexer_outlives_a_bug(episodes, store, monkeypatch):
    def once():
        store.trouble = None
        raise MemoryError

    monkeypatch.setattr(background, "_POLL_S", 0.01)
    store.trouble, episodes.indexer.writer.on_ended = once, lambda trace: 1 / 0
    with episodes.indexer.in_background(lambda: False):
        wait_for(lambda: not store.stale(unanalyzed=True))
    assert store.trouble is None
