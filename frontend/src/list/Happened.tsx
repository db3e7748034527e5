import { Link } from "@tanstack/react-router";
import type { ReactNode } from "react";
import type { ListRowFragment, TextPlace } from "../api/generated";
import { detectorLabel } from "../findings/SeverityBadge";
import { formatCount, oneLine } from "../lib/format";
import { KindIcon } from "../ui/signs";

interface Props {
  episode: ListRowFragment;
}

const PLACES: Record<TextPlace, string> = {
  NAME: "Name",
  INSTRUCTIONS: "Instructions",
  PROMPT: "Prompt",
  REPLY: "Reply",
  REASONING: "Reasoning",
  ARGUMENTS: "Arguments",
  RESULT: "Result",
  ERROR: "Error",
  INPUT: "Input",
  OUTPUT: "Output",
  LOG: "Log",
  METADATA: "Metadata",
};

/** Where a row opens: at what the search found, if it found text in a step or span. */
export function addressOfMatch({ match }: ListRowFragment) {
  if (match?.step) return { step: match.step, find: match.snippet.match };
  return match?.spanId ? { span: match.spanId, find: match.snippet.match } : {};
}

interface LineProps extends Props {
  address: { step?: number; span?: string; find?: string };
  label: string;
  tone?: string;
  title?: string;
  children: ReactNode;
}

function Line({ episode, address, label, tone = "neutral", title, children }: LineProps) {
  return (
    <Link
      className="inline"
      to="/episodes/$id"
      params={{ id: episode.id }}
      search={address}
      data-tone={tone}
      title={title}
    >
      <b>{label}</b> {children}{" "}
      {address.step && <span className="place">Step {formatCount(address.step)}</span>}
    </Link>
  );
}

function TopFinding({ episode }: Props) {
  if (!episode.findings?.topFinding) return null;
  const { topFinding: finding, severity } = episode.findings;
  return (
    <Line
      episode={episode}
      address={{ step: finding.step ?? undefined }}
      label={detectorLabel(finding.detector)}
      tone={severity.toLowerCase()}
      title={finding.message}
    >
      <span className="clipped">{finding.message}</span>
    </Line>
  );
}

function Progress({ episode }: Props) {
  const { lastStep: step, status } = episode;
  if (!step || (status !== "RUNNING" && status !== "UNFINISHED")) return null;
  const unended = status === "RUNNING" ? "In flight" : "Never ended";
  return (
    <Line
      episode={episode}
      address={{ step: step.step }}
      label={step.state === "UNFINISHED" ? unended : "Last step"}
      tone={status === "RUNNING" ? "active" : "warning"}
    >
      <KindIcon kind={step.kind} />
      <span className="clipped">
        {oneLine(step.name)} <span className="muted">{step.preview}</span>
      </span>
    </Line>
  );
}

function Match({ episode }: Props) {
  if (!episode.match) return null;
  const { place, snippet } = episode.match;
  return (
    <Line episode={episode} address={addressOfMatch(episode)} label={PLACES[place]}>
      <span className="clipped">
        {snippet.before}
        <mark>{snippet.match}</mark>
        {snippet.after}
      </span>
    </Line>
  );
}

/** The lines under a row, each a link to its step. */
export function Happened({ episode }: Props) {
  return (
    <td className="happened">
      <TopFinding episode={episode} />
      <Progress episode={episode} />
      <Match episode={episode} />
    </td>
  );
}
