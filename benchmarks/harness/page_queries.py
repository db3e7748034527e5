"""What Runreel's pages ask, read from the pages' own GraphQL files."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from graphql import parse, print_ast, separate_operations

from harness.client import BenchError, Client

_PAGES = Path(__file__).parents[2] / "frontend" / "src"
_BADGES = ("ReplayGrade", "Notes", "EpisodeMandates", "EpisodeSeal")
_WAITING = {"wait: false": "wait: true", "findings: findingsIfReady": "... on Episode"}


@cache
def operations() -> Mapping[str, str]:
    document = parse("\n".join(file.read_text() for file in sorted(_PAGES.rglob("*.graphql"))))
    return {name: print_ast(one) for name, one in separate_operations(document).items()}


def list_query(*, waits: bool) -> str:
    """The page's own, or the same with all that was acknowledged and every row's findings."""
    asked = operations()["EpisodeList"]
    for page_s, script_s in _WAITING.items() if waits else ():
        if page_s not in asked:
            raise BenchError(f"The list page no longer asks with `{page_s}`.")
        asked = asked.replace(page_s, script_s)
    return asked


def episode_list(client: Client, search: str | None = None, waits: bool = False) -> Any:
    sort = {"key": "STARTED_AT", "descending": True}
    asked = list_query(waits=waits)
    # The page counts a search's matches after it has shown the first rows.
    found = client.query(asked, first=50, sort=sort, filter={"query": search}, counted=not search)
    return found["episodes"]


def overview(client: Client) -> Any:
    asked = operations()["Overview"]
    return client.query(asked, filter={}, timeZone="UTC", utcOffsetMinutes=0, rows=201)["stats"]


def waterfall(client: Client, trace_id: str) -> list[Any]:
    """The header and the rows, which is what the episode page waits for before it draws."""
    client.query(operations()["EpisodeSummary"], id=trace_id)
    return list(client.query(operations()["EpisodeOutline"], id=trace_id)["episode"]["waterfall"])


def episode_page(client: Client, trace_id: str) -> list[Any]:
    """Also the findings, the context sizes and the last reply, here one after another."""
    rows = waterfall(client, trace_id)
    for name in ("EpisodeFindings", "ContextSizes"):
        client.query(operations()[name], id=trace_id)
    last = max(row.get("step") or 0 for row in rows if row["kind"] == "MODEL")
    ends = {"rootId": rows[0]["id"], "lastCall": last, "hasCall": True}
    client.query(operations()["EpisodeEnds"], id=trace_id, **ends)
    return rows


def badges(client: Client, trace_id: str) -> None:
    """What the episode page asks for its header, without waiting for it."""
    for name in _BADGES:
        client.query(operations()[name], id=trace_id)
    client.query(operations()["Forks"], query=f"meta.runreel.fork_of:{trace_id}", first=0)
