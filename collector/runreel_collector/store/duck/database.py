"""Connections to the DuckDB file, which is opened again after a failure or a rewrite."""

from __future__ import annotations

import errno
import os
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import duckdb

from runreel_collector.store.base import StoreError
from runreel_collector.store.duck.disk import Disk, is_full
from runreel_collector.store.duck.files import WRITE_OPTIONS, Files
from runreel_collector.store.duck.formats import FORMAT_VERSION, upgrade_from
from runreel_collector.store.duck.locks import Gate, folder_held
from runreel_collector.store.duck.sql import Sql, first_line

T = TypeVar("T")

# DuckDB fills whatever it is allowed with cached blocks. This doubles when some work needs more.
_FIRST_MEMORY_MIB = 160
_MOST_MEMORY_MIB = 2**16


class Database:
    def __init__(self, data_dir: Path) -> None:
        self.folder = data_dir.absolute()
        self._files = Files(self.folder)
        self.disk = Disk(self._files.wal)
        self._is_read_only = False
        self._writers = Gate()
        self._state = threading.Condition()
        self._cursors = 0
        self._invalidated = False
        self._replacing = False
        self._closed = False
        self._memory_mib = _FIRST_MEMORY_MIB
        self._may_have_locked_rows = False
        # Counts what was done about a lack of memory.
        self._remedies = 0
        # Changes whenever the facts may have changed other than by an ordinary write.
        self.era = 0
        try:
            self._files.prepare()
            with folder_held(self.folder):
                version = self._files.format_version()
                self._root = self._open()
            self._files.clear_leftovers()
            if version < FORMAT_VERSION:
                self._upgrade(version)
            self._limit_memory(self._root)
        except OSError as error:
            reason = "it is a file" if isinstance(error, FileExistsError) else error.strerror
            raise StoreError(
                f"Cannot use {self.folder} as the data folder: {reason}. "
                "Choose another with --data-dir."
            ) from error
        except duckdb.Error as error:
            raise StoreError(self._files.why_unopenable(error)) from error

    @contextmanager
    def transaction(self) -> Iterator[Sql]:
        """One snapshot. Commits on leaving; after an exception nothing is kept."""
        with self._writers.shared(), self._writing() as sql:
            yield sql

    @contextmanager
    def alone(self) -> Iterator[Sql]:
        """A transaction beside which nothing else writes."""
        with self.writes_paused():
            try:
                with self._writing() as sql:
                    yield sql
            finally:
                self.era += 1

    @contextmanager
    def _writing(self) -> Iterator[Sql]:
        if self._is_read_only and self.disk.has_room_to_reopen():
            self._invalidated = True
        with self.reading() as sql:
            self.disk.pace_checkpoints(sql)
            yield sql

    @contextmanager
    def reading(self) -> Iterator[Sql]:
        """A transaction that waits for no writer."""
        with self.connection() as sql:
            sql.begin()
            yield sql
            sql.commit()

    @contextmanager
    def connection(self) -> Iterator[Sql]:
        """Never take a second one inside it: the file may be waiting to be opened again."""
        try:
            with self._cursor() as sql:
                yield sql
        except duckdb.Error as error:
            if self._is_read_only and "read-only" in str(error):
                full = OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
                raise StoreError(f"The store failed: {full.strerror}.") from full
            raise StoreError(f"The store failed: {first_line(error)}") from error

    def with_room(
        self, opening: Callable[[], AbstractContextManager[Sql]], work: Callable[[Sql], T]
    ) -> T:
        """Does the work again if it ran out of memory and has since been allowed more."""
        while True:
            remedies = self._remedies
            try:
                with opening() as sql:
                    return work(sql)
            except StoreError:
                if self._remedies == remedies:
                    raise

    def writes_paused(self) -> AbstractContextManager[None]:
        return self._writers.exclusive()

    def replace_with(self, draft: Path) -> None:
        """While writes are paused. A crash at any point leaves one whole store or the other."""
        with self._state:
            self._replacing = True
            try:
                self._state.wait_for(lambda: self._cursors == 0)
                if self._closed:
                    raise StoreError("The store is closed.")
                with folder_held(self.folder):
                    self._invalidated = True
                    self._disconnect()
                    try:
                        self._files.move_in(draft)
                    finally:
                        self._reconnect()
            except (OSError, duckdb.Error) as error:
                raise StoreError(f"Cannot replace the store: {first_line(error)}") from error
            finally:
                self._replacing = False
                self._state.notify_all()

    def size_bytes(self) -> int:
        return self._files.size_bytes()

    def close(self) -> None:
        with self._state:
            self._closed = True
            self._state.wait_for(lambda: self._cursors == 0)
            if not self.disk.has_room_for_checkpoint():
                with suppress(duckdb.Error):
                    self._root.execute("PRAGMA disable_checkpoint_on_shutdown")
            self._disconnect()

    @contextmanager
    def _cursor(self) -> Iterator[Sql]:
        with self._state:
            # The old connection must be wholly gone before the file is opened again.
            self._state.wait_for(
                lambda: not self._replacing and (not self._invalidated or self._cursors == 0)
            )
            if self._closed:
                raise StoreError("The store is closed.")
            if self._invalidated:
                with folder_held(self.folder):
                    self._disconnect()
                    self._reconnect()
            sql, allowed_mib = self._root.cursor(), self._memory_mib
            self._cursors += 1
        try:
            yield sql
        except duckdb.Error as error:
            with self._state:
                self._remedy(error, allowed_mib)
            self._check_health(sql)
            raise
        finally:
            sql.close()
            with self._state:
                self._cursors -= 1
                self._state.notify_all()

    def _remedy(self, error: duckdb.Error, allowed_mib: int) -> None:
        if _is_out_of_memory(error):
            self._may_have_locked_rows = True
            # One shortage fails all the work that is under way, and must double the limit once.
            if allowed_mib == self._memory_mib < _MOST_MEMORY_MIB:
                self._memory_mib *= 2
                self._remedies += 1
        elif self._may_have_locked_rows and "Conflict on tuple deletion" in str(error):
            # A DELETE that ran out of memory leaves rows locked until the file is opened again.
            self._may_have_locked_rows, self._invalidated = False, True
            self._remedies += 1

    def _check_health(self, sql: Sql) -> None:
        """After some failures, such as a full disk, DuckDB serves nothing until it is reopened."""
        with suppress(duckdb.Error):
            sql.rollback()
        try:
            self._limit_memory(sql)
            sql.execute("SELECT count(*) FROM db.meta").fetchall()
        except duckdb.Error:
            self._invalidated = True

    def _limit_memory(self, sql: Sql) -> None:
        """Only once the file is open, since replaying its log takes whatever it takes."""
        with suppress(duckdb.OutOfMemoryException):
            sql.execute(f"SET memory_limit = '{self._memory_mib}MiB'")

    def _disconnect(self) -> None:
        self.era += 1
        # If the last checkpoint fails, the write-ahead log still holds every commit.
        with suppress(duckdb.Error):
            self._root.close()

    def _reconnect(self) -> None:
        self._root = self._open()
        self._limit_memory(self._root)
        self._invalidated = False

    def _open(self) -> Sql:
        """Only to read, if the disk is too full to recover from a checkpoint that was cut short."""
        self._is_read_only = False
        try:
            return self._files.connect(self._files.file, WRITE_OPTIONS)
        except duckdb.Error as error:
            if not is_full(error):
                raise
        # The part that was copied has taken the last of the disk.
        with suppress(OSError):
            self._files.wal.with_name(f"{self._files.wal.name}.recovery").unlink()
        self._is_read_only = True
        return self._files.connect(self._files.file, "READ_ONLY")

    def _upgrade(self, version: int) -> None:
        try:
            self._root.execute(upgrade_from(version))
        except duckdb.Error as error:
            self._disconnect()
            raise StoreError(
                f"Cannot upgrade {self._files.file} from format {version} to {FORMAT_VERSION}, "
                f"so it was left as it was: {first_line(error)}"
            ) from error


def _is_out_of_memory(error: duckdb.Error) -> bool:
    """In a commit or a checkpoint it comes as another kind of error, with the same words.

    On a full disk, it shows as a failure to move something out of memory.
    """
    short = r"(?:pin|allocate|offload) (?:block|data|data block) of size .* used\)"
    return re.search(rf"{short}|duckdb_temp_.*No space left", str(error)) is not None
