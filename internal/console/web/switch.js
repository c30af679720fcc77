// Leads through a switch: the dry run, the store's name typed out, and the outcome.

import { pipelinePath, post } from "./api.js";
import { failed, openDialog } from "./dialog.js";
import { h } from "./dom.js";
import { duration } from "./format.js";
import { chip, note, problems, prose } from "./parts.js";

// A switch that a gate refuses, or that aborts, comes as a failure with the whole report.
const request = (name, body) => post(pipelinePath(name, "switch"), body).catch((failure) => {
  if (failure.body?.outcome) return failure.body;
  throw failure;
});

function outcome({ outcome, error, pause_seconds, pipeline }) {
  const [tone, title, text] = {
    switched: ["good", `${pipeline.writes_to} takes writes`, `They paused for ${duration(pause_seconds)}. Changes now flow from ${pipeline.from} to ${pipeline.to}.`],
    unchanged: ["good", `${pipeline.writes_to} takes writes already`, "Nothing was done."],
    aborted: ["bad", "The switch was aborted", `${pipeline.writes_to} still takes writes, which paused for ${duration(pause_seconds)}.`],
  }[outcome];
  return h("div", { id: "outcome", class: `notice ${tone}`, role: "alert" }, h("h2", {}, title), h("p", {}, text), error && h("p", {}, prose(error)));
}

function gateList({ gates, pipeline }, skippable, skipped, toggle) {
  const [passed, held] = [true, false].map((want) => gates.filter((gate) => (gate.verdict === "passed") === want));
  const skip = ({ name }) => (skippable.includes(name)
    ? h("label", {}, h("input", { type: "checkbox", checked: skipped.has(name), disabled: !toggle, onchange: () => toggle(name) }), " Skip, on the record")
    : note("This gate cannot be skipped."));
  return [
    h("ul", { id: "held", class: "gates" }, held.map((gate) =>
      h("li", { id: `gate-${gate.name}` }, chip(gate.verdict), h("b", {}, gate.name), h("div", {}, problems(gate, pipeline.name), skip(gate))))),
    h("ul", { id: "passed", class: "gates" }, passed.map((gate) => h("li", {}, chip(gate.verdict), h("b", {}, gate.name), note(gate.reason)))),
  ];
}

// The store is fixed when the dialog opens, so a switch by somebody else meanwhile is never undone by it.
export function switchWrites({ name, from, to, direction, cutover }, skippable) {
  const draw = openDialog(`${direction === "reverse" ? "Roll writes back" : "Switch writes"} from ${from} to ${to}`);
  const skipped = new Set();
  let report; // the latest
  let busy = ""; // what is under way
  let typed = "";
  let asked = 0;

  async function send(dry_run) {
    const number = ++asked;
    busy = dry_run ? "dry run" : "switch";
    redraw();
    try {
      const reply = await request(name, { to, dry_run, skip_gates: [...skipped] });
      if (number !== asked) return;
      [report, busy] = [reply, ""];
      // A gate that has come to pass shows no box, so it must not stay skipped unseen.
      for (const gate of report.gates) if (gate.verdict === "passed") skipped.delete(gate.name);
      if (report.outcome === "ready" || report.outcome === "refused") redraw(!dry_run);
      else draw({ body: outcome(report), dismiss: "Close", insist: !dry_run });
    } catch (failure) {
      if (number !== asked) return;
      const body = dry_run ? h("p", { class: "bad" }, `The dry run failed, and changed nothing: ${failure.message}`) : failed(failure);
      draw({ body, dismiss: "Close", insist: !dry_run });
    }
  }

  function toggle(gate) {
    if (!skipped.delete(gate)) skipped.add(gate);
    send(true);
  }

  function type({ target }) {
    typed = target.value;
    redraw();
  }

  function redraw(insist) {
    const ready = report?.outcome === "ready";
    const verdict = busy ? h("b", {}, `The ${busy} is under way…`)
      : h("b", { class: ready ? "good" : "bad" }, ready ? "The dry run has passed." : `Not ready; ${report.error}. Nothing has changed.`);
    const body = [
      h("p", { id: "verdict", role: "status" }, verdict, h("button", { type: "button", disabled: busy === "switch", onclick: () => send(true) }, "Check again")),
      report && gateList(report, skippable, skipped, busy !== "switch" && toggle),
      h("div", { id: "consent" },
        h("p", {}, `Both stores will refuse writes for a moment. Then ${to} takes them, ${from} goes on refusing them, and changes flow from ${to} to ${from}.`,
          !cutover.armed && " The tables are not armed yet: that comes first, and can hold up their users."),
        h("label", {}, "Type ", h("b", {}, to), " to confirm ", h("input", { id: "typed", autocomplete: "off", autocapitalize: "off", spellcheck: "false", oninput: type }))),
    ];
    const run = ready && !busy && typed === to && (() => send(false));
    draw({ body, confirm: { label: `Switch to ${to}`, run }, dismiss: busy === "switch" ? "Close" : "Cancel", insist });
  }

  send(true);
}
