// Shows where the application's writes and reads go, and what the sources hold.

import { ago, count, duration, secondsBetween } from "./format.js";
import { facts, panel, table } from "./parts.js";

export function writesPanel({ writes_to, cutover }, now) {
  const stray = cutover.last_stray;
  return panel("writes", "Writes", `go to ${writes_to}`, facts(
    ["Fence", cutover.armed ? "armed" : "not armed"],
    cutover.switched_at && ["Last switch", [ago(cutover.switched_at, now), cutover.pause_seconds !== null && `, paused ${duration(cutover.pause_seconds)}`]],
    cutover.hooks_pending && ["Hooks", "not all told yet", "warn"],
    cutover.armed && ["Refused by the fence", count(cutover.refused_writes)],
    cutover.dual_writes > 0 && ["Dual writes", count(cutover.dual_writes)],
    (cutover.armed || stray) && ["Stray writes", count(cutover.stray_writes), stray && "warn"],
    stray && ["Last stray", `${stray.key} in ${stray.place}, ${ago(stray.at, now)}`, "warn"]));
}

export function readsPanel(reads) {
  if (!reads || !(reads.percent > 0 || reads.shadow_percent > 0 || reads.reason)) return null;
  return panel("reads", "Reads", `${reads.percent}% go to ${reads.target}`, facts(
    ["Shadow reads", `${count(reads.different)} of ${count(reads.compared)} differ`, reads.different > 0 && "warn"],
    reads.compared > 0 && ["p99", `${duration(reads.source_p99_seconds)} on ${reads.writes_to}, ${duration(reads.target_p99_seconds)} on ${reads.target}`],
    reads.withheld.length > 0 && ["Withheld from", reads.withheld.join(", "), "warn"],
    reads.reason && ["Last change", reads.reason]));
}

const sourcesShown = 8;

export function sourcesPanel({ from, sources }, live, now) {
  if (sources.length === 0) return null;
  const lagOf = (source) => (live ? source.lag_seconds : null);
  const worst = (source) => lagOf(source) ?? Number.MAX_VALUE;
  const shown = sources.length > sourcesShown ? sources.toSorted((a, b) => worst(b) - worst(a)).slice(0, sourcesShown) : sources;
  return panel("sources", "Sources", shown === sources ? `in ${from}` : `the slowest ${shown.length} of ${sources.length} in ${from}`,
    table(["Name", "Behind>", "Lag>", "Log lasts>"], shown.map((source) => [
      source.name, count(live ? source.transactions_behind : null), duration(lagOf(source)),
      source.retained_until ? duration(Math.max(0, secondsBetween(now, source.retained_until))) : "–"])));
}
