"""What can be asked of the episode list."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum

from runreel_core.analysis.findings import Severity


class QueryError(ValueError):
    """The message is for the user who asked."""


class EpisodeStatus(StrEnum):
    RUNNING = "RUNNING"
    COMPLETED = "COMPLETED"
    FAILED = "FAILED"
    CANCELLED = "CANCELLED"
    UNFINISHED = "UNFINISHED"


class SortKey(StrEnum):
    STARTED_AT = "STARTED_AT"
    DURATION = "DURATION"
    COST = "COST"
    TOKENS = "TOKENS"
    STEPS = "STEPS"
    NAME = "NAME"
    SEVERITY = "SEVERITY"


@dataclass(frozen=True, kw_only=True)
class EpisodeQuery:
    """`since_ns` is inclusive and `until_ns` exclusive, both on the start time."""

    text: str | None = None
    session_id: str | None = None
    status: EpisodeStatus | None = None
    since_ns: int | None = None
    until_ns: int | None = None
    service: str | None = None
    model: str | None = None
    has_errors: bool | None = None
    is_demo: bool | None = None
    # This severity or a worse one.
    min_severity: Severity | None = None
    detector: str | None = None
    sort: SortKey = SortKey.STARTED_AT
    descending: bool = True
    first: int = 50
    after: str | None = None
    # A search for text can give its first page sooner than its count.
    counted: bool = True
    # Otherwise the answer may be from an index that is behind, and says by how much.
    waits: bool = True
