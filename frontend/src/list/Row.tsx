import { Link } from "@tanstack/react-router";
import { GitFork, MessagesSquare, StickyNote, ThumbsDown, ThumbsUp } from "lucide-react";
import { type MouseEvent, memo } from "react";
import type { ListRowFragment } from "../api/generated";
import { SeverityBadge } from "../findings/SeverityBadge";
import {
  counted,
  formatCompact,
  formatCost,
  formatCount,
  formatDuration,
  formatExactMoment,
  formatMoment,
  oneLine,
} from "../lib/format";
import { totalCost, totalDuration, totalTokens } from "../lib/totals";
import { Amount, Badge, DemoBadge, ErrorCount, Status, WarningCount } from "../ui/signs";
import { addressOfMatch, Happened } from "./Happened";
import { lastVisit } from "./search";

interface Props {
  episode: ListRowFragment;
}

const VERDICTS = {
  GOOD: { tone: "success", icon: ThumbsUp, children: "Good" },
  BAD: { tone: "danger", icon: ThumbsDown, children: "Bad" },
};

/** The name is the row's link. A click elsewhere in the row follows it, unless it selected text. */
function followRow(event: MouseEvent<HTMLElement>) {
  if ((event.target as Element).closest("a") || !getSelection()?.isCollapsed) return;
  const link = event.currentTarget.querySelector("a");
  if (link && (event.metaKey || event.ctrlKey)) window.open(link.href);
  else link?.click();
}

function Findings({ episode: { findings } }: Props) {
  if (!findings) return <span className="muted clipped aside">Checking…</span>;
  const { severity, findingCount, analysisGaps } = findings;
  if (findingCount === 0 && analysisGaps.length > 0) {
    return (
      <span className="muted clipped aside" title={analysisGaps.join("\n")}>
        Partly checked
      </span>
    );
  }
  return (
    <>
      <SeverityBadge severity={severity} />
      {findingCount > 1 && (
        <span className="muted figures aside" title={counted(findingCount, "finding")}>
          +{formatCount(findingCount - 1)}
          <span className="offscreen"> more</span>
        </span>
      )}
    </>
  );
}

function Name({ episode }: Props) {
  const { id, sessionId, forkOf, verdict, noteCount } = episode;
  return (
    <div className="inline">
      <Link
        className="clipped"
        to="/episodes/$id"
        params={{ id }}
        search={addressOfMatch(episode)}
        title={oneLine(episode.name)}
        data-episode={id}
      >
        {oneLine(episode.name) || id}
      </Link>
      {sessionId && (
        <Link
          className="icon-button"
          to="/sessions/$id"
          params={{ id: sessionId }}
          aria-label={`Session ${oneLine(sessionId)}`}
          title={`Session ${oneLine(sessionId)}`}
        >
          <MessagesSquare className="muted" />
        </Link>
      )}
      {forkOf && (
        <Badge icon={GitFork} title={`A fork of episode ${forkOf.slice(0, 8)}`}>
          Fork
        </Badge>
      )}
      {verdict && <Badge {...VERDICTS[verdict]} title="A person's verdict" />}
      <ErrorCount count={episode.errorCount} />
      <WarningCount count={episode.warningCount} />
      {noteCount > 0 && (
        <Badge icon={StickyNote} title={counted(noteCount, "note")}>
          {formatCount(noteCount)}
          <span className="offscreen">{noteCount === 1 ? " note" : " notes"}</span>
        </Badge>
      )}
      {episode.isDemo && <DemoBadge />}
    </div>
  );
}

export const Row = memo(function Row({ episode }: Props) {
  const input = episode.firstInput && oneLine(episode.firstInput);
  const services = episode.services.join(", ");
  return (
    <tr
      onClick={followRow}
      onClickCapture={() => {
        lastVisit.episodeId = episode.id;
      }}
    >
      <td>
        <Status status={episode.status} />
      </td>
      <td>
        <div className="inline">
          <Findings episode={episode} />
        </div>
      </td>
      <td>
        <Name episode={episode} />
      </td>
      <td className="clipped" data-column="input" title={input ?? undefined}>
        {input ?? <span className="muted">No input recorded</span>}
      </td>
      <td className="clipped muted" data-column="service" title={services}>
        {services}
      </td>
      <td className="number">{formatCount(episode.stepCount)}</td>
      <td className="number">
        <Amount {...totalTokens(episode)} format={formatCompact} terse />
      </td>
      <td className="number">
        <Amount {...totalCost(episode)} format={formatCost} terse />
      </td>
      <td className="number">
        <Amount {...totalDuration(episode)} format={formatDuration} terse />
      </td>
      <td className="number muted">
        <time dateTime={episode.startedAt} title={formatExactMoment(episode.startedAt)}>
          {formatMoment(episode.startedAt)}
        </time>
      </td>
      <Happened episode={episode} />
    </tr>
  );
});
