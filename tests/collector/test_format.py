"""The stored format of docs/storage.md."""

import gzip
import json
import math
import random
from contextlib import closing
from pathlib import Path

import duckdb
import pytest

from runreel_collector.episodes import EpisodeQuery, Episodes
from runreel_collector.sealing import Keys, Sealer
from runreel_collector.store.alerts import Claim
from runreel_collector.store.base import StoreError
from runreel_collector.store.duck import DuckStore
from runreel_collector.store.duck.formats import FORMAT_VERSION
from runreel_collector.store.lifetime import Deletion, Reason
from runreel_collector.store.notes import Note, Verdict
from runreel_collector.store.packing import pack
from runreel_collector.store.pieces import cut
from runreel_core.pricing import PriceList
from runreel_core.seals.faults import SealState
from runreel_core.spans import Event, Link, LogRecord, Resource, Scope
from tests.collector.otlp import TRACE, exact, span

# Written by the first release from KEPT_SPAN and KEPT_LOG. Never write it again.
KEPT_STORE = Path(__file__).with_name("format-1.duckdb.gz")
HISTORY = [{"role": "user", "content": word * 50} for word in ("one ", "two ", "three ")]
ORIGIN = {
    "resource": Resource({"service.name": "desk"}, 1, "resource-schema"),
    "scope": Scope("library", "1.2", {"s": True}, 2, "scope-schema"),
}
KEPT_SPAN = span(
    parent_id="02" * 8,
    kind=3,
    status_code=2,
    status_message="refused",
    attributes={
        "z": [1, 1.0, True, None, "", math.nan, -0.0, -(2**63), "nul\0é😀"],
        "history": json.dumps(HISTORY),
        "image": bytes(range(256)),
    },
    events=(Event("event", 2**64 - 1, {"short": [{"k": "v" * 127}]}, 3),),
    links=(Link("cd" * 16, "03" * 8, "link=state", 4, {"l": {}}, 5),),
    trace_state="span=state",
    flags=6,
    dropped_attributes=7,
    dropped_events=8,
    dropped_links=9,
    **ORIGIN,
)
KEPT_LOG = LogRecord(
    trace_id=TRACE,
    span_id=KEPT_SPAN.span_id,
    time_ns=10,
    observed_ns=11,
    event_name="details",
    severity_number=12,
    severity_text="INFO",
    body=HISTORY,
    attributes={"a": 1},
    dropped_attributes=13,
    flags=14,
    **ORIGIN,
)
# That file, upgraded and given all that its test reads. Never write it again either.
KEPT_STORE_2 = Path(__file__).with_name("format-2.duckdb.gz")
KEPT_NOTES = [
    Note("0a" * 16, TRACE, KEPT_SPAN.span_id, "nul\0é😀\nsecond line", 15, 16),
    Note("0b" * 16, TRACE, f"{KEPT_SPAN.span_id}/1", "on an inferred step", 17),
    Note("0c" * 16, TRACE, "", "on the episode", 18),
]
# format-3.duckdb.gz is the second file, upgraded, sealed with this key, pinned and deleted from.
KEPT_KEY = "51f34891beeb2e019a1fe0e324f3e1a51388998245775912339f782a4d6d9658"
# format-4.duckdb.gz is the third, with these two added. The second borrows from the first.
KEPT_TURNS = [
    span(1, letters * 16, attributes={"history": json.dumps(HISTORY), "long": "word " * 1000})
    for letters in ("01", "02")
]


def alter(folder, statement):
    with duckdb.connect(folder / "runreel.duckdb") as sql:
        return sql.execute(statement).fetchall()


def test_a_store_of_format_1_opens_whole(tmp_path):
    (tmp_path / "runreel.duckdb").write_bytes(gzip.decompress(KEPT_STORE.read_bytes()))
    with closing(DuckStore(tmp_path)) as store:
        store.write([pack([KEPT_SPAN]), pack(logs=[KEPT_LOG])], 1)
        [trace] = store.read([TRACE])
    assert exact([trace.spans, trace.logs]) == exact([[KEPT_SPAN], [KEPT_LOG]])
    assert trace.head.revision == 1, "a resend was not recognised"


def test_a_store_of_format_1_takes_notes_unless_its_upgrade_fails(tmp_path):
    (tmp_path / "runreel.duckdb").write_bytes(gzip.decompress(KEPT_STORE.read_bytes()))
    alter(tmp_path, "CREATE TABLE alerts (in_the_way INT)")
    tables = alter(tmp_path, "SHOW TABLES")
    with pytest.raises(StoreError, match="from format 1 to 4, so it was left as it was"):
        DuckStore(tmp_path)
    assert alter(tmp_path, "SHOW TABLES") == tables

    alter(tmp_path, "DROP TABLE alerts")
    with closing(DuckStore(tmp_path)) as store:
        store.notes.add(KEPT_NOTES[0])
    with closing(DuckStore(tmp_path)) as store:
        assert store.notes.of_trace(TRACE) == KEPT_NOTES[:1]


