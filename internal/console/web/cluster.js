// Shows the members, and what people have ordered lately.

import { h } from "./dom.js";
import { ago } from "./format.js";
import { chip, panel, table } from "./parts.js";

function role(member, cluster) {
  if (!member.reachable) return chip("unreachable", "bad");
  if (member.file !== cluster.file) return chip("file differs", "warn");
  if (member.id === cluster.leader) return chip("leader", "good");
  return chip(member.voter ? "follower" : "no vote", "quiet");
}

export function clusterPanel({ cluster }) {
  return panel("cluster", "Cluster", `${cluster.nodes.filter((member) => member.reachable).length} of ${cluster.nodes.length} up`,
    h("ul", { class: "rows" }, cluster.nodes.map((member) =>
      h("li", {}, h("span", {}, member.id, " ", cluster.nodes.length > 1 && h("span", { class: "note" }, member.address)), role(member, cluster)))));
}

export function ordersPanel({ actions, now }) {
  return actions.length > 0 && panel("orders", "Latest orders", null,
    table(["Order", "By", "When>"], actions.toReversed().map(({ at, who, verb, object, detail }) => [
      [h("b", {}, verb), ` ${object} ${detail ?? ""}`], h("span", { class: "note" }, who), h("time", { datetime: at, title: at }, ago(at, now))])));
}
