"""Selecting, sorting and paging the index."""

from __future__ import annotations

from typing import Any, TypeAlias

from runreel_collector.query import SortKey
from runreel_collector.store.base import IndexPage, IndexQuery, Position, Selection
from runreel_collector.store.duck import texts
from runreel_collector.store.duck.sql import Sql, among
from runreel_collector.store.entries import hit_of
from runreel_collector.store.selecting import (
    SORT_COLUMNS,
    Condition,
    Dialect,
    following,
    joined,
    order_of,
    words,
)
from runreel_core.search.terms import Words

# Each with its revision.
_Page: TypeAlias = list[tuple[Position, int]]

_EARLY_EPISODES = (1000, 6000)
_DIALECT = Dialect(
    among=lambda trace_ids: (among(trace_ids), []),
    has_id_prefix="starts_with(trace_id, ?)",
    has_label="list_contains(labels, ?)",
    has_label_prefix="len(list_filter(labels, lambda one: starts_with(one, ?))) > 0",
    is_pinned="trace_id IN (SELECT trace_id FROM db.pins)",
    has_any_verdict="trace_id IN (SELECT trace_id FROM db.verdicts)",
    has_verdict="trace_id IN (SELECT trace_id FROM db.verdicts WHERE verdict = ?)",
)


def search(sql: Sql, query: IndexQuery) -> IndexPage:
    total_count, page = None, _early_page(sql, query)
    if page is None:
        total_count, page = _page(sql, query, matching(sql, query.selection))
    revisions = {position.trace_id: revision for position, revision in page}
    quoted = texts.quoted(sql, revisions, query.quoting) if query.quoting else {}
    details = _details(sql, revisions)
    hits = []
    for one, _ in page:
        received_ns, shown, is_analyzed = details[one.trace_id]
        hits.append(hit_of(one, received_ns, shown, is_analyzed, quoted.get(one.trace_id)))
    return IndexPage(hits, total_count)


def _page(sql: Sql, query: IndexQuery, condition: Condition) -> tuple[int, _Page]:
    after, position = following(query)
    if not _has_words(query.selection):
        # Sorting alone lets DuckDB pass over the row groups that cannot reach the page.
        hits = f"{_sortable(query)} WHERE {condition[0]}"
        # Even if not asked for: it costs little, and spares `totalCount` a search of its own.
        [(count,)] = sql.execute(f"SELECT count(*) FROM ({hits})", condition[1]).fetchall()
        first = f"SELECT * FROM ({hits}) WHERE {after} ORDER BY {order_of(query)} LIMIT ?"
        rows = sql.execute(first, [*condition[1], *position, query.limit]).fetchall()
        return count, [(Position(*row[:3]), row[3]) for row in rows]
    # The search text is scanned once for both the count and the page.
    rows = sql.execute(
        f"""
        WITH hits AS MATERIALIZED ({_sortable(query)} WHERE {condition[0]})
        SELECT * FROM (SELECT count(*) FROM hits)
        LEFT JOIN (SELECT * FROM hits WHERE {after} ORDER BY {order_of(query)} LIMIT ?) ON true
        ORDER BY {order_of(query)}
        """,
        [*condition[1], *position, query.limit],
    ).fetchall()
    return rows[0][0], [(Position(*row[1:4]), row[4]) for row in rows if row[3] is not None]


def _early_page(sql: Sql, query: IndexQuery) -> _Page | None:
    """A full page from among the first episodes, which spares reading the others' text."""
    if query.counted or query.sort is not SortKey.STARTED_AT or not _has_words(query.selection):
        return None
    plain, values = _DIALECT.but_for_words(query.selection)
    after, position = following(query)
    for count in _EARLY_EPISODES:
        first = (
            f"SELECT * FROM ({_sortable(query)} WHERE {plain}) WHERE {after} "
            f"ORDER BY {order_of(query)} LIMIT {count}"
        )
        bounds = f"SELECT count(*), min(revision), max(revision) FROM ({first})"
        [(found, *revisions)] = sql.execute(bounds, [*values, *position]).fetchall()
        if found < count:
            return None
        among_first = (f"trace_id IN (SELECT trace_id FROM ({first}))", [*values, *position])
        condition = joined(
            " AND ", [among_first, *words(query.selection, texts.holding(sql, *revisions))]
        )
        if len(page := _page(sql, query, condition)[1]) == query.limit:
            return page
    return None


def _sortable(query: IndexQuery) -> str:
    value = SORT_COLUMNS[query.sort]
    return f"SELECT {value} AS value, start_ns, trace_id, revision FROM db.episodes"


def _details(sql: Sql, revisions: dict[str, int]) -> dict[str, tuple[Any, ...]]:
    if not revisions:
        return {}
    rows = sql.execute(
        "SELECT trace_id, received_ns, shown, severity IS NOT NULL FROM db.episodes "
        f"WHERE revision >= {min(revisions.values())} AND {among([*revisions])}"
    )
    return {row[0]: row[1:] for row in rows.fetchall()}


def matching(sql: Sql, selection: Selection) -> Condition:
    plain = _DIALECT.but_for_words(selection)
    if not _has_words(selection):
        return plain
    bounds = f"SELECT min(revision), max(revision) FROM db.episodes WHERE {plain[0]}"
    [(first, last)] = sql.execute(bounds, plain[1]).fetchall()
    return joined(" AND ", [plain, *words(selection, texts.holding(sql, first or 0, last or 0))])


def _has_words(selection: Selection) -> bool:
    return any(isinstance(term, Words) for term in selection.terms)
