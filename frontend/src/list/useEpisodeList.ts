import { useQuery, useQueryClient } from "@tanstack/react-query";
import { request } from "../api/client";
import {
  EpisodeCountDocument,
  type EpisodeCountQuery,
  EpisodeListDocument,
  type EpisodeListQuery,
} from "../api/generated";
import { refresh } from "../live/refresh";
import { useLive } from "../live/useLive";
import { type ListSearch, listVariables, PAGE_SIZE } from "./search";
import { refreshInterval, useSearchQuery } from "./useSearchQuery";

type Page = EpisodeListQuery["episodes"];
type Count = EpisodeCountQuery["episodes"];

const MAX_ROWS = 500;

const listKey = (search: ListSearch) => ["episodes", search];
const countKey = (search: ListSearch) => ["episode count", { ...search, after: undefined }];

/** Given the page that is being read, it grows so that arrivals push no row off its end. */
async function loadPage(search: ListSearch, signal: AbortSignal, read?: Page) {
  // Counting a search reads every episode's text, which the first rows need not wait for.
  const counted = !search.q || read !== undefined;
  const load = async (first: number) => {
    const variables = { ...listVariables(search, Date.now()), first, counted };
    return (await request(EpisodeListDocument, variables, signal)).episodes;
  };
  const page = await load(Math.max(PAGE_SIZE, read?.nodes.length ?? 0));
  if (!read || !page.pageInfo.hasNextPage || page.nodes.length >= MAX_ROWS) return page;
  const lastId = read.nodes.at(-1)?.id;
  const arrived =
    page.totalCount === undefined || read.totalCount === undefined
      ? PAGE_SIZE
      : page.totalCount - read.totalCount;
  if (arrived <= 0 || page.nodes.some(({ id }) => id === lastId)) return page;
  return load(Math.min(page.nodes.length + arrived, MAX_ROWS));
}

export function useEpisodeList(search: ListSearch, isBeingRead: () => boolean) {
  const queries = useQueryClient();
  const queryKey = listKey(search);
  useLive(undefined, async () => {
    await refresh(queries, queryKey);
    // Not awaited, since the rows must not fall behind a slow count.
    refresh(queries, countKey(search));
  });
  const load = (signal: AbortSignal) => {
    const page = isBeingRead() && queries.getQueryData<{ answer?: Page }>(queryKey)?.answer;
    if (!page) return loadPage(search, signal);
    const count = queries.getQueryData<Count>(countKey(search));
    const totalCount = knownCount(page, search) ?? count?.totalCount;
    return loadPage(search, signal, { ...page, totalCount });
  };
  return useSearchQuery(queryKey, search, load, isBehind);
}

function isBehind(page: Page) {
  return page.pendingCount > 0 || page.nodes.some((row) => !row.findings);
}

function knownCount(page: Page, search: ListSearch) {
  const isWhole = !search.after && !page.pageInfo.hasNextPage;
  return page.totalCount ?? (isWhole ? page.nodes.length : undefined);
}

/** How many match on all pages, or undefined until they have been counted. */
export function useTotalCount(page: Page, search: ListSearch, isCurrent: boolean) {
  const known = knownCount(page, search);
  const { data } = useQuery({
    queryKey: countKey(search),
    enabled: isCurrent && known === undefined,
    queryFn: async ({ signal }) => {
      const { filter } = listVariables(search, Date.now());
      return (await request(EpisodeCountDocument, { filter }, signal)).episodes;
    },
    refetchInterval: ({ state }) => refreshInterval(search, Boolean(state.data?.pendingCount)),
  });
  return known ?? data?.totalCount;
}