def test_an_upgrade_that_fails_at_its_last_table_changes_nothing(tmp_path):
    (tmp_path / "runreel.duckdb").write_bytes(gzip.decompress(KEPT_STORE_2.read_bytes()))
    alter(tmp_path, "CREATE TABLE loans (in_the_way INT)")
    state = "FROM (SHOW TABLES), meta, spans, notes ORDER BY ALL"
    before = alter(tmp_path, state)
    with pytest.raises(StoreError, match="from format 2 to 4, so it was left as it was"):
        DuckStore(tmp_path)
    assert alter(tmp_path, state) == before


def test_an_upgrade_drops_search_text_of_the_old_shape(tmp_path):
    kept = KEPT_STORE.with_name("format-3.duckdb.gz")
    (tmp_path / "runreel.duckdb").write_bytes(gzip.decompress(kept.read_bytes()))
    alter(tmp_path, "CREATE OR REPLACE TABLE texts AS SELECT trace_id, 'old' AS lines FROM traces")
    with closing(DuckStore(tmp_path)) as store:
        store.lifetime.reclaim()
        assert Episodes(store, PriceList()).list(EpisodeQuery(text="work")).total_count == 1


@pytest.mark.parametrize("version", range(2, FORMAT_VERSION + 1))
def test_a_store_of_each_later_format_opens_whole(tmp_path, version):
    kept = KEPT_STORE.with_name(f"format-{version}.duckdb.gz")
    (tmp_path / "runreel.duckdb").write_bytes(gzip.decompress(kept.read_bytes()))
    with closing(DuckStore(tmp_path)) as store:
        if version >= 3:
            keys = Keys(tmp_path / "none.pem", may_create=True, others=lambda: [KEPT_KEY])
            standing = Sealer(store, keys).states([TRACE])[TRACE]
            assert (standing.state, standing.is_trusted) == (SealState.INTACT, True)
            assert store.lifetime.pinned([TRACE]) == {TRACE}
            assert store.lifetime.deletions() == [Deletion(23, Reason.USER, 1, 1, 22, 22)]
        turns = KEPT_TURNS if version >= 4 else []
        for turn in turns:
            assert store.read([turn.trace_id])[0].spans == [turn]
        [trace] = store.read([TRACE])
        assert exact([trace.spans, trace.logs]) == exact([[KEPT_SPAN], [KEPT_LOG]])
        assert store.notes.of_trace(TRACE) == KEPT_NOTES
        assert store.notes.verdicts([TRACE]) == {TRACE: Verdict.BAD}
        store.use_index("1", "1")
        alerts = store.alerts
        assert alerts.use_rules(["sent", "owed"], 99) == {"sent": 20, "owed": 20}
        unchecked = alerts.unchecked("sent", 0, 2**62, 99, 9)
        assert [head.trace_id for head in unchecked] == [turn.trace_id for turn in turns]
        assert alerts.recall("owed", '["desk", ""]') == {'[null, "pay"]': TRACE}
        assert not alerts.enqueue("sent", TRACE, "{}", 99)
        assert alerts.claim("sent", 99, 100) is None
        assert alerts.claim("owed", 99, 100) == Claim(TRACE, '{"url": "/"}', 2)


CARRIERS = {
    "compact JSON": lambda h: {"attributes": {"m": json.dumps(h, separators=(",", ":"))}},
    "indented JSON": lambda h: {"attributes": {"m": json.dumps(h, indent=2)}},
    "inside an object": lambda h: {"attributes": {"m": json.dumps({"messages": h, "n": len(h)})}},
    "escaped twice": lambda h: {"attributes": {"m": json.dumps({"body": json.dumps(h)})}},
    "flattened": lambda h: {
        "attributes": {f"m.{i}.content": m["content"] for i, m in enumerate(h)}
    },
    "structured, in an event": lambda h: {"events": (Event("details", 0, {"m": h}),)},
}


