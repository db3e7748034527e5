"""Inserts long values as Arrow columns, which spares DuckDB parsing them as `insert` makes it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from arro3.core import Array, DataType, Table

from runreel_collector.store.base import StoreError
from runreel_collector.store.duck.sql import Sql

_TYPES = {
    "VARCHAR": DataType.large_string(),
    "BLOB": DataType.large_binary(),
    "INTEGER": DataType.int32(),
    "BIGINT": DataType.int64(),
    "UBIGINT": DataType.uint64(),
}


def insert_tuples(
    sql: Sql, table: str, columns: Mapping[str, str], rows: Sequence[tuple[Any, ...]]
) -> None:
    """`columns` are all of the table's, in its order."""
    if not rows:
        return
    by_column = zip(columns.values(), zip(*rows, strict=True), strict=True)
    try:
        arrays = [Array(values, _TYPES[kind]) for kind, values in by_column]
    except (OverflowError, TypeError, UnicodeError) as error:
        raise StoreError(f"The store failed: a value does not fit the table {table}.") from error
    # DuckDB finds the variable by its name, in half the time that `from_arrow` takes.
    arrow_rows = Table.from_arrays(arrays, names=list(columns))  # noqa: F841
    sql.execute(f"INSERT INTO db.{table} FROM arrow_rows")
