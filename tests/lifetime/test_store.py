"""What every engine must do with whole traces."""

from contextlib import closing
from dataclasses import replace

from runreel_collector.episodes import EpisodeQuery
from runreel_collector.episodes.entries import unreadable_entry
from runreel_collector.lifetime.copying import Copied, copy_store
from runreel_collector.store.duck import DuckStore
from runreel_collector.store.lifetime import Deletion, Reason
from runreel_collector.store.notes import Note, Verdict
from runreel_collector.store.packing import pack
from runreel_collector.store.seals import StoredSeal
from runreel_core.spans import LogRecord
from tests.collector.otlp import span
from tests.lifetime.world import DAY_NS, NOW_NS, A, B, C, D, delete, episodes_of, furnish, held, run


def contents(store, trace_id):
    """Without revisions, which are each store's own."""
    [bundle] = store.lifetime.bundles([trace_id])
    seals = [(s.revision == bundle.head.revision, s.sealed_ns, s.record) for s in bundle.seals]
    lists = {name: list(getattr(bundle, name)) for name in ("notes", "alerts", "memory")}
    return replace(bundle, head=replace(bundle.head, revision=0), seals=seals, **lists)


def test_a_trace_is_dated_by_its_records_unless_their_clock_is_wrong(store):
    unset, ahead = span(1, B, start_ns=5), span(1, C, start_ns=2**64 - 1)
    log = LogRecord(trace_id=D, time_ns=NOW_NS - 50 * DAY_NS, body="x" * 5000)
    store.write([pack([run(A, 40), run(A, 9, 2), unset, ahead], [log])], NOW_NS)
    ages = [(h.trace_id, (NOW_NS - h.dated_ns) / DAY_NS) for h in store.lifetime.holdings()]
    assert ages == [(D, 50), (A, 9), (B, 0), (C, 0)]
    [old] = store.lifetime.holdings(before_ns=NOW_NS - 9 * DAY_NS, weigh=True)
    assert (old.trace_id, old.span_count) == (D, 0)
    assert 5000 < old.weight < 5500
    assert store.lifetime.holdings([]) == []


def test_deleting_takes_every_part_and_late_writers_add_none(store):
    episodes = episodes_of(store)
    furnish(store, B, "kept")
    furnish(store, A, "gone")
    episodes.indexer.refresh()
    kept, [head], cursor = contents(store, B), store.find(A, 1), store.changes.cursor()

    assert [one.trace_id for one in delete(store, A, C)] == [A]
    assert A in store.changes.since(cursor, 9).trace_ids
    day_ns = NOW_NS - DAY_NS
    assert store.lifetime.deletions() == [Deletion(NOW_NS, Reason.EPISODE, 1, 1, day_ns, day_ns)]
    assert delete(store, A) == []
    assert len(store.lifetime.deletions()) == 1

    # Each of these had read the trace before it went.
    store.write_index([unreadable_entry(head, 1)])
    store.seals.add([StoredSeal(A, head.revision, 9, b"late")])
    store.notes.add(Note("late", A, "", "late", 9))
    store.notes.set_verdict(A, Verdict.GOOD, 9)
    store.lifetime.set_pinned(A, True, 9)
    store.alerts.enqueue("late", A, "late", 9)
    store.alerts.remember("rule", "agent", ["late"], A)
    assert store.read([A]) == store.find(A, 1) == []
    assert [one.summary.trace_id for one in episodes.list(EpisodeQuery()).entries] == [B]
    assert store.alerts.recall("rule", "agent") == {"kept": B}

    store.lifetime.reclaim()
    assert store.lifetime.is_erased()
    assert contents(store, B) == kept

    cursor = store.changes.cursor()
    store.write([pack([run(A, number=2)])], NOW_NS)
    assert A in store.changes.since(cursor, 9).trace_ids
    assert store.find(A, 1)[0].revision > head.revision
    anew = contents(store, A)
    assert (len(anew.records.spans), anew.records.logs) == (1, [])
    assert not any([anew.notes, anew.verdict, anew.is_pinned, anew.seals, anew.alerts, anew.memory])


def test_retention_spares_what_was_pinned_or_grew_since_it_looked(store):
    store.write([pack([run(A), run(B), run(C)])], NOW_NS)
    doomed = store.lifetime.holdings()
    cursor = store.changes.cursor()
    store.lifetime.set_pinned(A, True, 1)
    assert A in store.changes.since(cursor, 9).trace_ids
    store.write([pack([run(B, number=2)])], NOW_NS)
    assert store.lifetime.delete(doomed, Reason.MAX_AGE, NOW_NS) == doomed[2:]
    assert held(store) == [A, B]
    assert store.lifetime.pinned([A, B, C]) == {A}
    store.lifetime.set_pinned(A, False, 2)
    assert store.lifetime.pinned([A]) == set()


def test_a_copy_out_and_back_keeps_everything(store, tmp_path):
    store.use_index("1", "1")
    for trace_id in (C, A, B):
        furnish(store, trace_id, f"nul\0é😀 {trace_id}", NOW_NS - ord(trace_id[0]))
    store.write([pack([run(B, number=3), run(B, number=2)])], NOW_NS)
    delete(store, C)
    before = [contents(store, trace_id) for trace_id in (A, B)]
    with closing(DuckStore(tmp_path / "other")) as other:
        assert copy_store(store, other) == Copied(episodes=2, added=2, spans=4, notes=2)
        assert copy_store(store, other) == Copied(episodes=2)
        assert other.lifetime.deletions() == store.lifetime.deletions()
        delete(store, A, B)
        assert copy_store(other, store).added == 2
    assert [contents(store, trace_id) for trace_id in (A, B)] == before
    assert [head.trace_id for head in store.seals.due(2**62, 2**62, 9)] == [B]


def test_a_copy_completes_a_trace_and_changes_nothing_that_is_there(store, tmp_path):
    store.write([pack([run(A, mine=True)])], NOW_NS)
    store.notes.set_verdict(A, Verdict.GOOD, 1)
    with closing(DuckStore(tmp_path / "other")) as other:
        furnish(other, A)
        other.write([pack([run(A, number=2, long="x" * 300)])], 7)
        assert copy_store(other, store) == Copied(episodes=1, completed=1, spans=1, notes=1)
    [trace] = store.read([A])
    assert [one.attributes for one in trace.spans] == [{"mine": True}, {"long": "x" * 300}]
    merged = contents(store, A)
    assert (merged.head.received_ns, merged.verdict) == (NOW_NS, Verdict.GOOD)
    assert merged.seals == [(False, 4, b"seal of words")], "it is of another first span"