@pytest.mark.parametrize("carrier", CARRIERS)
def test_a_resent_history_is_stored_once(tmp_path, carrier):
    rng = random.Random(0)
    history = [{"role": "user", "content": rng.randbytes(200).hex()} for _ in range(8)]
    with closing(DuckStore(tmp_path)) as store:
        for turn in range(1, 9):
            log = LogRecord(trace_id=TRACE, body=history[:turn]) if "event" in carrier else None
            store.write(
                [pack([span(turn, **CARRIERS[carrier](history[:turn]))], filter(None, [log]))], 1
            )
    rows = alter(
        tmp_path,
        "SELECT record FROM spans UNION ALL SELECT record FROM logs "
        "UNION ALL SELECT record FROM pieces",
    )
    stored = b"".join(record for (record,) in rows)
    assert [stored.count(message["content"].encode()) for message in history] == [1] * 8


@pytest.mark.parametrize("filler", ["x", "é😀", "} ", "{}, "])
def test_a_long_text_is_cut_short_enough_and_the_same_way_whatever_came_before(filler):
    history = [{"content": filler * size} for size in (8170, 8180, 20_000, 5, 4080)]
    openings = {}
    for count in range(1, len(history) + 1):
        sent = span(attributes={"m": json.dumps(history[:count], ensure_ascii=False)})
        assert pack([sent], openings=openings) == pack([sent])
        parts = list(cut(sent.attributes["m"], 0, 8192))
        assert "".join(parts) == sent.attributes["m"]
        assert max(map(len, parts)) <= 8192


def test_a_cut_near_the_bound_or_after_another_ending_is_where_it_always_is():
    text = json.dumps([{"content": "x" * size} for size in (8175, 200)])
    assert len(next(cut(text, 0, 8192))) == 8191
    openings = {}
    for sent in (text, text[:8191] + " and no more of that array" * 9):
        one = span(attributes={"m": sent})
        assert pack([one], openings=openings) == pack([one])


def test_a_long_log_record_has_the_key_that_format_3_gave_it():
    body = json.dumps([{"content": "x" * size} for size in (100, 8176, 20_000, 300)])
    [row] = pack([span(attributes={"": body})], [LogRecord(trace_id=TRACE, body=body)])[TRACE].logs
    assert row.key.hex() == "53871cc105ecb6c8c68c67e700000000"


def test_records_are_compressed_and_nothing_has_a_key(tmp_path):
    with closing(DuckStore(tmp_path)) as store:
        store.write([pack([span(n, attributes={"a": f"{n} " * 99}) for n in range(1, 300)])], 1)
    for table in ("spans", "pieces"):
        used = f"SELECT DISTINCT compression FROM pragma_storage_info('{table}')"
        assert alter(
            tmp_path, f"{used} WHERE segment_type = 'BLOB' AND column_name = 'record'"
        ) == [("ZSTD",)]
    assert alter(tmp_path, "SELECT sum(index_count) FROM duckdb_tables()") == [(0,)]


def test_a_newer_format_is_refused_and_left_untouched(tmp_path):
    DuckStore(tmp_path).close()
    # As a killed newer server would leave it: the change is still in the write-ahead log.
    alter(
        tmp_path,
        "PRAGMA disable_checkpoint_on_shutdown; "
        "UPDATE meta SET value = '5' WHERE name = 'format_version'",
    )
    before = {file.name: file.read_bytes() for file in tmp_path.iterdir()}
    assert len(before) == 2
    with pytest.raises(StoreError, match=r"newer Runreel \(format 5; this one reads format 4\)"):
        DuckStore(tmp_path)
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_another_programs_database_is_refused(tmp_path):
    alter(tmp_path, "CREATE TABLE theirs (a INT)")
    with pytest.raises(StoreError, match="not a Runreel store"):
        DuckStore(tmp_path)


def test_odd_folder_names(tmp_path):
    with pytest.raises(StoreError, match="question mark"):
        DuckStore(tmp_path / "why?")
    with pytest.raises(StoreError, match="UTF-8"):
        DuckStore(tmp_path / "latin-1 \udce9")
    folder = tmp_path / "it's [my] données*; #1"
    for _ in range(2):
        with closing(DuckStore(folder)) as store:
            store.write([pack([span()])], 1)
            assert store.read([TRACE])[0].spans == [span()]
    assert [file.name for file in folder.iterdir()] == ["runreel.duckdb"]


def test_one_damaged_trace_leaves_the_list_whole(tmp_path):
    with closing(DuckStore(tmp_path)) as store:
        store.write([pack([span(), span(1, "cd" * 16)])], 1)
    alter(tmp_path, f"DELETE FROM pieces WHERE trace_id = '{TRACE}'")
    with closing(DuckStore(tmp_path)) as store:
        entries = Episodes(store, PriceList()).list(EpisodeQuery()).entries
    assert [entry.summary.name for entry in entries] == ["work", "(unreadable trace)"]
