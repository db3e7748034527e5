"""What must hold of replays and forks in every framework. See programs/variations.py."""

import json
import re
import sys

from tests.support.server import RUNREEL
from tests.witness.frameworks.harness import PROGRAMS, run_witnessed

# Each change, and words of the fault that its replay must report.
CHANGES = {
    "prompt": "model call",
    "argument": "check",
    "order": "now comes after",
    "order_of_runs": "now comes after",
    "one_more": "check",
    "one_less": "never asked for",
}
_REEL = "query($ids: [ID!]!) { reel(ids: $ids) }"


def assert_replayed(program, runs, server, folder, *, but=(), python=sys.executable):
    """One `runreel replay` of all the scenarios, with no flag that loosens matching.

    The model and the MCP server stay within reach, so a call that slipped through would be seen.
    """
    but = {*but, *(name for name in runs if "/" in name)}
    chosen = {name: run for name, run in runs.items() if run.episodes and name not in but}
    ids = [episode["id"] for run in chosen.values() for episode in run.episodes]
    reel = folder / "all.reel.json"
    reel.write_text(server.graphql(_REEL, ids=ids)["reel"])
    command = [RUNREEL, "replay", reel, "--format", "json", "--allow-host", "127.0.0.1"]
    command += ["--", python, PROGRAMS / program]
    only = {"WITNESS_ONLY": " ".join(chosen), "RUNREEL": ""}
    process, reports, model = run_witnessed(command, server, folder, only)
    assert process.stdout, process.stderr
    told = json.loads(process.stdout)
    assert (told["miss"], told["drift"], told["grade"], told["exit_code"]) == (None, [], "exact", 0)
    assert (process.returncode, dict(model.exchanges)) == (0, {}), process.stderr
    assert "runreel:" not in process.stderr, process.stderr
    assert {ran["name"]: (ran["result"], ran["error"]) for ran in reports} == {
        name: (run.result, None) for name, run in chosen.items()
    }
    assert told["model_calls"]["recorded"] > 0 < told["tool_calls"]["recorded"]
    # The user's own tool runs where it holds an agent, so that the agent is replayed too.
    really_run = {run["name"] for ran in reports for run in ran["tool_runs"]}
    assert really_run <= {"ask_billing"}


def assert_change_fails(runs, change):
    recorded, same, changed = (runs[f"changes/{name}"] for name in ("recorded", "same", change))
    assert (recorded.error, len(recorded.tool_runs)) == (None, 3)
    assert same.result == {"ending": recorded.result, "faults": []}
    assert changed.error is None, changed.error
    assert CHANGES[change] in " ".join(changed.result["faults"])
    assert (same.exchanges, same.tool_runs, changed.exchanges, changed.tool_runs) == ([],) * 4


def assert_forks_are_as_real(runs):
    """The witness is a real run, whose function itself returns or raises what the fork gives."""
    forks = [name for name in runs if name.endswith("/forked")]
    assert forks
    for name in forks:
        fork, real = runs[name], runs[name.replace("/forked", "/real")]
        recorded = runs[f"{name.rsplit('/', 2)[0]}/recorded"]
        assert (fork.error, real.error, fork.tool_runs) == (None, None, []), name
        assert (recorded.error, len(recorded.tool_runs), len(real.tool_runs)) == (None, 1, 1), name
        assert fork.result == {"ending": real.result, "faults": []}, name
        assert _requests(fork.exchanges) == _requests(real.exchanges[1:]), name
        assert _requests(fork.exchanges) != _requests(recorded.exchanges[1:]), name


def assert_mcp_tools_fork(runs):
    """A server reports its function's exception in a result, so the agent goes on."""
    for kind in ("result", "error"):
        fork = runs[f"mcp/{kind}"]
        assert (fork.error, fork.tool_runs) == (None, [])
        assert fork.result == {"ending": ["Done"], "faults": []}
        (exchange,) = fork.exchanges
        assert f"Edited {kind}" in json.dumps(exchange["request"])


def _requests(exchanges):
    """Without the ids, by which the scripted model counts its replies."""
    return [json.loads(re.sub(r"call_\d+_", "", json.dumps(e["request"]))) for e in exchanges]
