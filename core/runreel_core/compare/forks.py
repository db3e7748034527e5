"""What a fork says of where it came from."""

from __future__ import annotations

from msgspec import Struct

from runreel_core.episode import Episode
from runreel_core.previews import one_line
from runreel_core.replay.attributes import FORK_AT, FORK_EDIT


class Fork(Struct, frozen=True):
    origin: str
    step: int | None
    edit: str | None


def fork_of(episode: Episode) -> Fork | None:
    if not (origin := episode.summary.fork_of):
        return None
    at = episode.metadata.get(FORK_AT, "")
    step = int(at) if at.isdecimal() and len(at) < 10 else None
    return Fork(origin.lower(), step, one_line(episode.metadata.get(FORK_EDIT)))
