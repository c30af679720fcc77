// Draws lag and throughput. A line breaks wherever its value was not known.

import { h, svg } from "./dom.js";
import { compact, count, duration } from "./format.js";
import { keptFor, samplesOf } from "./history.js";
import { panel } from "./parts.js";

const spans = [60_000, 120_000, 300_000, keptFor];
// Samples further apart than this are not joined: nobody saw what came between.
const longestStep = 6000;

function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * [1, 2, 4, 6, 10].find((factor) => factor * power >= value);
}

// runs returns the stretches of samples that pass a test.
function runs(samples, test) {
  const found = [];
  samples.forEach((sample, i) => {
    if (!test(sample)) return;
    if (i === 0 || !test(samples[i - 1]) || sample.at - samples[i - 1].at > longestStep) found.push([]);
    found.at(-1).push(sample);
  });
  return found;
}

function plot(samples, fields, least, spell) {
  const now = Date.now();
  const span = spans.find((s) => s >= now - (samples[0]?.at ?? now)) ?? keptFor;
  const top = roundUp(Math.max(least, ...fields.flatMap((field) => samples.map((s) => s[field]))));
  const x = (at) => (100 - (100 * (now - at)) / span).toFixed(2);
  const line = (field) => runs(samples, (s) => s[field] !== null).map((run) => {
    const points = run.map((s) => `${x(s.at)},${(99 - (98 * s[field]) / top).toFixed(2)}`).join(" ");
    return svg("g", { class: field },
      svg("polygon", { points: `${x(run[0].at)},100 ${points} ${x(run.at(-1).at)},100` }), svg("polyline", { points: run.length > 1 ? points : `${points} ${points}` }));
  });
  const gaps = runs(samples, (s) => s !== samples[0] && s[fields[0]] === null).map((run) =>
    svg("rect", { class: "gap", x: x(run[0].at - 500), width: (100 * (run.at(-1).at - run[0].at + 1000)) / span, height: 100 }));
  return h("div", { class: "chart" },
    h("div", { class: "scale" }, [top, top / 2, 0].map((value) => h("span", {}, spell(value)))),
    svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": "true" },
      gaps, svg("path", { class: "rules", d: "M0 1H100M0 50H100M0 99H100" }), fields.toReversed().map(line)),
    h("div", { class: "times" }, h("span", {}, `${span / 60_000} min ago`), gaps.length > 0 && h("span", {}, "shaded: not known"), h("span", {}, "now")));
}

const figure = (text, known, unit) => h("p", { class: "figure" }, h("strong", { class: !known && "warn" }, text), known && unit);

export function lagPanel({ name, lag_seconds }, live) {
  const samples = samplesOf(name);
  const lags = samples.map((s) => s.lag).filter((lag) => lag !== null);
  const lag = live ? lag_seconds : null;
  return panel("lag", "Lag", lags.length > 0 && `highest seen ${duration(Math.max(...lags))}`,
    figure(duration(lag), lag !== null), plot(samples, ["lag"], 0.1, duration));
}

export function throughputPanel({ name }, live) {
  const samples = samplesOf(name);
  const last = live ? samples.at(-1) : null;
  const rate = last?.changes == null ? null : last.changes + last.copied;
  const fields = samples.some((s) => s.copied > 0) ? ["changes", "copied"] : ["changes"];
  return panel("throughput", "Throughput", fields.map((field) => h("span", { class: `key ${field}` }, field)),
    samples.length < 2 ? figure("…", true) : figure(count(rate), rate !== null, " rows/s"), plot(samples, fields, 10, compact));
}
