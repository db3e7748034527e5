import { useLocation, useNavigate } from "@tanstack/react-router";
import { ChevronLeft, ChevronRight, Hourglass } from "lucide-react";
import type { EpisodeListQuery } from "../api/generated";
import { counted, formatCount } from "../lib/format";
import { useKeys } from "../lib/hooks";
import { Badge } from "../ui/signs";
import { stillIndexing } from "./pending";
import { type ListSearch, PAGE_SIZE } from "./search";
import { useTotalCount } from "./useEpisodeList";

declare module "@tanstack/react-router" {
  interface HistoryState {
    /** The cursors of the pages before this one. Cursors lead forward only. */
    trail?: (string | undefined)[];
  }
}

interface Props {
  page: EpisodeListQuery["episodes"];
  search: ListSearch;
  /** True while `page` is still the one that the reader has left. */
  turning: boolean;
}

export function Pager({ page, search, turning }: Props) {
  const navigate = useNavigate();
  const remembered = useLocation({ select: (location) => location.state.trail });
  // A link to a later page arrives with no trail, and then its place in the list is unknown.
  const trail = search.after ? remembered : [];
  const go = (after: string | undefined, trail?: (string | undefined)[]) =>
    navigate({ to: "/", search: { ...search, after }, state: { trail } });

  const { hasNextPage, endCursor } = page.pageInfo;
  const next =
    hasNextPage && endCursor && !turning
      ? () => go(endCursor, trail && [...trail, search.after])
      : undefined;
  const previous = search.after ? () => go(trail?.at(-1), trail?.slice(0, -1)) : undefined;
  useKeys({ n: next, p: previous });

  const total = useTotalCount(page, search, !turning);
  const paged = hasNextPage || search.after !== undefined;
  const before = trail && trail.length * PAGE_SIZE;
  const place =
    before === undefined
      ? formatCount(page.nodes.length)
      : `${formatCount(before + 1)}–${formatCount(before + page.nodes.length)}`;
  return (
    <div className="toolbar pager">
      <span className="muted figures" role="status">
        {total === undefined
          ? `${place} shown`
          : `${paged ? `${place} of ` : ""}${counted(total, "episode")}`}
      </span>
      {page.pendingCount > 0 && (
        <Badge
          icon={Hourglass}
          tone="warning"
          title="Their spans are stored. Until they are indexed, the list may lack them or show older figures."
        >
          {stillIndexing(page.pendingCount)}
        </Badge>
      )}
      {paged && (
        <>
          <button type="button" className="button push" disabled={!previous} onClick={previous}>
            <ChevronLeft /> {trail ? "Previous" : "First page"}
          </button>
          <button type="button" className="button" disabled={!hasNextPage} onClick={next}>
            Next <ChevronRight />
          </button>
        </>
      )}
    </div>
  );
}
