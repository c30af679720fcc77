// Shows the steps of the migration. The server has judged them; nothing is decided here.

import { h } from "./dom.js";
import { chip, problems, prose } from "./parts.js";

const marks = { done: "✓", unused: "–" };

export function playbook({ steps, next, blockers }, status) {
  const halted = status.error !== "" || status.state === "paused";
  // The gate "streaming" would only repeat what is said above.
  const shown = blockers.filter((gate) => !(halted && gate.name === "streaming"));
  return h("section", { id: "playbook", class: "panel", "aria-label": "Playbook" },
    h("ol", {}, steps.map(({ name, state, detail }) =>
      h("li", { class: state, "aria-current": state === "current" && "step" },
        h("span", { class: "mark", role: "img", "aria-label": state }, marks[state]), h("b", {}, name), h("small", {}, detail)))),
    h("div", { class: "next" }, h("h2", {}, "Next"), h("p", {}, prose(next)),
      shown.length > 0 && [h("h2", {}, "Held by"),
        h("ul", { class: "gates" }, shown.map((gate) => h("li", {}, chip(`gate: ${gate.name}`, "warn"), h("div", {}, problems(gate, status.name)))))]));
}
