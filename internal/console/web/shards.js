// Shows the rows of each shard: as bars while they are few, and else as a grid of cells.

import { h } from "./dom.js";
import { count, duration, plural } from "./format.js";
import { bar, note, panel, table } from "./parts.js";

const mostBars = 16;
// Beyond this many databases, the grid no longer gives each a line.
const mostLines = 32;
const cellsAcross = 64;

const chosen = { table: null, shard: null };

const ratio = ({ rows }, mean) => (rows === null || !mean ? "" : `${(rows / mean).toFixed(rows < 10 * mean ? 2 : 0)}×`);

function bars(shards, mean, lagOf) {
  const most = Math.max(...shards.map((shard) => shard.rows));
  return table(["Database", "Table", "", "Rows>", "Of mean>", ...(lagOf ? ["Lag>"] : [])], shards.map((shard) => [
    shard.database, shard.table, bar(shard.rows / most, shard.skewed ? "warn" : "busy"), count(shard.rows),
    h("span", { class: shard.skewed ? "warn" : "note" }, ratio(shard, mean)), ...(lagOf ? [lagOf(shard.database)] : [])]));
}

function shade({ rows, skewed }, mean) {
  if (rows === null) return "unknown";
  if (skewed) return "skewed";
  return `fill${rows === 0 ? 0 : 1 + [0.5, 0.85, 1.15].filter((limit) => rows > limit * mean).length}`;
}

function describe(shard, mean) {
  const size = shard.rows === null ? "no answer" : plural(shard.rows, "row");
  return [`${shard.table} in database ${shard.database}: ${size}`, shard.rows > 0 && `, ${ratio(shard, mean)} the mean`];
}

function grid(shards, mean, lagOf, refresh) {
  const databases = Map.groupBy(shards, (shard) => shard.database);
  const lines = databases.size > mostLines ? [[null, shards]] : [...databases];
  const ordered = lines.flatMap(([, own]) => own);
  const choose = (index) => {
    chosen.shard = Math.max(0, Math.min(ordered.length - 1, index));
    refresh();
  };
  const onkeydown = (event) => {
    const down = Math.min(cellsAcross, lines[0][1].length);
    const move = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -down, ArrowDown: down }[event.key];
    if (!move) return;
    event.preventDefault();
    choose(chosen.shard === null ? 0 : chosen.shard + move);
  };
  const onpointerover = ({ target }) => target.dataset.index && choose(+target.dataset.index);
  const picked = ordered[chosen.shard];
  let index = 0;
  return [
    h("div", { class: "grid", tabindex: 0, role: "group", "aria-label": "Shards; the arrow keys choose one", onkeydown, onpointerover },
      ["Db", "", "Rows", lagOf ? "Lag" : ""].map((heading) => h("span", { class: "note" }, heading)),
      lines.map(([database, own]) => [
        h("span", {}, database ?? "all"),
        h("div", { class: "cells" }, own.map((shard) => h("i", { class: `${shade(shard, mean)} ${shard === picked ? "picked" : ""}`, "data-index": index++ }))),
        h("span", {}, count(own.some((shard) => shard.rows === null) ? null : own.reduce((sum, shard) => sum + shard.rows, 0))),
        h("span", {}, database !== null && lagOf?.(database)),
      ])),
    h("div", { class: "legend" },
      h("output", {}, picked ? describe(picked, mean) : "Point at a shard, or use the arrow keys."),
      h("span", {}, "empty", [0, 1, 2, 3, 4].map((level) => h("i", { class: `fill${level}` })), "fuller", h("i", { class: "skewed" }), "skewed")),
  ];
}

function summary({ shards, route, key }, known, mean) {
  const sizes = known.map((shard) => shard.rows);
  const skewed = known.filter((shard) => shard.skewed).sort((a, b) => b.rows - a.rows);
  return [
    shards.length > 1 && note(plural(shards.length, "shard"), `, ${route}`, key.length > 0 && ` on ${key.join(", ")}`,
      known.length > 0 && ` · smallest ${count(Math.min(...sizes))} · mean ${count(mean)} · largest ${count(Math.max(...sizes))}`),
    skewed.length > 0 && h("p", { class: "warn" }, `${plural(skewed.length, "shard is", "shards are")} over 1.5× the mean: `,
      skewed.slice(0, 4).map((shard) => `${shard.table} (${ratio(shard, mean)})`).join(", "), skewed.length > 4 && ", …"),
  ];
}

// The table that is shown until another is chosen: a broadcast or whole one would tell nothing.
const mostSplit = (tables) => tables.reduce((best, t) => (t.store === best.store && t.shards.length > best.shards.length ? t : best));

export function shardsPanel(status, sizes, live, refresh) {
  if (!sizes) return panel("shards", "Rows per shard", null, note("Not known."));
  if (sizes.tables.length === 0) return null;
  const shown = sizes.tables[chosen.table] ?? mostSplit(sizes.tables);
  const known = shown.shards.filter((shard) => shard.rows !== null);
  const mean = known.reduce((sum, shard) => sum + shard.rows, 0) / known.length;
  const lags = new Map(status.shards.map((lane) => [lane.name, lane.lag_seconds]));
  const lagOf = shown.store === status.to ? (database) => duration(live ? lags.get(database) : null) : null;
  const label = (t) => `${t.table} in ${t.store}`;
  const onchange = ({ target }) => {
    Object.assign(chosen, { table: target.selectedIndex, shard: null });
    refresh();
  };
  const choice = sizes.tables.length === 1 ? label(shown)
    : h("select", { id: `table-of-${status.name}`, "aria-label": "Table", onchange }, sizes.tables.map((t) => h("option", { selected: t === shown }, label(t))));
  return panel("shards", "Rows per shard", ["MySQL's estimates · ", choice],
    summary(shown, known, mean),
    sizes.errors.length > 0 && h("p", { class: "warn" }, `No answer from ${plural(sizes.errors.length, "database")}. `, sizes.errors[0]),
    shown.shards.length <= mostBars ? bars(shown.shards, mean, lagOf) : grid(shown.shards, mean, lagOf, refresh));
}
