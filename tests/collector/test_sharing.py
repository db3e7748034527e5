"""Traces share a resent history on disk. Each must still be read, found and erased by itself."""

import json
import random
from collections import defaultdict
from contextlib import closing

import pytest

from runreel_collector.episodes import EpisodeQuery
from runreel_collector.ingest import Ingest, Signal
from runreel_collector.lifetime import copying
from runreel_collector.store.base import DamagedTraceError, StoreError
from runreel_collector.store.duck import DuckStore, facts, loans, texts
from runreel_collector.store.packing import pack
from runreel_core.otlp import Encoding
from tests.collector.otlp import span, traces_body
from tests.lifetime.world import delete, episodes_of, noise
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


def copies(store, text):
    pieces = b"".join(record for (record,) in ask(store, "SELECT record FROM db.pieces"))
    lines = "".join(lines for (lines,) in ask(store, "SELECT lines FROM db.chunks"))
    return pieces.count(text.encode()), lines.count(text.lower())


def rewrite_amid(store, changes):
    """They come after the large tables are copied, and before the copy catches up."""
    database = store._database

    def after_changes():
        del database.writes_paused
        changes()
        return database.writes_paused()

    database.writes_paused = after_changes
    store.lifetime.reclaim()


@pytest.fixture
def other(tmp_path):
    with closing(DuckStore(tmp_path / "other")) as opened:
        yield opened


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


def test_a_piece_that_was_stored_twice_is_handed_over_twice(store):
    store.write([pack([call(0, 3), call(0, 4)])], 1)
    store.lifetime.set_pinned(trace_id_of(0, 4), True, 1)  # The writer forgets what it stored.
    store.write([pack([call(0, 5), call(0, 6)])], 1)
    delete(store, trace_id_of(0, 3), trace_id_of(0, 5))
    for turn in (4, 6):
        assert on_disk(store, [trace_id_of(0, turn)]) == {trace_id_of(0, turn): [call(0, turn)]}


def test_a_span_that_is_refused_leaves_no_piece(store):
    body = traces_body(call(0, 1), call(0, 1, number=2, last_said=2))
    with closing(Ingest(store, max_trace_spans=1)) as ingest:
        assert ingest.submit(Signal.TRACES, body, Encoding.PROTOBUF).result().rejected == 1
    episodes_of(store).indexer.refresh()
    assert [copies(store, words(0, turn)) for turn in (1, 2)] == [(1, 1), (0, 0)]


def test_nothing_is_borrowed_from_a_write_that_failed(store):
    store.write([pack([span()])], 1)
    with pytest.raises(StoreError):
        store.write([pack([call(0, 3)])], 2**64)
    store.write([pack([call(0, 4)])], 2)
    assert on_disk(store, [trace_id_of(0, 4)]) == {trace_id_of(0, 4): [call(0, 4)]}


