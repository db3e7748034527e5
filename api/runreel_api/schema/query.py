"""The root of the schema: one episode, or a page of them."""

from __future__ import annotations

import asyncio
from dataclasses import replace
from typing import Annotated

import strawberry
from graphql import GraphQLError

from runreel_api.schema.access import AccessQueries
from runreel_api.schema.common import described, resolved
from runreel_api.schema.comparisons import ComparisonQueries
from runreel_api.schema.episodes import Episode
from runreel_api.schema.filters import EpisodeFilter, query_of
from runreel_api.schema.lifetime import LifetimeQueries
from runreel_api.schema.offline import OfflineQueries
from runreel_api.schema.opener import Opener, analysis_loader
from runreel_api.schema.reels import ReelQueries
from runreel_api.schema.request import Info, ServerInfo
from runreel_api.schema.resending import ResendQueries
from runreel_api.schema.seals import SealQueries
from runreel_api.schema.search import SearchQueries
from runreel_api.schema.sessions import SessionQueries
from runreel_api.schema.stats import StatsQueries
from runreel_collector.episodes import EpisodeQuery, OutlinedEpisode, SortKey

DEFAULT_PAGE_SIZE = 50
MAX_PAGE_SIZE = 1000

Wait = Annotated[
    bool,
    strawberry.argument(
        description="False answers from the index as it is, if much has yet to be indexed."
    ),
]

strawberry.enum(
    SortKey,
    name="EpisodeSortKey",
    description="What to sort by. Unknown values come last in either direction.",
)


@strawberry.input(description="The order of a list.")
class EpisodeSort:
    key: SortKey = strawberry.field(default=SortKey.STARTED_AT, description="What to sort by.")
    descending: bool = strawberry.field(default=True, description="Largest or newest first.")


@strawberry.type(description="Where a page ends.")
class PageInfo:
    has_next_page: bool = described("Whether more episodes match.")
    end_cursor: str | None = described("Pass it as `after`, with the same sort, for the next page.")


@strawberry.type(description="A page of episodes.")
class EpisodeConnection:
    nodes: list[Episode] = described("This page.")
    page_info: PageInfo = described("How to get the next one.")
    known_count: strawberry.Private[int | None]
    asked: strawberry.Private[EpisodeQuery]

    @resolved("How many match the filter, on all pages. A search for text is quicker without it.")
    async def total_count(self, info: Info) -> int:
        if self.known_count is not None:
            return self.known_count
        return await asyncio.to_thread(info.context.episodes.count, self.asked)

    hints: list[str] = described("Where the search may not have been read as it was meant.")
    pending_count: int = described(
        "With `wait: false`: how many episodes, counted up to 1,000, have spans that this answer "
        "may not take in, or lack the findings that it filters or sorts by. Otherwise 0."
    )


@strawberry.type(description="Everything that has been recorded.")
class Query(
    SearchQueries,
    StatsQueries,
    SessionQueries,
    ReelQueries,
    OfflineQueries,
    ComparisonQueries,
    ResendQueries,
    SealQueries,
    LifetimeQueries,
    AccessQueries,
):
    @resolved("By trace id, by a unique prefix of one, or `latest`. Null when there is none.")
    async def episode(self, info: Info, id: strawberry.ID) -> Episode | None:
        episodes = info.context.episodes
        opened = await asyncio.to_thread(episodes.glance, id)
        if opened is None:
            return None
        if isinstance(opened, OutlinedEpisode):
            outlining = Opener.of_outline(episodes, opened)
            return Episode.of(opened.outline.summary, opened.status, outlining)
        summary = opened.episode.summary
        opener = Opener(episodes, summary.trace_id, opened.episode)
        return Episode.of(summary, opened.status, opener)

    @resolved(
        "Newest first. With no filter: every episode, however old. `first` may be up to 1,000."
    )
    async def episodes(
        self,
        info: Info,
        filter: EpisodeFilter | None = strawberry.UNSET,
        first: int | None = DEFAULT_PAGE_SIZE,
        after: Annotated[
            str | None, strawberry.argument(description="The `endCursor` of the page before.")
        ] = strawberry.UNSET,
        sort: EpisodeSort | None = strawberry.UNSET,
        wait: Wait = True,
    ) -> EpisodeConnection:
        episodes = info.context.episodes
        count, order = DEFAULT_PAGE_SIZE if first is None else first, sort or EpisodeSort()
        if not 0 <= count <= MAX_PAGE_SIZE:
            raise GraphQLError(f"`first` must be from 0 to {MAX_PAGE_SIZE:,}, not {count:,}.")
        query = replace(
            query_of(filter),
            sort=order.key,
            descending=order.descending,
            first=count,
            after=after or None,
            counted=count == 0,
            waits=wait,
        )
        page = await asyncio.to_thread(episodes.list, query)
        analyses = analysis_loader(episodes)
        return EpisodeConnection(
            nodes=[
                Episode.of(entry.summary, entry.status, Opener.of_row(episodes, entry, analyses))
                for entry in page.entries
            ],
            page_info=PageInfo(has_next_page=page.has_next_page, end_cursor=page.end_cursor),
            known_count=page.total_count,
            asked=query,
            hints=list(page.hints),
            pending_count=page.pending_count,
        )

    @resolved("Every service that has sent a span.")
    async def services(self, info: Info, wait: Wait = True) -> list[str]:
        return await asyncio.to_thread(info.context.episodes.services, waits=wait)

    @resolved("Every model that has been called.")
    async def models(self, info: Info, wait: Wait = True) -> list[str]:
        return await asyncio.to_thread(info.context.episodes.models, waits=wait)

    @resolved("This server.")
    def server(self, info: Info) -> ServerInfo:
        return info.context.server
