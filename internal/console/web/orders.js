// Asks before pausing, resuming or verifying, and then gives the order.

import { pipelinePath, post } from "./api.js";
import { closeDialog, failed, openDialog } from "./dialog.js";
import { h } from "./dom.js";

function ask(label, name, verb, body, request = () => ({})) {
  const draw = openDialog(`${label} ${name}?`);
  const run = async (form) => {
    draw({ body, confirm: { label: "Working…" }, dismiss: "Close" });
    try {
      await post(pipelinePath(name, verb), request(form));
      closeDialog(draw);
    } catch (failure) {
      draw({ body: failed(failure), dismiss: "Close", insist: true });
    }
  };
  draw({ body, confirm: { label, run } });
}

export const pause = ({ name, from, to }) => ask("Pause", name, "pause",
  h("p", {}, `Nothing will flow from ${from} to ${to}, and no switch is possible, until it is resumed. Nothing is lost for as long as ${from} keeps its log.`));

export const resume = ({ name, state }) => ask("Resume", name, "resume",
  h("p", {}, "It goes on from its checkpoint.", state === "stopped" && " Unless the cause is gone, it will stop at the same place again."));

const option = (input, title, explanation) => h("label", { class: "option" }, h("input", input), h("span", {}, title, h("small", {}, explanation)));

export const verify = ({ name, to }) => ask("Verify", name, "verify", [
  option({ type: "radio", name: "mode", value: "full", checked: true }, "Every row", "Reads both sides whole. Only this counts towards a switch."),
  option({ type: "radio", name: "mode", value: "sample" }, "A sample", "A small share of the rows."),
  option({ type: "radio", name: "mode", value: "recent" }, "Recent changes", "The keys that were written lately."),
  option({ type: "checkbox", name: "repair" }, "Repair what differs", `Rewrites or deletes those rows in ${to}.`),
], (form) => ({ mode: form.get("mode"), repair: form.has("repair") }));
