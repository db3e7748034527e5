"""Small pieces of SQL that the whole DuckDB store uses."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

import duckdb
import msgspec

Sql: TypeAlias = duckdb.DuckDBPyConnection


def in_hex(values: Iterable[bytes]) -> str:
    """Between spaces. One text is bound far sooner than a list."""
    return " ".join([value.hex() for value in values])


def first_line(error: Exception) -> str:
    return str(error).partition("\n")[0][:400]


def insert(sql: Sql, table: str, columns: Mapping[str, str], rows: Sequence[object]) -> None:
    """Inserts mappings or structs through one JSON parameter, far faster than row by row."""
    if not rows:
        return
    as_json = {name: "VARCHAR" if kind == "BLOB" else kind for name, kind in columns.items()}
    shape = msgspec.json.encode([as_json]).decode()
    values = ", ".join(
        f"from_base64(r.{name})" if kind == "BLOB" else f"r.{name}"
        for name, kind in columns.items()
    )
    sql.execute(
        f"INSERT INTO db.{table} ({', '.join(columns)}) SELECT {values} "
        f"FROM (SELECT unnest(from_json_strict(?, '{shape}')) AS r)",
        [msgspec.json.encode(rows).decode()],
    )


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def tables(sql: Sql, having: str | None = None) -> list[str]:
    """The store's tables, or those that have this column."""
    rows = sql.execute(
        "SELECT DISTINCT table_name FROM duckdb_columns() "
        "SEMI JOIN duckdb_tables() USING (database_name, schema_name, table_name) "
        "WHERE database_name = 'db' AND schema_name = 'main' "
        "AND column_name = coalesce(?, column_name) ORDER BY 1",
        [having],
    )
    return [name for (name,) in rows.fetchall()]


def among(trace_ids: Sequence[str]) -> str:
    """A condition on trace_id, in literals so that DuckDB can push it into the scan."""
    literals = ", ".join(map(literal, trace_ids))
    return f"trace_id IN ({literals})" if trace_ids else "false"
