// Remembers each pipeline's lag and rates for the charts, since the page was opened.

import { secondsBetween } from "./format.js";

export const keptFor = 600_000;

const samples = new Map();
let previous;

export const samplesOf = (name) => samples.get(name) ?? [];

// record takes an overview, or null if the node gave none. Whatever is not known is null in a sample.
export function record(overview) {
  const at = Date.now();
  const comparable = overview && previous?.member === overview.member;
  const seconds = comparable && secondsBetween(previous.now, overview.now);
  for (const { status } of overview?.pipelines ?? []) samples.set(status.name, samplesOf(status.name));
  for (const [name, list] of samples) {
    const [now, before] = [overview, previous].map((o) => o?.pipelines.find((p) => p.status.name === name));
    // Only the leader counts, and a total that falls has begun again.
    const counted = seconds > 0 && now && before && overview.member === overview.cluster.leader;
    const rate = (total) => (counted && now[total] >= before[total] ? (now[total] - before[total]) / seconds : null);
    list.push({ at, lag: now?.status.lag_seconds ?? null, changes: rate("changes_total"), copied: rate("copied_rows_total") });
    while (list[0].at < at - keptFor) list.shift();
  }
  previous = overview;
}
