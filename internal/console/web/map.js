// Draws the stores, and the pipelines between them in the direction that rows flow now.

import { h, svg } from "./dom.js";
import { isLed } from "./feed.js";
import { clip, duration, plural } from "./format.js";
import { toneOf } from "./parts.js";

const storeBox = { width: 164, height: 54 };
const pipelineBox = { width: 138, height: 40 };
const margin = 12;
const leastGap = 24;
const leastScale = 0.75;
const kinds = { mysql: ["MySQL", "table"], kafka: ["Kafka", "topic"], elasticsearch: ["Elasticsearch", "index", "indexes"] };

// ends gives a pipeline's stores as the file has them, so that a switch turns arrows and moves no box.
const ends = (status) => (status.direction === "reverse" ? [status.to, status.from] : [status.from, status.to]);

// rank puts stores in the even ranks, and each pipeline in the rank after its source. Files have no cycles.
function rank(stores, statuses) {
  const boxes = new Map(stores.map((store) => [store.name, { ...storeBox, store, rank: 0 }]));
  for (let pass = 0; pass < stores.length; pass++) {
    for (const [from, to] of statuses.map((s) => ends(s).map((name) => boxes.get(name)))) to.rank = Math.max(to.rank, from.rank + 2);
  }
  const links = statuses.map((status) => {
    const [from, to] = ends(status).map((name) => boxes.get(name));
    return { ...pipelineBox, status, from, to, rank: from.rank + 1 };
  });
  return [[...boxes.values()], links];
}

// place sets the centre of each box, with the ranks from left to right if there is room, and else downwards.
function place(boxes, room) {
  const ranks = Object.values(Object.groupBy(boxes, (box) => box.rank));
  const filled = 2 * margin + ranks.reduce((sum, [box]) => sum + box.width, 0);
  const scale = Math.min(1, room / (filled + leastGap * (ranks.length - 1)));
  const across = scale >= leastScale;
  const [along, beside, length, breadth] = across ? ["x", "y", "width", "height"] : ["y", "x", "height", "width"];
  const gap = across ? Math.min((room / scale - filled) / (ranks.length - 1), 90) : leastGap;
  const pitch = storeBox[breadth] + margin;
  const size = { [length]: margin, [breadth]: pitch * Math.max(...ranks.map((r) => r.length)) + margin };
  for (const boxesOfRank of ranks) {
    boxesOfRank.forEach((box, i) => {
      box[along] = size[length] + box[length] / 2;
      box[beside] = size[breadth] / 2 + (i - (boxesOfRank.length - 1) / 2) * pitch;
    });
    size[length] += boxesOfRank[0][length] + gap;
  }
  size[length] += margin - gap;
  return { ...size, across, scale: across ? scale : 1 };
}

function wire(from, to, across, arrow) {
  const [along, beside, length] = across ? ["x", "y", "width"] : ["y", "x", "height"];
  const point = (a, b) => (across ? `${a} ${b}` : `${b} ${a}`);
  const sign = Math.sign(to[along] - from[along]);
  const [start, tip] = [from[along] + (sign * from[length]) / 2, to[along] - (sign * to[length]) / 2];
  const end = arrow ? tip - sign * 8 : tip;
  const middle = (start + end) / 2;
  return [
    svg("path", { class: "wire", d: `M${point(start, from[beside])}C${point(middle, from[beside])} ${point(middle, to[beside])} ${point(end, to[beside])}` }),
    arrow && svg("path", { class: "arrow", d: `M${point(tip, to[beside])}L${point(end, to[beside] - 5)}L${point(end, to[beside] + 5)}Z` }),
  ];
}

const corner = (box) => `translate(${box.x - box.width / 2} ${box.y - box.height / 2})`;

function drawStore(box, badge) {
  const { name, kind, databases, parts, takes_writes } = box.store;
  const [product, ...part] = kinds[kind];
  const contents = databases > 1 ? `${plural(parts, ...part)} in ${databases} dbs` : plural(parts, ...part);
  return svg("g", { class: takes_writes ? "store writer" : "store", transform: corner(box) },
    svg("title", {}, name),
    svg("rect", { width: box.width, height: box.height, rx: 7 }),
    svg("text", { class: "name", x: 12, y: 24 }, clip(name, 22 - product.length), svg("tspan", { class: "small", dx: 6 }, product)),
    svg("text", { class: "small", x: 12, y: 42 }, contents),
    takes_writes && svg("g", { class: "badge", transform: `translate(${box.width - 92} -8)` },
      svg("rect", { width: 84, height: 17, rx: 8.5 }), svg("text", { x: 42, y: 12 }, badge)));
}

function drawPipeline(box, selected, live) {
  const { name, state, lag_seconds, from, to } = box.status;
  const condition = !live ? "unknown" : state === "streaming" ? `lag ${duration(lag_seconds)}` : state;
  return svg("a", { class: `pipeline ${toneOf(live && state)}`, href: `#${encodeURIComponent(name)}`, transform: corner(box),
    "aria-current": name === selected && "page", "aria-label": `${name}, from ${from} to ${to}, ${condition}` },
    svg("title", {}, name),
    svg("rect", { width: box.width, height: box.height, rx: box.height / 2 }),
    svg("circle", { cx: 19, cy: box.height / 2, r: 4 }),
    svg("text", { class: "name", x: 31, y: 17 }, clip(name, 13)),
    svg("text", { class: "small", x: 31, y: 31 }, condition));
}

export function map(overview, selected, live, room) {
  const statuses = overview.pipelines.map((p) => p.status);
  const [stores, links] = rank(overview.stores, statuses);
  const { width, height, across, scale } = place([...stores, ...links], room);
  const wires = links.map((link) => {
    const { direction, state } = link.status;
    const [from, to] = direction === "reverse" ? [link.to, link.from] : [link.from, link.to];
    const flowing = live && (state === "streaming" || state === "copying");
    return svg("g", { class: `${toneOf(live && state)} ${flowing ? "" : "still"}` }, wire(from, link, across, false), wire(link, to, across, true));
  });
  const certain = live && isLed(overview);
  const switching = (name) => statuses.some((s) => s.state === "switching" && s.writes_to === name);
  const badge = (name) => (!certain ? "took writes" : switching(name) ? "switching" : "takes writes");
  return h("nav", { id: "map", "aria-label": "Stores and pipelines" },
    svg("svg", { width: Math.floor(width * scale), height: height * scale, viewBox: `0 0 ${width} ${height}` },
      wires, stores.map((box) => drawStore(box, badge(box.store.name))), links.map((box) => drawPipeline(box, selected, live))));
}
