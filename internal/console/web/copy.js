// Shows how far the copy has come.

import { h } from "./dom.js";
import { count, duration } from "./format.js";
import { bar, facts, note, panel } from "./parts.js";

export function copyPanel({ copy, copy_rate }) {
  if (copy.tables.length === 0) return panel("copy", "Copy", null, note("Not known until the pipeline runs."));
  const pending = copy.tables.filter((table) => table.stage !== "done");
  const done = copy.tables.length - pending.length;
  if (pending.length === 0) return panel("copy", "Copy", h("span", { class: "good" }, done === 1 ? "done" : `all ${done} tables done`));
  return panel("copy", "Copy", `${done} of ${copy.tables.length} done`,
    pending.map(({ name, stage, rows, estimate }) => [
      facts([name, stage === "copying" ? `${count(rows)} of about ${count(estimate)}` : stage]), bar(rows / estimate, "busy")]),
    facts(["Time left", duration(copy.seconds_left)], ["Rate", `${count(copy.rows_per_second)} rows/s`], copy_rate > 0 && ["Limit", `${count(copy_rate)} rows/s`]));
}
