import "./list.css";
import { useNavigate, useSearch } from "@tanstack/react-router";
import { Hourglass, SearchX, TextSearch } from "lucide-react";
import { useCallback, useEffect, useRef } from "react";
import { useKeys, useTitle } from "../lib/hooks";
import { Welcome } from "../setup/Setup";
import { Blank, Pending, StaleBanner } from "../ui/states";
import { EpisodeTable } from "./EpisodeTable";
import { Filters } from "./Filters";
import { Pager } from "./Pager";
import { stillIndexing } from "./pending";
import { isFiltered, type ListSearch, lastVisit } from "./search";
import { useEpisodeList } from "./useEpisodeList";

function isBeingRead(list: HTMLElement | null) {
  return list !== null && (list.scrollTop > 0 || list.contains(document.activeElement));
}

function rowLinks() {
  return [...document.querySelectorAll<HTMLElement>("a[data-episode]")];
}

function moveFocus(by: number) {
  const links = rowLinks();
  const current = links.findIndex((link) => link.closest("tr")?.contains(document.activeElement));
  links[current < 0 ? 0 : current + by]?.focus();
}

export function ListPage() {
  const search = useSearch({ from: "/" });
  const navigate = useNavigate({ from: "/" });
  const scroller = useRef<HTMLDivElement>(null);
  const query = useEpisodeList(search, () => isBeingRead(scroller.current));
  const { answer: page, mistake } = query.data ?? {};

  const change = useCallback(
    (changed: ListSearch, replace = false) =>
      navigate({ search: (old) => ({ ...old, ...changed, after: undefined }), replace }),
    [navigate],
  );
  const clear = () => navigate({ search: { sort: search.sort, order: search.order } });

  const [down, up] = [() => moveFocus(1), () => moveFocus(-1)];
  useKeys({ j: down, ArrowDown: down, k: up, ArrowUp: up });
  useTitle("Episodes");

  useEffect(() => {
    lastVisit.search = search;
    scroller.current?.scrollTo(0, 0);
  }, [search]);
  const loaded = page !== undefined;
  useEffect(() => {
    // Not out of the search box, where mending a mistake has just brought the rows back.
    if (loaded && !(document.activeElement instanceof HTMLInputElement))
      rowLinks()
        .find((link) => link.dataset.episode === lastVisit.episodeId)
        ?.focus();
  }, [loaded]);

  const nothingStored = page?.totalCount === 0 && !isFiltered(search) && !query.isPlaceholderData;
  const reset = (
    <button type="button" className="button" onClick={() => (search.after ? change({}) : clear())}>
      {search.after ? "First page" : "Clear the filters"}
    </button>
  );
  return (
    <>
      <h1 className="offscreen">Episodes</h1>
      {!nothingStored && (
        <Filters search={search} onChange={change} onClear={clear} onLeaveSearch={down} />
      )}
      {page && <StaleBanner error={query.error} />}
      {mistake ? (
        <Blank icon={TextSearch} title="Check the search" action={reset}>
          <span role="status">{mistake}</span>
        </Blank>
      ) : !page ? (
        <Pending query={query} what="the episodes" action={search.after ? reset : undefined} />
      ) : page.nodes.length === 0 && page.pendingCount > 0 ? (
        <Blank
          icon={Hourglass}
          title="None so far"
          action={isFiltered(search) || search.after ? reset : undefined}
        >
          {[`${stillIndexing(page.pendingCount)}.`, ...page.hints].join(" ")}
        </Blank>
      ) : nothingStored ? (
        <Welcome />
      ) : page.nodes.length === 0 ? (
        <Blank
          icon={SearchX}
          title={search.after ? "No more episodes" : "No episode matches"}
          action={reset}
        >
          {page.hints.join(" ") || "Episodes that match appear here as they arrive."}
        </Blank>
      ) : (
        <>
          <div className="scroll" ref={scroller} aria-busy={query.isPlaceholderData}>
            <EpisodeTable episodes={page.nodes} search={search} onSort={change} />
          </div>
          <Pager page={page} search={search} turning={query.isPlaceholderData} />
        </>
      )}
    </>
  );
}
