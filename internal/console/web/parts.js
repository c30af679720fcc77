// Small pieces that several panels share.

import { h, svg } from "./dom.js";

const tones = {
  streaming: "good", copying: "busy", switching: "busy", paused: "warn", retrying: "warn", stopped: "bad",
  passed: "good", skipped: "warn", failed: "bad",
};

// toneOf gives the colour of a pipeline's state or a gate's verdict. The word always stands beside it.
export const toneOf = (word) => tones[word] ?? "quiet";

export const chip = (word, tone = toneOf(word)) => h("span", { class: `chip ${tone}` }, word);

export const panel = (id, title, aside, ...body) =>
  h("section", { id, class: "panel", "aria-label": title }, h("header", {}, h("h2", {}, title), h("div", { class: "aside" }, aside)), body);

export const note = (...text) => h("p", { class: "note" }, text);

// facts takes rows of a name, a value and perhaps a tone, and leaves out those that are false.
export const facts = (...rows) =>
  h("dl", {}, rows.filter(Boolean).map(([name, value, tone]) => h("div", {}, h("dt", {}, name), h("dd", { class: tone || null }, value))));

// table aligns a column to the right if its heading ends in ">".
export function table(headings, rows) {
  const align = (i) => ({ class: headings[i].endsWith(">") && "number" });
  return h("table", {},
    h("thead", {}, h("tr", {}, headings.map((text, i) => h("th", align(i), text.replace(/>$/, ""))))),
    h("tbody", {}, rows.map((cells) => h("tr", {}, cells.map((cell, i) => h("td", align(i), cell))))));
}

export const bar = (share, tone) =>
  svg("svg", { class: `bar ${tone}`, "aria-hidden": "true" }, svg("rect", { width: `${100 * Math.min(1, share || 0)}%`, height: "100%" }));

// prose sets the commands in a message of the server apart, so that they are easy to copy.
export const prose = (text) => text.split(/`(syncer [^`]*)`/).map((part, i) => (i % 2 ? h("code", {}, part) : part));

const problemsShown = 3;

// problems leaves out the place of a problem that is about the whole pipeline.
export function problems(gate, pipeline) {
  const hidden = gate.problems.length - problemsShown;
  return [
    gate.problems.slice(0, problemsShown).map(({ where, what, fix }) =>
      h("p", {}, where !== `pipeline ${pipeline}` && h("span", { class: "note" }, where, ": "), prose(what), h("span", { class: "fix" }, prose(fix)))),
    hidden > 0 && note(`and ${hidden} more; `, h("code", {}, "syncer switch --dry-run"), " lists them all"),
  ];
}
