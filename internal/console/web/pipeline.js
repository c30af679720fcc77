// Lays out all that is shown of one pipeline.

import { lagPanel, throughputPanel } from "./charts.js";
import { clusterPanel, ordersPanel } from "./cluster.js";
import { copyPanel } from "./copy.js";
import { h } from "./dom.js";
import { isLed } from "./feed.js";
import { pause, resume, verify } from "./orders.js";
import { chip } from "./parts.js";
import { playbook } from "./playbook.js";
import { shardsPanel } from "./shards.js";
import { switchWrites } from "./switch.js";
import { readsPanel, sourcesPanel, writesPanel } from "./traffic.js";
import { trouble } from "./trouble.js";
import { verificationPanel } from "./verification.js";

function heading({ status, switchable }, overview, live) {
  const { name, state, from, to, direction, activity } = status;
  const halted = state === "paused" || state === "stopped";
  const heard = live && isLed(overview);
  const button = (id, label, onclick, disabled) => h("button", { id, disabled: disabled || !heard, onclick }, label);
  return h("div", { id: "heading" },
    h("h1", {}, name),
    chip(live ? state : `was ${state}`),
    h("span", { class: "note" }, `${from} → ${to}`, direction === "reverse" && ", in reverse", activity && ` · ${activity}`),
    state !== "finished" && h("div", { class: "actions" },
      button("hold", halted ? "Resume…" : "Pause…", () => (halted ? resume : pause)(status)),
      button("verify", "Verify…", () => verify(status), halted),
      switchable && button("switch", `${direction === "reverse" ? "Roll back" : "Switch"} to ${to}…`, () => switchWrites(status, overview.skippable_gates))));
}

export function pipelineView(standing, { overview, live, sizes, findings, refresh }) {
  const { status } = standing;
  const details = [shardsPanel(status, sizes, live, refresh), verificationPanel(status, findings, overview.now)];
  return [
    heading(standing, overview, live),
    trouble(status, overview.cluster),
    playbook(standing.playbook, status),
    h("div", { id: "panels" },
      h("div", { class: "column" },
        h("div", { id: "charts" }, lagPanel(status, live), throughputPanel(status, live)),
        status.verification.remaining > 0 ? details.toReversed() : details,
        ordersPanel(overview)),
      h("div", { class: "column" },
        copyPanel(status),
        standing.switchable && writesPanel(status, overview.now),
        readsPanel(standing.reads),
        sourcesPanel(status, live, overview.now),
        clusterPanel(overview))),
  ];
}
