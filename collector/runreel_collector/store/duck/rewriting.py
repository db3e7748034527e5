"""Copies the live rows to a new file. DuckDB neither shrinks a file nor wipes what is deleted."""

from __future__ import annotations

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from runreel_collector.store.base import StoreError
from runreel_collector.store.duck import facts, index
from runreel_collector.store.duck.database import Database
from runreel_collector.store.duck.files import (
    FILE_NAME,
    NEW_FILE_OPTIONS,
    SCRATCH_PREFIX,
    WRITE_OPTIONS,
)
from runreel_collector.store.duck.sql import Sql, literal, tables
from runreel_collector.store.lifetime import NoRoomError

# In `meta` from a deletion until the next rewrite.
UNERASED = "unerased"

# The large tables, which are copied while writes go on. These only grow at the end.
_APPENDED = ("spans", "logs", "pieces", "loans")
# For the others, what tells that a row is still the same. The first column finds it.
_IDENTITIES = {
    "seals": ("trace_id", "revision", "sealed_ns"),
    "episodes": ("trace_id", "revision", "severity"),
    "texts": ("trace_id", "revision", "part", "chunk"),
    "chunks": ("chunk", "digest"),
}
# Left free, so that the copy does not take the room that ingest needs meanwhile.
_SPARE_BYTES = 32 * 10**6


def rewrite(database: Database) -> None:
    """Reads and writes go on during the copy. Writes wait while it catches up."""
    _require_room(database, database.folder)
    try:
        with TemporaryDirectory(prefix=SCRATCH_PREFIX, dir=database.folder) as scratch:
            draft = Path(scratch, FILE_NAME)
            with database.connection() as sql, _attached(sql, draft):
                revision = _copy_large_tables(sql)
            with database.writes_paused():
                with database.connection() as sql, _attached(sql, draft):
                    _catch_up(sql, revision)
                database.replace_with(draft)
    except OSError as error:
        raise StoreError(f"Cannot rewrite the store: {error.strerror}.") from error


def snapshot(database: Database, file: Path) -> None:
    """The store at one moment, without its index, as a new file."""
    _require_room(database, file.parent)
    with database.connection() as sql, _attached(sql, file):
        sql.execute("COPY FROM DATABASE db TO copy (SCHEMA)")
        for table in index.TABLES:
            sql.execute(f"DROP TABLE IF EXISTS copy.{table}")
        for table in set(tables(sql)) - {*index.TABLES, "meta"}:
            _copy(sql, table)
        _copy(sql, "meta", "WHERE name = 'format_version'")


@contextmanager
def _attached(sql: Sql, file: Path) -> Iterator[None]:
    """One transaction on the file as `copy`, which is left whole, with no write-ahead log."""
    options = WRITE_OPTIONS if file.exists() else NEW_FILE_OPTIONS
    sql.execute(f"ATTACH {literal(str(file))} AS copy (TYPE duckdb, {options})")
    try:
        sql.begin()
        yield
        sql.commit()
        # Whoever lists the tables, as a deletion does, has a transaction here too. This waits.
        sql.execute("FORCE CHECKPOINT copy")
    finally:
        with suppress(duckdb.Error):
            sql.rollback()
        with suppress(duckdb.Error):
            sql.execute("DETACH copy")


def _copy(sql: Sql, table: str, which: str = "") -> None:
    name = '"' + table.replace('"', '""') + '"'
    sql.execute(f"INSERT INTO copy.{name} SELECT * FROM db.{name} AS live {which}")


def _copy_large_tables(sql: Sql) -> int:
    sql.execute("COPY FROM DATABASE db TO copy (SCHEMA)")
    sql.execute("CREATE TABLE copy.copied AS SELECT trace_id, first_revision FROM db.traces")
    for table in tables(sql):
        if table in _APPENDED or table in _IDENTITIES:
            _copy(sql, table)
    return facts.last_revision(sql)


