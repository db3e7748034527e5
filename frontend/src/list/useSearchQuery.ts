import { keepPreviousData, type QueryKey, useQuery } from "@tanstack/react-query";
import { request } from "../api/client";
import { SearchMistakeDocument } from "../api/generated";
import type { ListSearch } from "./search";

// Episodes leave "the last hour" with no event to say so.
const PERIOD_REFRESH_MS = 30_000;
// Nor is there one when the index has caught up.
const BEHIND_REFRESH_MS = 1000;

export function refreshInterval(search: ListSearch, isBehind: boolean) {
  return isBehind ? BEHIND_REFRESH_MS : search.since && PERIOD_REFRESH_MS;
}

/** A query for what a search selects. A mistake in the search is an answer, not a failure. */
export function useSearchQuery<Answer extends object>(
  queryKey: QueryKey,
  search: ListSearch,
  load: (signal: AbortSignal) => Promise<Answer>,
  isBehind: (answer: Answer) => boolean = () => false,
) {
  return useQuery({
    queryKey,
    queryFn: async ({ signal }): Promise<{ answer?: Answer; mistake?: string }> => {
      try {
        return { answer: await load(signal) };
      } catch (error) {
        if (!search.q) throw error;
        const { searchMistake } = await request(SearchMistakeDocument, { query: search.q }, signal);
        if (!searchMistake) throw error;
        return { mistake: searchMistake };
      }
    },
    refetchInterval: ({ state: { data } }) =>
      refreshInterval(search, data?.answer !== undefined && isBehind(data.answer)),
    placeholderData: keepPreviousData,
  });
}
