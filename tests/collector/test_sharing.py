"""Traces share a resent history on disk. Each must still be read, found and erased by itself."""

import json
import random
from collections import defaultdict
from contextlib import closing

import pytest

from runreel_collector.episodes import EpisodeQuery
from runreel_collector.lifetime import copying
from runreel_collector.store.base import StoreError
from runreel_collector.store.duck import DuckStore, facts, loans, texts
from runreel_collector.store.lifetime import Reason
from runreel_collector.store.packing import pack
from tests.collector.otlp import span
from tests.lifetime.world import episodes_of, noise
from tests.support.traces import says


def words(chat, turn):
    return f"Said-{chat}-{turn}. {noise(f'{chat} {turn}', 1100).hex()}"


def trace_id_of(chat, turn):
    return f"{chat + 1:016x}{turn:016x}"


def call(chat, turn, number=1, last_said=None):
    history = [says("user", words(chat, each)) for each in range((last_said or turn) + 1)]
    attributes = {"gen_ai.operation.name": "chat", "gen_ai.input.messages": json.dumps(history)}
    return span(number, trace_id_of(chat, turn), attributes=attributes)


def ask(store, query):
    with store._database.reading() as sql:
        return sql.execute(query).fetchall()


def on_disk(store, trace_ids):
    with store._database.reading() as sql:
        return {trace.head.trace_id: trace.spans for trace in facts.read(sql, trace_ids)}


def delete(store, *trace_ids):
    store.lifetime.delete(store.lifetime.holdings(trace_ids), Reason.EPISODE, 9)


def copies(store, text):
    pieces = b"".join(record for (record,) in ask(store, "SELECT record FROM db.pieces"))
    lines = "".join(lines for (lines,) in ask(store, "SELECT lines FROM db.chunks"))
    return pieces.count(text.encode()), lines.count(text.lower())


@pytest.fixture
def store(tmp_path):
    with closing(DuckStore(tmp_path / "data")) as opened:
        yield opened


@pytest.mark.parametrize("turns_a_commit", [1, 8])
def test_a_history_that_later_traces_resend_is_stored_and_indexed_once(store, turns_a_commit):
    episodes = episodes_of(store)
    for first in range(0, 8, turns_a_commit):
        store.write([pack([call(0, turn)]) for turn in range(first, first + turns_a_commit)], 1)
        episodes.indexer.refresh()
    assert [copies(store, words(0, turn)) for turn in range(1, 8)] == [(1, 1)] * 7

    found = episodes.list(EpisodeQuery(text="said-0-5")).entries
    assert {one.summary.trace_id for one in found} == {trace_id_of(0, turn) for turn in (5, 6, 7)}
    assert {one.match.snippet.match for one in found} == {"Said-0-5"}


def test_words_go_with_the_last_trace_that_has_them(store):
    store.write([pack([call(0, turn) for turn in range(5)])], 1)
    episodes_of(store).indexer.refresh()
    delete(store, *(trace_id_of(0, turn) for turn in (0, 1, 2, 4)))
    assert on_disk(store, [trace_id_of(0, 3)]) == {trace_id_of(0, 3): [call(0, 3)]}
    assert [copies(store, words(0, turn)) for turn in range(5)] == [(1, 1)] * 4 + [(0, 0)]
    delete(store, trace_id_of(0, 3))
    for table in ("pieces", "loans", "texts", "chunks"):
        assert ask(store, f"FROM db.{table}") == []


def test_nothing_is_borrowed_from_a_write_that_failed(store):
    store.write([pack([span()])], 1)
    with pytest.raises(StoreError):
        store.write([pack([call(0, 3)])], 2**64)
    store.write([pack([call(0, 4)])], 2)
    assert on_disk(store, [trace_id_of(0, 4)]) == {trace_id_of(0, 4): [call(0, 4)]}


def test_a_copy_counts_what_is_borrowed_towards_its_memory(store, monkeypatch):
    store.write([pack([call(0, 20, last_said=20)]), pack([call(0, 21, last_said=20)])], 1)
    lender, borrower = holdings = store.lifetime.holdings(weigh=True)
    assert borrower.weight + borrower.borrowed_weight == lender.weight > 20 * borrower.weight
    monkeypatch.setattr(copying, "_BATCH_BYTES", lender.weight * 3 // 2)
    assert len(list(copying.batches(holdings))) == 2


def test_an_index_from_before_chunks_does_not_stop_a_deletion(store):
    store.write([pack([span()])], 1)
    ask(store, "CREATE TABLE db.texts AS SELECT trace_id, 'words' AS lines FROM db.traces")
    delete(store, span().trace_id)
    assert ask(store, "FROM db.texts") == []


class Walk:
    """Random writes, deletions and rewrites, beside a plain record of what should be there."""

    def __init__(self, store, seed):
        self.store, self.episodes, self.rng = store, episodes_of(store), random.Random(seed)
        self.sent = defaultdict(list)

    def write(self):
        deliveries = []
        for _ in range(self.rng.randint(1, 3)):
            chat, turn = self.rng.randrange(2), self.rng.randrange(8)
            spans = self.sent[trace_id_of(chat, turn)]
            spans.append(call(chat, turn, len(spans) + 1, turn + len(spans)))
            deliveries.append(pack(spans[-1:]))
        self.store.write(deliveries, 1)
        self.episodes.indexer.refresh()

    def delete(self):
        gone = self.rng.sample(sorted(self.sent), min(len(self.sent), self.rng.randint(1, 3)))
        delete(self.store, *gone)
        for trace_id in gone:
            del self.sent[trace_id]

    def rewrite_amid_changes(self):
        database = self.store._database

        def after_changes():
            del database.writes_paused
            for step in self.rng.choices([self.write, self.delete], k=3):
                step()
            return database.writes_paused()

        database.writes_paused = after_changes
        self.store.lifetime.reclaim()

    def check(self):
        assert on_disk(self.store, list(self.sent)) == self.sent
        had = pack(one for spans in self.sent.values() for one in spans)
        bundles = self.store.lifetime.bundles(list(self.sent))
        assert {one.head.trace_id: one.records for one in bundles} == had
        for trace_id, key in ask(self.store, "SELECT trace_id, key FROM db.pieces"):
            assert key in had[trace_id].pieces
        used = ask(self.store, "SELECT DISTINCT chunk FROM db.texts ORDER BY 1")
        assert ask(self.store, "SELECT chunk FROM db.chunks ORDER BY 1") == used

        word = f"Said-{self.rng.randrange(2)}-{self.rng.randrange(8)}."
        found = self.episodes.list(EpisodeQuery(text=word)).entries
        assert {one.summary.trace_id: one.match.snippet.match for one in found} == {
            trace_id: word for trace_id, spans in self.sent.items() if word in str(spans)
        }


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(seed, marks=pytest.mark.thorough) for seed in range(1, 8))]
)
def test_no_order_of_writing_deleting_and_rewriting_loses_or_leaks(store, monkeypatch, seed):
    monkeypatch.setattr(loans, "_SHELF_PIECES", 12)
    monkeypatch.setattr(texts, "_SHARED_CHUNKS", 20)
    walk = Walk(store, seed)
    for _ in range(4):
        for step in (walk.write, walk.write, walk.delete, walk.write, walk.rewrite_amid_changes):
            step()
            walk.check()
