"""The work of `runreel export`."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from runreel_cli.client import Client
from runreel_cli.connecting import connect
from runreel_cli.errors import CommandError
from runreel_cli.references import (
    Source,
    file_named,
    hosting_file,
    scratch_settings,
    session_ids,
    stored_id,
)
from runreel_cli.saving import save
from runreel_cli.sealing.exports import contents_of, warn_if_broken
from runreel_cli.terminal import Screen, safe_line, warn
from runreel_cli.wording import counted
from runreel_core.reels import SUFFIX

_Make = Callable[[Client, list[str]], bytes]
_RUNNING = "{ episodes(filter: {status: RUNNING}, first: 1000) { nodes { id } } }"


def run_export(
    references: list[str], file: Path | None, is_session: bool, data_dir: Path | None, is_json: bool
) -> None:
    named = {reference: file_named(reference) for reference in references}
    files = [path for path in named.values() if path]
    stored = [reference for reference, path in named.items() if not path]
    file = None if file == Path("-") else file
    if file and any(os.path.realpath(file) == os.path.realpath(source) for source in files):
        raise CommandError(f"{file} is being read. Give -o another name.")
    make = _page if file and file.suffix.lower() in (".html", ".htm") else _reel
    if files:
        stored_reel = _of_stored(stored, is_session, data_dir, _reel)[1] if stored else b""
        ids, content = _of_files(files, stored_reel, data_dir, make)
    else:
        ids, content = _of_stored(stored, is_session, data_dir, make)
    held = contents_of(content)
    warn_if_broken(held)
    screen = Screen()
    if file is None:
        screen.document(content)
        return
    save(file, content)
    if not file.is_file():  # such as /dev/stdout, where a word of ours would spoil the reel
        return
    if is_json:
        screen.json({"file": str(file), "episodes": ids})
    else:
        # Notes are written for colleagues, and are easily forgotten in a file for someone else.
        notes = f" and {counted(held.note_count, 'note')}" if held.note_count else ""
        screen.say(f"Wrote {counted(len(ids), 'episode')}{notes} to {safe_line(str(file))}.")


def _of_stored(
    references: Sequence[str], is_session: bool, data_dir: Path | None, make: _Make
) -> tuple[list[str], bytes]:
    with connect(data_dir) as client:
        ids = [stored_id(client, reference) for reference in references]
        if is_session:
            ids = [one for id in dict.fromkeys(ids) for one in session_ids(client, id)]
        ids = list(dict.fromkeys(ids))
        for row in client.graphql(_RUNNING)["episodes"]["nodes"]:
            if row["id"] in ids:
                held = "page" if make is _page else "reel"
                warn(f"Episode {row['id'][:8]} is still running. The {held} has it as it is now.")
        return ids, make(client, ids)


def _of_files(
    files: Sequence[Path], stored_reel: bytes, data_dir: Path | None, make: _Make
) -> tuple[list[str], bytes]:
    """Through one store, which redacts them and keeps once what several hold."""
    ids: dict[str, None] = {}
    with scratch_settings(data_dir) as settings:
        if stored_reel:
            files = [settings.data_dir / f"stored{SUFFIX}", *files]
            save(files[0], stored_reel)
        for file in files[:-1]:
            with hosting_file(file, settings) as source:
                ids |= dict.fromkeys(_ids_in(source))
        with hosting_file(files[-1], settings) as source:
            ids |= dict.fromkeys(_ids_in(source))
            return list(ids), make(source.client, list(ids))


def _ids_in(source: Source) -> Sequence[str]:
    # Its folder would be wrong elsewhere, and a file for others should hold nothing that runs.
    if source.is_fixture:
        warn(f"{source.file} is a fixture. The export has its recording, but not its command.")
    return source.ids


def _reel(client: Client, ids: list[str]) -> bytes:
    text: str = client.graphql("query($ids: [ID!]!) { reel(ids: $ids) }", ids=ids)["reel"]
    return text.encode()


def _page(client: Client, ids: list[str]) -> bytes:
    text: str = client.graphql("query($ids: [ID!]!) { htmlPage(ids: $ids) }", ids=ids)["htmlPage"]
    return text.encode()
