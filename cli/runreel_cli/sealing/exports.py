"""What a command says of a reel or a page that it has just been given by the server."""

from __future__ import annotations

import msgspec

from runreel_cli.terminal import warn
from runreel_core.page_file import is_page, reel_in_page
from runreel_core.seals.faults import Fault


class _Seal(msgspec.Struct):
    broken: list[Fault] = []


class _Listed(msgspec.Struct):
    notes: list[msgspec.Raw] = []


class _Manifest(msgspec.Struct):
    episodes: list[_Listed] = []


class _Reel(msgspec.Struct):
    reel: _Manifest
    seal: _Seal | None = None


class Contents(msgspec.Struct, frozen=True):
    # Those that the store found as it wrote this.
    faults: list[Fault]
    note_count: int


def contents_of(written: bytes) -> Contents:
    read = msgspec.json.decode(reel_in_page(written) if is_page(written) else written, type=_Reel)
    return Contents(
        faults=read.seal.broken if read.seal else [],
        note_count=sum(len(episode.notes) for episode in read.reel.episodes),
    )


def faults_in(written: bytes) -> list[Fault]:
    return contents_of(written).faults


def warn_if_broken(contents: Contents) -> None:
    for fault in contents.faults:
        warn(f"A seal is broken. {fault.message} The export says so, and will not verify.")
