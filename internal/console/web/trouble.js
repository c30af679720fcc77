// Says what has gone wrong with a pipeline, and what to do about it.

import { h } from "./dom.js";
import { plural } from "./format.js";
import { prose } from "./parts.js";

// An error ends in its remedy, after the last of these. Several errors come as lines.
const remedyMark = "; fix: ";

function causeAndRemedy(error, otherwise) {
  const faults = error.split(/(?<=; fix: .*)\n/);
  return h("dl", {}, faults.map((fault) => {
    const at = fault.lastIndexOf(remedyMark);
    const [cause, remedy] = at < 0 ? [fault, otherwise] : [fault.slice(0, at), fault.slice(at + remedyMark.length)];
    // The cause may quote a key, which must not be able to pose as a command.
    return [h("dt", {}, "Cause"), h("dd", { class: "cause" }, cause), remedy && [h("dt", {}, "Remedy"), h("dd", { class: "remedy" }, prose(remedy))]];
  }));
}

const notice = (id, tone, title, ...body) => h("section", { id, class: `notice ${tone}`, role: "alert" }, h("h2", {}, title), body);

export function trouble({ name, state, error, cutover, dead_letters }, cluster) {
  return [
    state === "stopped" && notice("stopped", "bad", "Stopped: this needs a person", causeAndRemedy(error, "remove the cause, then resume")),
    // The banner has the cluster's own fault.
    state === "retrying" && error !== cluster.error && notice("retrying", "warn", "Retrying: this can pass by itself", causeAndRemedy(error)),
    cutover.error && notice("fence", "bad", "A fence, trigger or hook is not as it should be", causeAndRemedy(cutover.error)),
    dead_letters > 0 && notice("letters", "warn", `The target has rejected ${plural(dead_letters, "row")}`,
      h("p", {}, h("code", {}, `syncer dead-letters ${name}`), " lists and replays what is set aside.")),
  ];
}
