"""The half of the store that holds the index.

Each version and analyzer has rows of its own, so old and new replicas share a store during an
upgrade without undoing each other's work.
"""

from __future__ import annotations

import re
import threading
from collections.abc import Collection, Sequence
from contextlib import suppress
from hashlib import sha256
from typing import Any

from runreel_collector.store.base import (
    IndexEntry,
    IndexPage,
    IndexQuery,
    Outline,
    Selection,
    StoreError,
    TraceHead,
)
from runreel_collector.store.click import counting, heads, rewriting, searching
from runreel_collector.store.click.backlog import Backlog, Covering, announce_undoing
from runreel_collector.store.click.binding import Bound
from runreel_collector.store.click.database import Database
from runreel_collector.store.click.tables import EPISODES, NOW_NS
from runreel_collector.store.entries import outline_of, row_of, shape_shown
from runreel_collector.store.tallies import Bucketing, LabelCount, Tally
from runreel_core.analysis.findings import Analysis

# Rows of another version go once nobody has written one for this long.
_ABANDONED_NS = 24 * 3600 * 10**9


class ClickIndex:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._choosing = threading.Lock()
        # Each a version and an analyzer. They differ until ClickHouse has been reached.
        self._asked = self._in_use = ("", "")
        self._backlogs = {False: Backlog(database), True: Backlog(database)}

    def use_index(self, version: str, analyzer: str) -> None:
        is_start = not any(self._asked)
        self._asked = (_digest(f"{version}; {shape_shown()}"), _digest(analyzer))
        try:
            self.own_entries()
        except StoreError:
            if not is_start:  # A server must be able to start during an outage.
                raise

    def own_entries(self) -> str:
        """A condition on `episodes`."""
        with self._choosing:
            if (asked := self._asked) != self._in_use:
                self._change_to(*asked)
                self._in_use = asked
                self._backlogs = {False: Backlog(self._database), True: Backlog(self._database)}
            return _entries_of(*self._in_use)

    def stale(
        self,
        limit: int | None = None,
        *,
        unanalyzed: bool = False,
        among: Collection[str] | None = None,
        newest_first: bool = False,
    ) -> list[TraceHead]:
        done = Covering("episodes", self.own_entries() + " AND severity IS NOT NULL" * unanalyzed)
        bound = Bound()
        ready = "true" if among is None else bound.among(among)
        due = self._backlogs[unanalyzed].due(
            bound, done, limit, ready=ready, newest_first=newest_first
        )
        return [one.head for one in due]

    def write_index(self, entries: Sequence[IndexEntry]) -> None:
        self.own_entries()
        own = dict(zip(("version", "analyzer"), self._in_use, strict=True))
        known = heads.known(self._database, [entry.head.trace_id for entry in entries])
        rows = [
            row_of(entry)
            | {"search_text": entry.text.lines, "origins": entry.text.origins}
            | own
            | trace.covering(entry.head.revision)
            for entry in entries
            if (trace := known.get(entry.head.trace_id)) and entry.head.revision > trace.first_stamp
        ]
        self._database.insert(EPISODES, rows)

    def outline(self, head: TraceHead) -> tuple[Outline, Analysis | None] | None:
        found = self._of_revision(head, "outline, shown, severity IS NOT NULL")
        return outline_of(*found) if found else None

    def rows(self, head: TraceHead) -> str | None:
        return str(found[0]) if (found := self._of_revision(head, "waterfall")) else None

    def search(self, query: IndexQuery) -> IndexPage:
        return searching.search(self._database, self._current(), query)

    def values(self, field: str, containing: str, limit: int | None) -> list[LabelCount]:
        return counting.values(self._database, self._current(), field, containing, limit)

    def tally(self, selection: Selection, fields: Sequence[str], bucketing: Bucketing) -> Tally:
        return counting.tally(self._database, self._current(), selection, fields, bucketing)

    def _current(self) -> str:
        return f"db.episodes FINAL WHERE {self.own_entries()} AND {heads.alive()}"

    def _of_revision(self, head: TraceHead, columns: str) -> Any:
        bound = Bound()
        rows = self._database.rows(
            f"SELECT {columns} FROM {self._current()} AND {bound.among([head.trace_id])} "
            f"AND revision = {head.revision:d} AND outline IS NOT NULL",
            bound,
        )
        return rows[0] if rows else None

    def _change_to(self, version: str, analyzer: str) -> None:
        ages = self._database.rows(
            f"SELECT version, analyzer, {NOW_NS} - max(written_ns) AS age_ns FROM db.episodes "
            "GROUP BY version, analyzer ORDER BY age_ns"
        )
        analyzers = [row[1] for row in ages if row[0] == version]
        if analyzers and analyzer not in analyzers:
            self._copy_without_findings(_entries_of(version, analyzers[0]), analyzer)
        others = {row[:2]: row[2] for row in ages if row[:2] != (version, analyzer)}
        if others.pop(self._in_use, None) is not None:
            self._drop([self._in_use])
        if abandoned := [index for index, age_ns in others.items() if age_ns > _ABANDONED_NS]:
            # They only take room, and the next start tries again.
            with suppress(StoreError):
                self._drop(abandoned)

    def _drop(self, indexes: Sequence[tuple[str, str]]) -> None:
        try:
            where = " OR ".join(_entries_of(*index) for index in indexes)
            rewriting.erase(self._database, EPISODES, where)
        finally:
            announce_undoing(self._database)

    def _copy_without_findings(self, source: str, analyzer: str) -> None:
        changed = {"analyzer": f"'{analyzer}'", "severity": "NULL"}
        values = ", ".join(changed.get(name, name) for name in EPISODES.columns)
        self._database.run(
            f"INSERT INTO db.episodes ({', '.join(EPISODES.columns)}) "
            f"SELECT {values} FROM db.episodes FINAL WHERE {source} AND {heads.alive()}"
        )


def _digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()[:16]


def _entries_of(version: str, analyzer: str) -> str:
    # Both are digests, which this keeps true of what was read from the table.
    version, analyzer = (re.sub("[^0-9a-f]", "", digest) for digest in (version, analyzer))
    return f"(version = '{version}' AND analyzer = '{analyzer}')"