def test_a_shared_history_weighs_on_the_trace_whose_deletion_frees_it(store, monkeypatch):
    for turn in (1, 2, 3):
        store.write([pack([call(0, turn, last_said=20)])], 1)
    lender, between, last = holdings = store.lifetime.holdings(weigh=True)
    assert last.weight > 20 * lender.weight == 20 * between.weight
    assert {one.weight + one.shared_weight for one in holdings} == {last.weight}
    monkeypatch.setattr(copying, "_BATCH_BYTES", last.weight * 3 // 2)
    assert len(list(copying.batches(holdings))) == 3
    delete(store, lender.trace_id)
    assert ask(store, "SELECT DISTINCT trace_id FROM db.pieces") == [(last.trace_id,)]


def test_a_loan_reaches_back_one_or_two_shelves_and_is_never_small(monkeypatch):
    monkeypatch.setattr(loans, "_SHELF_PIECES", 2)
    shelf, large, small = loans.Shelf(), {b"large": b"x" * 4096}, {b"small": b"x" * 4095}
    asked = [large, small, small, large, {b"other": b""}, large]
    taken = [shelf.split("", revision, pieces)[1] for revision, pieces in enumerate(asked, 1)]
    assert [loan and loan.sources for loan in taken] == [None, None, None, [1], None, None]


def test_a_restore_shares_across_its_batches_until_something_is_deleted(store, other, monkeypatch):
    monkeypatch.setattr(copying, "_BATCH_TRACES", 1)
    store.write([pack([call(0, turn) for turn in range(2, 6)])], 1)
    episodes_of(other)
    copying.copy_store(store, other)
    assert copies(other, words(0, 1)) == (1, 0)
    delete(other, *(trace_id_of(0, turn) for turn in range(2, 6)))
    other.lifetime.put(store.lifetime.bundles([trace_id_of(0, 5)]))
    assert on_disk(other, [trace_id_of(0, 5)]) == {trace_id_of(0, 5): [call(0, 5)]}


def test_a_restore_does_not_spread_an_altered_piece(store, other):
    store.write([pack([call(0, turn) for turn in (2, 3, 4)])], 1)
    altered, *sound = sorted(
        store.lifetime.bundles([trace_id_of(0, turn) for turn in (2, 3, 4)]),
        key=lambda one: one.head.trace_id,
    )
    pieces = altered.records.pieces
    pieces |= {key: record.replace(b"Said", b"Lied") for key, record in pieces.items()}
    other.lifetime.put([altered, *sound])
    found = on_disk(other, [trace_id_of(0, turn) for turn in (2, 3, 4)])
    assert "Lied" in str(found.pop(trace_id_of(0, 2)))
    assert found == {trace_id_of(0, turn): [call(0, turn)] for turn in (3, 4)}


def test_a_trace_whose_lender_is_damaged_says_so(store):
    store.write([pack([call(0, 3)]), pack([call(0, 4)])], 1)
    ask(store, f"DELETE FROM db.pieces WHERE trace_id = '{trace_id_of(0, 3)}'")
    with pytest.raises(DamagedTraceError):
        on_disk(store, [trace_id_of(0, 4)])


def test_the_first_line_that_matches_is_quoted(store):
    store.write([pack([call(0, 3)])], 1)
    [found] = episodes_of(store).list(EpisodeQuery(text="said-0")).entries
    assert found.match.snippet.after.startswith("-0. ")


def test_a_rewrite_follows_a_hand_over_and_a_chunk_number_used_again(store):
    episodes = episodes_of(store)
    for spans in ([call(0, 3)], [call(0, 4)], [call(1, 0)]):
        store.write([pack(spans)], 1)
        episodes.indexer.refresh()

    def changes():
        delete(store, trace_id_of(0, 3), trace_id_of(1, 0))
        store.write([pack([call(2, 0)])], 1)
        episodes.indexer.refresh()

    rewrite_amid(store, changes)
    assert on_disk(store, [trace_id_of(0, 4)]) == {trace_id_of(0, 4): [call(0, 4)]}
    assert [copies(store, words(chat, 0)) for chat in (1, 2)] == [(0, 0), (1, 1)]


def test_a_rewrite_follows_an_index_that_is_made_again(store):
    episodes = episodes_of(store)
    for chat in (0, 1):
        store.write([pack([call(chat, 0)])], 1)
    episodes.indexer.refresh()
    delete(store, trace_id_of(0, 0))
    rewrite_amid(store, episodes.indexer.rebuild)
    assert episodes.list(EpisodeQuery(text="said-1-0")).total_count == 1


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
        steps = self.rng.choices([self.write, self.delete], k=3)
        rewrite_amid(self.store, lambda: [step() for step in steps])

    def check(self):
        # One at a time, or another trace's loan could make up for a lost piece.
        for trace_id, spans in self.sent.items():
            assert on_disk(self.store, [trace_id]) == {trace_id: spans}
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
