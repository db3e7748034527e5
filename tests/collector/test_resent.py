"""Small requests share the work on a history that they resend. Each must still stand alone."""

import json

import pytest

from runreel_collector.ingest import Signal, resent
from runreel_collector.ingest.preparing import Body, prepare
from runreel_collector.store import pieces
from runreel_core.otlp import Encoding
from runreel_core.redaction import repeats
from runreel_core.redaction.policy import Policy
from tests.collector.otlp import TRACE, span, traces_body

SECRET = "sk-ant-api03-" + "a1B2" * 12
TURNS = [{"role": "user", "content": f"turn {number} " * 60} for number in range(6)]


def call(number, turns):
    return span(number, attributes={"gen_ai.input.messages": json.dumps(turns)})


def prepared(one, memory):
    body = Body(Signal.TRACES, traces_body(one), Encoding.PROTOBUF)
    return prepare(body, Policy(), 10**6, memory).delivery


def test_a_request_is_packed_as_if_it_were_the_first(store):
    leaked = {"role": "tool", "content": f"the key is {SECRET}"}
    histories = [TURNS[:2], TURNS[:4], TURNS[:4], [*TURNS[:4], leaked], TURNS[1:], TURNS[:5]]
    histories.append([*TURNS[:5], "no cut comes before this"])
    memory = resent.Resent()
    calls = [call(number, turns) for number, turns in enumerate(histories, 1)]
    deliveries = [prepared(one, memory) for one in calls]
    assert deliveries == [prepared(one, resent.Resent()) for one in calls]

    store.write([deliveries[3], deliveries[2]], 1)
    redacted, plain = store.read([TRACE])[0].spans
    assert plain == calls[2]
    assert SECRET not in redacted.attributes["gen_ai.input.messages"]


@pytest.mark.parametrize("limit", ["_MAX_BYTES", "_MAX_AGE_S"])
def test_what_was_resent_is_not_searched_or_cut_again_until_it_is_forgotten(monkeypatch, limit):
    memory, seen = resent.Resent(), []
    prepared(call(1, TURNS[:4]), memory)
    search, encode = repeats.may_hold_secret, pieces.encode
    monkeypatch.setattr(repeats, "may_hold_secret", lambda text: seen.append(text) or search(text))
    monkeypatch.setattr(pieces, "encode", lambda value: seen.append(value) or encode(value))

    def times_read(word):
        return sum(word in text for text in seen)

    prepared(call(2, TURNS[:5]), memory)
    assert (times_read("turn 0"), times_read("turn 4")) == (0, 2)
    monkeypatch.setattr(resent, limit, 0)
    memory.expire()
    prepared(call(3, TURNS), memory)
    assert times_read("turn 0") == 2
