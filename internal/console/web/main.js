// Puts the page together, and draws it again whenever something has changed.

import { hasToken, signOut } from "./api.js";
import { h, show } from "./dom.js";
import { feed, isLed, isLive, selected, start } from "./feed.js";
import { clock, duration } from "./format.js";
import { map } from "./map.js";
import { chip } from "./parts.js";
import { pipelineView } from "./pipeline.js";
import { signInForm } from "./signin.js";
import { otherTheme, toggleTheme } from "./theme.js";

const page = document.getElementById("page");
const fetchNow = start(draw);

function masthead(live, locked) {
  const { overview, answeredAt } = feed;
  return h("header", { id: "masthead" },
    h("img", { src: "console/icon.svg", alt: "", width: 20, height: 20 }), h("b", {}, "syncer"),
    h("span", { class: "note" }, location.host),
    h("div", { class: "actions" },
      live && [h("span", { class: "note" }, `from member ${overview.member} at ${clock(answeredAt)}`), isLed(overview) ? chip("live", "good") : chip("no leader", "warn")],
      h("button", { id: "theme", class: "plain", onclick: () => (toggleTheme(), draw()) }, `Use ${otherTheme()}`),
      hasToken() && !locked && h("button", { id: "sign-out", class: "plain", onclick: () => (signOut(), location.reload()) }, "Sign out")));
}

function banner(live) {
  const { overview, answeredAt, failure } = feed;
  if (live) {
    const { member, cluster } = overview;
    const alone = !isLed(overview) && `No leader answers, so this is what member ${member} knows. It may be out of date. `;
    return (alone || cluster.error) && h("p", { id: "no-leader", class: "banner warn", role: "alert" }, h("b", {}, alone), cluster.error);
  }
  if (!overview && !failure) return null;
  return h("p", { id: "unreachable", class: "banner bad" },
    h("b", { role: "alert" }, failure?.status ? `This node answers with an error: ${failure.message}.` : "This node does not answer."),
    overview && ` Below is what it said at ${clock(answeredAt)}, ${duration(Math.round((Date.now() - answeredAt) / 1000))} ago. Another member may know more.`);
}

function title(live) {
  if (!live) return feed.overview ? "no answer · syncer" : "syncer";
  const { name, state } = (feed.overview.pipelines.find((p) => p.status.state === "stopped") ?? selected()).status;
  return `${name} ${state} · syncer`;
}

function draw() {
  const { overview, failure } = feed;
  const [live, locked, standing] = [isLive(), failure?.status === 401, selected()];
  document.title = title(live);
  if (locked) return show(page, masthead(false, true), signInForm(failure.withToken, fetchNow));
  const name = standing?.status.name;
  const room = Math.min(page.clientWidth, 1480) - 34; // as main and #map are in layout.css
  show(page, masthead(live, false), banner(live), standing && h("main", { id: "main", class: !live && "stale" },
    map(overview, name, live, room),
    pipelineView(standing, { overview, live, sizes: feed.sizes.get(name), findings: feed.verification.get(name), refresh: draw })));
}

addEventListener("resize", draw);
addEventListener("hashchange", () => (draw(), fetchNow()));
document.addEventListener("visibilitychange", fetchNow);
document.getElementById("dialog").addEventListener("close", fetchNow);
// A request that hangs changes nothing, and yet the page must come to say so.
setInterval(() => isLive() || draw(), 1000);
