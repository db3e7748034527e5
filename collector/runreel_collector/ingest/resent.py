"""What small requests have lately held. An agent that sends each span alone resends its history."""

from __future__ import annotations

import time
from dataclasses import dataclass, field

from runreel_collector.ingest.requests import MIB
from runreel_collector.store.packing import Openings
from runreel_core.redaction.repeats import Cleared

_MAX_BYTES = 8 * MIB
# A larger one has enough repeats within itself.
_MAX_REQUEST_BYTES = _MAX_BYTES // 16
_BYTES_A_REQUEST = 2000
_MAX_AGE_S = 60


@dataclass
class Seen:
    cleared: Cleared = field(default_factory=Cleared)
    openings: Openings = field(default_factory=dict)
    size_bytes: int = 0
    since_s: float = field(default_factory=time.monotonic)


class Resent:
    """Only saves time, and holds only text that has passed redaction. Threads may share it."""

    def __init__(self) -> None:
        self._seen = Seen()

    def seen_before(self, request_bytes: int) -> Seen:
        if request_bytes > _MAX_REQUEST_BYTES:
            return Seen()
        if self._seen.size_bytes > _MAX_BYTES:
            self._seen = Seen()
        self._seen.size_bytes += request_bytes + _BYTES_A_REQUEST
        return self._seen

    def expire(self) -> None:
        """Or a quiet server would keep the words of an episode that has since been deleted."""
        if time.monotonic() - self._seen.since_s >= _MAX_AGE_S:
            self._seen = Seen()
