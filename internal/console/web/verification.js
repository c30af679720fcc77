// Shows the passes, and the differences that remain.

import { h } from "./dom.js";
import { ago, count, plural } from "./format.js";
import { bar, chip, note, panel, table } from "./parts.js";

const differencesShown = 50;

function result(pass) {
  if (pass.error) return h("span", { class: "bad" }, pass.error);
  if (pass.found === 0) return h("span", { class: "good" }, "clean");
  return h("span", { class: "warn" }, `${count(pass.found)} found, ${count(pass.repaired)} repaired`);
}

function passes({ running, finished }, switched, now) {
  const kind = (pass) => `${pass.mode}, ${pass.slot === "ordered" ? "on request" : "routine"}`;
  const rows = [
    ...running.map((pass) => [kind(pass), bar(pass.rows / pass.estimate, "busy"), count(pass.rows), "running"]),
    ...finished.map((pass) => [kind(pass), result(pass), count(pass.rows), ago(pass.finished_at, now)]),
  ];
  return rows.length > 0 ? table(["Pass", "Result", "Rows>", "Ended>"], rows) : note(switched ? "No pass has run since the switch." : "No pass has run yet.");
}

function differences(list, remaining, name) {
  const shown = list.slice(0, differencesShown);
  const detail = (d) => [d.fields?.join(", "), d.patterns?.join(", "), d.belongs_on && `belongs on ${d.belongs_on}`].filter(Boolean).join("; ");
  return shown.length > 0 && [
    h("div", { id: "differences", class: "scrolls", tabindex: 0, role: "group", "aria-label": "Differences" },
      table(["Difference", "Table", "Key", "Shard", "Fields"], shown.map((d) =>
        [[chip(d.kind, "warn"), d.outcome === "frozen" && chip("frozen", "bad")], d.table, h("code", {}, d.key), d.shard, detail(d)]))),
    remaining > shown.length && note(`${count(remaining - shown.length)} more: `, h("code", {}, `syncer differences ${name}`)),
  ];
}

export function verificationPanel(status, findings, now) {
  // The counts and the lists must be of one moment.
  const { name, verification } = findings?.pipeline ?? status;
  const { clean_passes, remaining, suspended } = verification;
  return panel("verification", "Verification",
    remaining > 0 ? h("span", { class: "warn" }, plural(remaining, "open difference")) : `${plural(clean_passes, "clean full pass", "clean full passes")} in a row`,
    suspended && h("p", { class: "bad" }, `Repairs are suspended: ${suspended}.`, h("span", { class: "fix" }, h("code", {}, `syncer differences ${name} --acknowledge`))),
    findings ? [passes(findings, status.cutover.switch > 0, now), differences(findings.differences, remaining, name)] : note("Not known."));
}
