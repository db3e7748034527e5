import { counted } from "../lib/format";

// Where the server stops counting.
const MAX_PENDING = 1000;

export function stillIndexing(pendingCount: number) {
  const least = pendingCount >= MAX_PENDING ? "at least " : "";
  return `Still indexing ${least}${counted(pendingCount, "episode")}`;
}