def _catch_up(sql: Sql, revision: int) -> None:
    gone = "SELECT trace_id FROM copy.copied ANTI JOIN db.traces USING (trace_id, first_revision)"
    has_deleted_rows = bool(sql.execute(f"{gone} LIMIT 1").fetchall())
    for table in tables(sql):
        if table in _APPENDED:
            if has_deleted_rows and table == "pieces":
                _drop_or_hand_over(sql, gone)
            elif has_deleted_rows:
                sql.execute(f"DELETE FROM copy.{table} WHERE trace_id IN ({gone})")
            _copy(sql, table, f"WHERE revision > {revision:d}")
        elif columns := _IDENTITIES.get(table):
            same = " AND ".join(f"live.{c} IS NOT DISTINCT FROM copied.{c}" for c in columns)
            sql.execute(
                f"DELETE FROM copy.{table} AS copied "
                f"WHERE NOT EXISTS (SELECT 1 FROM db.{table} AS live WHERE {same})"
            )
            # Named first, so that the wide columns are read only where something is new.
            missing = f"ANTI JOIN copy.{table} AS copied ON {same}"
            new = sql.execute(f"SELECT DISTINCT {columns[0]} FROM db.{table} AS live {missing}")
            if names := ", ".join(literal(str(name)) for (name,) in new.fetchall()):
                _copy(sql, table, f"{missing} WHERE live.{columns[0]} IN ({names})")
        else:
            _copy(sql, table)
    sql.execute("DROP TABLE copy.copied")
    if not has_deleted_rows:
        sql.execute("DELETE FROM copy.meta WHERE name = ?", [UNERASED])


def _drop_or_hand_over(sql: Sql, gone: str) -> None:
    """The copy's pieces of deleted traces. What those had lent lives on as a borrower's."""
    theirs = f"old.trace_id IN ({gone})"
    same = "live.revision = old.revision AND live.key = old.key"
    sql.execute(
        f"DELETE FROM copy.pieces AS old WHERE {theirs} "
        f"AND NOT EXISTS (SELECT 1 FROM db.pieces AS live WHERE {same})"
    )
    sql.execute(
        "UPDATE copy.pieces AS old SET trace_id = live.trace_id "
        f"FROM db.pieces AS live WHERE {theirs} AND {same}"
    )


def live_bytes(database: Database) -> int:
    """Much of the file may be free blocks, and its log is uncompressed. A checkpoint tells."""
    # One that fails for want of room leaves the store read-only.
    if shutil.disk_usage(database.folder).free < _SPARE_BYTES:
        return database.size_bytes()
    with suppress(StoreError), database.writes_paused(), database.connection() as sql:
        sql.execute("CHECKPOINT db")
    with database.reading() as sql:
        [(used,)] = sql.execute(
            "SELECT used_blocks * block_size FROM pragma_database_size() WHERE database_name = 'db'"
        ).fetchall()
        # Deleted rows keep their blocks until DuckDB merges their group, and it still counts them.
        [(live, held)] = sql.execute(
            f"SELECT {' + '.join(f'(SELECT count(*) FROM db.{table})' for table in _APPENDED)}, "
            "sum(estimated_size) FROM duckdb_tables() "
            "WHERE database_name = 'db' AND list_contains(?, table_name)",
            [list(_APPENDED)],
        ).fetchall()
    return int(used * live / held if live < held else used)


def _require_room(database: Database, folder: Path) -> None:
    free = shutil.disk_usage(folder).free
    if free >= database.size_bytes() + _SPARE_BYTES:
        return
    if free < (used := live_bytes(database)) + _SPARE_BYTES:
        # With no room to spare, deleting cannot make a copy fit.
        raise (NoRoomError if free > _SPARE_BYTES else StoreError)(
            f"There is no room for a copy of the store: it needs about "
            f"{(used + _SPARE_BYTES) / 1e6:,.0f} MB, and {folder} has {free / 1e6:,.0f} MB free."
        )
