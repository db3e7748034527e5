"""The index's search text. It has tables of its own, so that new findings do not rewrite it.

An episode's text is cut into chunks. One that is already there is not added again, as when each
turn of a chat resends the last, or a run grows.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from runreel_collector.store.base import IndexEntry
from runreel_collector.store.duck.bulk import insert_tuples
from runreel_collector.store.duck.sql import Sql, among, in_hex
from runreel_collector.store.pieces import digest_of
from runreel_core.search.text import IndexedText

COLUMNS = {
    "texts": {
        "trace_id": "VARCHAR",
        "revision": "BIGINT",
        "part": "INTEGER",
        "chunk": "BIGINT",
        "origins": "VARCHAR",
    },
    "chunks": {"chunk": "BIGINT", "digest": "BLOB", "lines": "VARCHAR"},
}
# DuckDB compresses, merges and unpacks by a number of rows, so long rows make each of those huge.
_CHUNK_CHARS = 1500
# Only so many of the last chunks are shared, so that a search of the newest episodes stays short.
_SHARED_CHUNKS = 2**15
_AMONG_CHUNKS = "chunk IN (SELECT unnest($1::BIGINT[]))"


def write(sql: Sql, entries: Sequence[IndexEntry], replaced: dict[str, int]) -> None:
    """`replaced` gives the revisions of the entries whose text goes."""
    released = _release(sql, _of(replaced)) if replaced else []
    _add(sql, entries)
    _drop_unused(sql, released)


def remove(sql: Sql, trace_ids: Sequence[str]) -> None:
    _drop_unused(sql, _release(sql, among(trace_ids)))


class _Part(NamedTuple):
    first_line: int
    lines: str
    origins: str


def _add(sql: Sql, entries: Sequence[IndexEntry]) -> None:
    parts = [(entry.head, part) for entry in entries for part in _parts(entry.text)]
    chunks = _stored(sql, dict.fromkeys(part.lines for _, part in parts)) if parts else {}
    rows = [
        (head.trace_id, head.revision, part.first_line, chunks[part.lines], part.origins)
        for head, part in parts
    ]
    insert_tuples(sql, "texts", COLUMNS["texts"], rows)


def _stored(sql: Sql, texts: Iterable[str]) -> dict[str, int]:
    """The chunk that holds each, which is added if there is none to share."""
    by_digest = {digest_of(lines.encode()): lines for lines in texts}
    [(last,)] = sql.execute("SELECT coalesce(max(chunk), 0) FROM db.chunks").fetchall()
    shared = sql.execute(
        f"SELECT digest, chunk FROM db.chunks WHERE chunk > {last - _SHARED_CHUNKS:d} "
        "AND digest IN (SELECT unhex(unnest(string_split(?, ' '))))",
        [in_hex(by_digest)],
    )
    chunks: dict[bytes, int] = dict(shared.fetchall())
    lacking = [digest for digest in by_digest if digest not in chunks]
    chunks |= {digest: chunk for chunk, digest in enumerate(lacking, last + 1)}
    rows = [(chunks[digest], digest, by_digest[digest]) for digest in lacking]
    insert_tuples(sql, "chunks", COLUMNS["chunks"], rows)
    return {lines: chunks[digest] for digest, lines in by_digest.items()}


def _parts(whole: IndexedText) -> Iterator[_Part]:
    """Whole lines, since a match never spans two."""
    text, origins = whole.lines, whole.origins.split("\n")
    start = line = 0
    while start < len(text):
        end = text.find("\n", start + _CHUNK_CHARS)
        lines = text[start:] if end < 0 else text[start:end]
        after = line + lines.count("\n") + 1
        yield _Part(line, lines, "\n".join(origins[line:after]))
        start, line = start + len(lines) + 1, after


def _release(sql: Sql, where: str) -> list[int]:
    """Deletes those rows of `texts`, and gives their chunks."""
    chunks = _chunks_of(sql, where)
    sql.execute(f"DELETE FROM db.texts WHERE {where}")
    return chunks


def _drop_unused(sql: Sql, chunks: list[int]) -> None:
    if not chunks:
        return
    within = f"chunk BETWEEN {min(chunks):d} AND {max(chunks):d}"
    sql.execute(
        f"DELETE FROM db.chunks WHERE {within} AND {_AMONG_CHUNKS} "
        f"AND chunk NOT IN (SELECT chunk FROM db.texts WHERE {within})",
        [chunks],
    )


def holding(sql: Sql, first_revision: int, last_revision: int) -> str:
    """A condition on episodes of those revisions, with the text as its parameter."""
    within = f"FROM db.texts WHERE revision BETWEEN {first_revision:d} AND {last_revision:d}"
    [(first, last)] = sql.execute(f"SELECT min(chunk), max(chunk) {within}").fetchall()
    chunks = f"FROM db.chunks WHERE chunk BETWEEN {first or 0:d} AND {last or 0:d}"
    matching = f"SELECT chunk {chunks} AND contains(lines, ?)"
    return f"trace_id IN (SELECT trace_id {within} AND chunk IN ({matching}))"


def quoted(sql: Sql, revisions: dict[str, int], wanted: str) -> dict[str, tuple[str, str]]:
    """For each of those entries, the first line that holds the text, and that line's origin."""
    if not revisions:
        return {}
    line = "len(string_split(left(lines, instr(lines, $2)), chr(10)))"
    pair = f"[split_part(lines, chr(10), {line}), split_part(origins, chr(10), {line})]"
    chunks = f"FROM db.chunks WHERE {_AMONG_CHUNKS} AND contains(lines, $2)"
    rows = sql.execute(
        f"WITH matching AS MATERIALIZED (SELECT chunk, lines {chunks}) "
        f"SELECT trace_id, arg_min({pair}, part) FROM db.texts JOIN matching USING (chunk) "
        f"WHERE {_of(revisions)} GROUP BY trace_id",
        [_chunks_of(sql, _of(revisions)), wanted],
    )
    return {trace_id: (line, origin) for trace_id, (line, origin) in rows.fetchall()}


def _of(revisions: dict[str, int]) -> str:
    return f"revision IN ({', '.join(map(str, set(revisions.values())))}) AND {among([*revisions])}"


def _chunks_of(sql: Sql, where: str) -> list[int]:
    rows = sql.execute(f"SELECT DISTINCT chunk FROM db.texts WHERE {where}").fetchall()
    return [chunk for (chunk,) in rows]
