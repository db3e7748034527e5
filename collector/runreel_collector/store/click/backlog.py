"""Finds the traces that some background work has yet to deal with.

There is no queue to fall out of: the work's own rows name the commits that they cover, and any
other commit is still to do. Only to save reading, a process skips the time that it found done.
"""

from __future__ import annotations

import time
from dataclasses import dataclass

from runreel_collector.store.click import heads
from runreel_collector.store.click.binding import Bound
from runreel_collector.store.click.database import Database
from runreel_collector.store.click.heads import Known
from runreel_collector.store.click.tables import META, NOW_NS

# A row may be seen this long after its `written_ns`: a slow insert, or servers' clocks apart.
LATENESS_NS = 120 * 10**9
# What was later still is found by looking at everything, at the start and this often.
_SWEEP_S = 3600
# A replica's own writes come first, so busy replicas seldom do the same work.
_OWN_LEAD_NS = 300 * 10**9
_UNDONE = "undone"


@dataclass(frozen=True)
class Covering:
    """Rows of a table whose `covers` count."""

    table: str
    where: str = "true"

    def holds(self, from_ns: int) -> str:
        """A condition on a commit that was written since then."""
        return (
            f"commit_id IN (SELECT arrayJoin(covers) FROM db.{self.table} "
            f"WHERE written_ns >= {from_ns - LATENESS_NS:d} AND {self.where})"
        )


@dataclass(frozen=True)
class _Progress:
    from_ns: int = 0
    # When some work was last undone, by any replica.
    undone_ns: int = 0
    swept_s: float = float("-inf")


def announce_undoing(database: Database) -> None:
    database.insert(META, [{"name": _UNDONE, "value": ""}])


class Backlog:
    """Of one kind of work. Safe to call from any thread, as any progress that was true stays so."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._progress = _Progress()

    def due(
        self,
        bound: Bound,
        done: Covering,
        limit: int | None,
        *,
        wanted: str = "true",
        ready: str = "true",
        other: Covering | None = None,
        newest_first: bool = False,
    ) -> list[Known]:
        """Traces with a span and a commit that is not done, oldest change first.

        `wanted` and `ready` are conditions on `last_received_ns`, and on `is_other`, which says
        that `other` covers all that is not done. What is not wanted now never will be.
        """
        progress = self._progress
        if time.monotonic() - progress.swept_s > _SWEEP_S:
            progress = _Progress(0, progress.undone_ns, time.monotonic())
        from_ns = progress.from_ns
        is_other = f"min(is_done OR {other.holds(from_ns)})" if other else "false"
        listed = "groupArray" if limit is None else f"groupArraySorted({min(limit + 1, 10**6):d})"
        [(now_ns, undone_ns, oldest_ns, due)] = self._database.rows(
            f"""
            SELECT {NOW_NS}, (SELECT max(written_ns) FROM db.meta WHERE name = '{_UNDONE}'),
                minOrNull(oldest_ns), {listed}(if({ready}, (place, trace_id), ({2**63 - 1}, '')))
            FROM (
                WITH {done.holds(from_ns)} AS is_done
                SELECT trace_id, minIf(written_ns, NOT is_done) AS oldest_ns,
                    max(received_ns) AS last_received_ns, {is_other} AS is_other,
                    {"-" * newest_first}max(stamp) - {_OWN_LEAD_NS}
                        * (argMax(writer, stamp) = {self._database.writer:d}) AS place
                FROM db.commits WHERE written_ns >= {from_ns:d} AND {heads.alive()}
                GROUP BY trace_id HAVING max(has_span) AND NOT min(is_done) AND {wanted}
            )
            """,
            bound,
        )
        if from_ns and undone_ns != progress.undone_ns:
            self._progress = _Progress()
            return self.due(
                bound,
                done,
                limit,
                wanted=wanted,
                ready=ready,
                other=other,
                newest_first=newest_first,
            )
        settled_ns = min(oldest_ns or now_ns, now_ns) - LATENESS_NS
        self._progress = _Progress(max(from_ns, settled_ns), undone_ns, progress.swept_s)
        trace_ids = [trace_id for _, trace_id in sorted(due) if trace_id][:limit]
        known = heads.known(self._database, trace_ids)
        return [known[trace_id] for trace_id in trace_ids if trace_id in known]
