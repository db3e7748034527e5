"""Traces with something in every table."""

import hashlib

from runreel_collector.episodes import Episodes
from runreel_collector.store.lifetime import Reason
from runreel_collector.store.notes import Note, Verdict
from runreel_collector.store.packing import pack
from runreel_collector.store.seals import StoredSeal
from runreel_core.pricing import PriceList
from runreel_core.spans import LogRecord
from tests.collector.otlp import START_NS, span

DAY_NS = 86_400 * 10**9
NOW_NS = START_NS + 100 * DAY_NS
A, B, C, D = (letter * 32 for letter in "abcd")


def noise(seed, size):
    """Bytes that no compression shortens, so they lie in a file as they are."""
    return hashlib.shake_128(seed.encode()).digest(size)


def run(trace_id, days_old=1, number=1, **attributes):
    start_ns = NOW_NS - days_old * DAY_NS
    return span(number, trace_id, start_ns=start_ns, end_ns=start_ns + 1, attributes=attributes)


def episodes_of(store):
    return Episodes(store, PriceList(), clock_ns=lambda: NOW_NS)


def furnish(store, trace_id, words="words", received_ns=NOW_NS - 5):
    root = run(trace_id, **{"input.value": words, "blob": noise(words, 4000)})
    log = LogRecord(trace_id=trace_id, span_id=root.span_id, body=words)
    store.write([pack([root], [log, log])], received_ns)
    [head] = store.find(trace_id, 1)
    store.notes.add(Note(trace_id, trace_id, "", words, 1))
    store.notes.set_verdict(trace_id, Verdict.BAD, 2)
    store.lifetime.set_pinned(trace_id, True, 3)
    store.seals.add([StoredSeal(trace_id, head.revision, 4, f"seal of {words}".encode())])
    store.alerts.enqueue("rule", trace_id, words, 5)
    store.alerts.remember("rule", "agent", [words], trace_id)


def delete(store, *trace_ids, reason=Reason.EPISODE):
    return store.lifetime.delete(store.lifetime.holdings(trace_ids), reason, NOW_NS)


def held(store):
    return [one.trace_id for one in store.lifetime.holdings()]


def on_disk(folder, marker):
    return [
        file.name for file in folder.rglob("*") if file.is_file() and marker in file.read_bytes()
    ]
