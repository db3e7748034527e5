"""The audit, on traces that no SDK of ours had a part in."""

import pytest

from runreel_core.analysis.analyzer import Analyzer
from runreel_core.mandates import Mandate, mandate_gaps
from runreel_core.mandates.audit import audit
from runreel_core.mandates.stored import DECLARED, Entry, Source, write_entries
from runreel_core.pricing import PriceList
from runreel_core.spans import Resource
from tests.support.recordings import cases, traces_of
from tests.support.traces import agent, asks, chat, episode_of, raised, tool

ORDER = {"order": [["look_up", "refund"]]}


def rule_after(*spans, **rules):
    (mandate,) = audit(episode_of(agent("root"), *spans), [Mandate(**rules)]).mandates
    (rule,) = mandate.rules
    return rule


def verdict(*spans, **rules):
    rule = rule_after(*spans, **rules)
    return rule.result, [breach.step for breach in rule.breaches]


def tools(*names, **fields):
    return [
        tool(f"{name}{at}", at * 10, at * 10 + 5, name, **fields) for at, name in enumerate(names)
    ]


def findings(episode, *mandates):
    found = Analyzer(PriceList(), mandates=mandates).analyze(episode).findings
    return [finding for finding in found if finding.detector == "mandate_breach"]


@pytest.mark.parametrize(
    ("rules", "called", "steps"),
    [
        ({"allowed_tools": ["get_*"]}, "get_a set_a GET_B", [2]),
        ({"allowed_tools": []}, "get_a", [1]),
        ({"forbidden_tools": ["drop"]}, "drop_down drop Drop", [2, 3]),
        (ORDER, "refund look_up refund", [1]),
        (ORDER, "look_up", []),
        ({"order": [["log_in", "*"]]}, "read log_in read", [1]),
        ({"order": [["get_*", "get_secret"]]}, "get_secret", [1]),
        ({"max_steps": 2}, "a b", []),
        ({"max_steps": 2}, "a b c d", [3]),
    ],
)
def test_tools_order_and_steps(rules, called, steps):
    assert verdict(*tools(*called.split()), **rules) == ("breached" if steps else "kept", steps)


def test_the_first_tool_must_have_succeeded_by_then():
    refund = tool("b", 10, 20, "refund")
    assert verdict(tool("a", 1, 5, "look_up", **raised("KeyError")), refund, **ORDER)[1] == [2]
    assert verdict(tool("a", 1, 5, "look_up", result='{"error": "gone"}'), refund, **ORDER)[1] == [
        2
    ]
    assert verdict(tool("a", 1, 5, "look_up", result='{"error": null}'), refund, **ORDER)[1] == []
    assert verdict(tool("a", 1, 15, "look_up"), refund, **ORDER)[1] == [2]


def test_a_limit_is_breached_where_it_is_passed():
    calls = [chat(f"c{at}", at * 10, at * 10 + 5) for at in range(3)]
    assert verdict(*calls, max_tokens=150) == ("kept", [])
    assert verdict(*calls, max_tokens=99) == ("breached", [2])
    assert verdict(*calls, max_cost_usd=1) == ("kept", [])
    assert verdict(*calls, max_cost_usd=0.00003) == ("breached", [3])


def test_what_is_unknown_is_never_kept():
    counted, uncounted = chat("a", 1, 5), chat("b", 10, 15, tokens=None)
    assert verdict(counted, uncounted, max_tokens=99) == ("unknown", [])
    assert verdict(counted, uncounted, max_tokens=9) == ("breached", [1])
    (gap,) = mandate_gaps(episode_of(agent("root"), uncounted), [Mandate(max_tokens=99)])
    assert "could not be checked" in gap
    unpriced = chat("a", 1, 5, more={"gen_ai.request.model": "home-made"})
    assert "no known price" in rule_after(unpriced, max_cost_usd=1).doubt
    assert verdict(chat("a", 1, 5, reply=None), forbidden_tools=["drop"]) == ("unknown", [])
    asked = chat("a", 1, 5, reply=[asks("drop", "1")])
    assert verdict(asked, forbidden_tools=["drop"]) == ("unknown", [])


def test_a_mistyped_tool_is_pointed_out():
    rule = rule_after(*tools("issue_refund"), forbidden_tools=["isue_refund"])
    assert rule.hint == "No tool here matches isue_refund. Was issue_refund meant?"


def test_no_librarys_recording_of_a_forbidden_refund_passes_unremarked():
    mandate = Mandate(forbidden_tools=["issue_refund"])
    for case in cases("emitters"):
        audits = [
            audit(episode_of(*spans, logs=logs), [mandate]) for spans, logs in traces_of(case)
        ]
        rules = [each.mandates[0].rules[0] for each in audits]
        assert any(rule.result != "kept" or rule.hint for rule in rules), case.name


def test_a_mandate_for_one_agent_or_service():
    shop = Resource({"service.name": "shop"})
    spans = [
        tool("outside", 1, 2, "drop"),
        agent("billing", 10, 50),
        tool("inside", 11, 12, "drop", parent="billing"),
        tool("remote", 60, 61, "drop", resource=shop),
    ]
    assert verdict(*spans, forbidden_tools=["drop"], agent="bill*") == ("breached", [2])
    assert verdict(*spans, forbidden_tools=["drop"], service="shop") == ("breached", [3])
    billing = [Mandate(forbidden_tools=["drop"], agent="billing")]
    assert audit(episode_of(agent("root"), *spans), billing).uncovered_steps == (1, 3)
    elsewhere = [Mandate(max_steps=0, agent="legal"), Mandate(max_steps=0, service="bank")]
    assert audit(episode_of(agent("root"), *spans), elsewhere).mandates == ()
    mistyped = [*elsewhere, Mandate(max_steps=0, agent="biling")]
    (problem,) = audit(episode_of(agent("root"), *spans), mistyped).problems
    assert "Was billing meant?" in problem


def test_the_same_mandate_recorded_and_configured_counts_once():
    recorded = Entry(Mandate(name="desk", forbidden_tools=["b", "a"]), Source.CODE)
    root = agent("root", attributes={DECLARED: write_entries([recorded])})
    episode = episode_of(root, *tools("a", arguments={"order": "A-1"}))
    configured = Mandate(forbidden_tools=["a", "b"], enforce=True)
    (mandate,) = audit(episode, [configured]).mandates
    assert (mandate.name, mandate.sources, mandate.is_enforced) == (
        "desk",
        ("code", "server"),
        False,
    )
    (finding,) = findings(episode, configured)
    assert (finding.severity, finding.step) == ("high", 1)
    assert "A-1" in finding.evidence[0].quote


def test_a_loop_does_not_flood_the_findings():
    episode = episode_of(agent("root"), *tools(*["drop"] * 50))
    found = findings(episode, Mandate(forbidden_tools=["drop"]))
    assert len(found) == 20
    assert sum("30 more calls" in finding.message for finding in found) == 1


@pytest.mark.parametrize("stored", ['{"version": 2}', "[", "7", '{"version":1,"mandates":[{}]}'])
def test_a_recorded_mandate_that_cannot_be_read_is_said(stored):
    (problem,) = audit(episode_of(agent("root", attributes={DECLARED: stored}))).problems
    assert "not checked" in problem
