"""Whole traces, out of the tables and into them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from runreel_collector.store.duck import adding, facts
from runreel_collector.store.duck.changes import touch
from runreel_collector.store.duck.loans import Shelf
from runreel_collector.store.duck.recent import Memory
from runreel_collector.store.duck.sql import Sql, among, insert
from runreel_collector.store.lifetime import Bundle, RaisedAlert, Remembered
from runreel_collector.store.notes import Note, Verdict
from runreel_collector.store.packing import PackedTrace
from runreel_collector.store.pieces import digest_of
from runreel_collector.store.seals import StoredSeal

_TEXT, _NUMBER = "VARCHAR", "BIGINT"
# In the order of their classes' fields.
_COLUMNS = {
    "notes": dict.fromkeys(("note_id", "trace_id", "anchor", "text"), _TEXT)
    | {"created_ns": _NUMBER, "edited_ns": _NUMBER},
    "seals": {"trace_id": _TEXT, "revision": _NUMBER, "sealed_ns": _NUMBER, "record": "BLOB"},
    "alerts": dict.fromkeys(("rule", "state", "body"), _TEXT)
    | dict.fromkeys(("raised_ns", "due_ns", "attempts"), _NUMBER),
    "alert_memory": dict.fromkeys(("rule", "agent", "item"), _TEXT),
    "verdicts": {"verdict": _TEXT, "set_ns": _NUMBER},
    "pins": {"pinned_ns": _NUMBER},
}


def read(sql: Sql, trace_ids: Sequence[str]) -> list[Bundle]:
    def by_trace(table: str, order: str) -> defaultdict[str, list[Any]]:
        grouped: defaultdict[str, list[Any]] = defaultdict(list)
        query = f"SELECT trace_id, {', '.join(_COLUMNS[table])} FROM db.{table}"
        for row in sql.execute(f"{query} WHERE {among(trace_ids)} ORDER BY {order}").fetchall():
            grouped[row[0]].append(row[1:])
        return grouped

    notes, seals = (
        by_trace("notes", "created_ns, note_id"),
        by_trace("seals", "revision, sealed_ns"),
    )
    alerts, memory = by_trace("alerts", "ALL"), by_trace("alert_memory", "ALL")
    verdicts, pins = by_trace("verdicts", "ALL"), by_trace("pins", "ALL")
    return [
        Bundle(
            head,
            records,
            notes=[Note(*row) for row in notes[head.trace_id]],
            verdict=next((Verdict(row[0]) for row in verdicts[head.trace_id]), None),
            is_pinned=head.trace_id in pins,
            seals=[StoredSeal(*row) for row in seals[head.trace_id]],
            alerts=[RaisedAlert(*row) for row in alerts[head.trace_id]],
            memory=[Remembered(*row) for row in memory[head.trace_id]],
        )
        for head, records in facts.packed(sql, trace_ids)
    ]


def write(sql: Sql, bundles: Sequence[Bundle], shelf: Shelf) -> None:
    received_ns = {one.head.trace_id: one.head.received_ns for one in bundles}
    for head in facts.heads(sql, list(received_ns)).values():
        received_ns[head.trace_id] = max(received_ns[head.trace_id], head.received_ns)
    sound: dict[str, PackedTrace] = {}
    for bundle in bundles:
        trace_id, records = bundle.head.trace_id, bundle.records
        if all(digest_of(record) == key for key, record in records.pieces.items()):
            sound[trace_id] = records
        else:
            # In a revision of its own, where no other trace will look for those keys.
            adding.add(sql, [{trace_id: records}], received_ns.__getitem__, Memory())
    adding.add(sql, [sound], received_ns.__getitem__, Memory(shelf=shelf))

    heads = facts.heads(sql, list(received_ns))
    rows: defaultdict[str, list[object]] = defaultdict(list)
    for bundle in bundles:
        if here := heads.get(bundle.head.trace_id):
            for table, added in _rows(bundle, here.revision).items():
                rows[table] += ({**row, "trace_id": here.trace_id} for row in added)
    for table, columns in _COLUMNS.items():
        insert(sql, table, columns | {"trace_id": _TEXT}, rows[table])
    touch(sql, [head.trace_id for head in heads.values() if head.span_count])


def _rows(bundle: Bundle, revision: int) -> Mapping[str, Iterable[Mapping[str, object]]]:
    head = bundle.head
    return {
        "notes": map(asdict, bundle.notes),
        "seals": (
            asdict(seal) | {"revision": revision if seal.revision == head.revision else 0}
            for seal in bundle.seals
        ),
        "alerts": map(asdict, bundle.alerts),
        "alert_memory": map(asdict, bundle.memory),
        "verdicts": [{"verdict": bundle.verdict, "set_ns": head.received_ns}]
        * bool(bundle.verdict),
        "pins": [{"pinned_ns": head.received_ns}] * bundle.is_pinned,
    }
