"""A replay or fork as the user asked for it, and the same as a command to run."""

from __future__ import annotations

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from runreel_core.replay.options import Options


def options_from_flags(
    *,
    recorded_tools: Sequence[str] | None,
    mask: Sequence[str] | None,
    ignore: Sequence[str] | None,
    paced: bool,
    any_order: bool = False,
    allow_host: Sequence[str] | None = None,
) -> Options:
    """Those with a default are the flags that `fork` lacks."""
    return Options(
        recorded_tools=tuple(recorded_tools or ()),
        masks=tuple(mask or ()),
        ignore=tuple(ignore or ()),
        any_order=any_order,
        allow_hosts=tuple(allow_host or ()),
        paced=paced,
    )


@dataclass(frozen=True, kw_only=True)
class Request:
    episode: str
    command: tuple[str, ...]
    # Set for a fork.
    at: str | None = None
    edits: Mapping[str, str] = field(default_factory=dict)
    live_model: bool = False
    live_tools: tuple[str, ...] = ()
    options: Options = field(default_factory=Options)
    with_session: bool = False
    saves: bool = False
    data_dir: Path | None = None

    def as_command(self, more: Sequence[str] = ()) -> str:
        name = "replay" if self.at is None else "fork"
        return shlex.join(
            ["runreel", name, self.episode, *self.flags(), *more, "--", *self.command]
        )

    def flags(self) -> list[str]:
        is_fork = self.at is not None
        valued = {
            "--at": () if self.at is None else (self.at,),
            **{f"--{name}": (value,) for name, value in self.edits.items()},
            "--live-tools": self.live_tools,
            "--recorded-tools": self.options.recorded_tools,
            "--mask": self.options.masks,
            "--ignore": self.options.ignore,
            "--allow-host": () if is_fork else self.options.allow_hosts,
            "--data-dir": (str(self.data_dir),) if self.data_dir else (),
        }
        switches = {
            "--live-model": self.live_model and not is_fork,
            "--any-order": self.options.any_order and not is_fork,
            "--save": self.saves and not is_fork,
            "--paced": self.options.paced,
            "--session": self.with_session,
        }
        words = [word for flag, values in valued.items() for v in values for word in (flag, v)]
        return words + [flag for flag, is_on in switches.items() if is_on]
