// Polls the node, and holds what it last said.

import { get, pipelinePath } from "./api.js";
import { record } from "./history.js";

// An answer older than this is no longer shown as the present, though no request has failed yet.
const freshFor = 5000;

export const feed = {
  overview: null,
  answeredAt: 0,
  failure: null, // of the last request for the overview
  sizes: new Map(), // by pipeline, as is the next
  verification: new Map(),
};

export const isLive = () => !feed.failure && Date.now() - feed.answeredAt < freshFor;

// isLed tells whether the answer is the leader's. Only it takes orders, and knows where writes go now.
export const isLed = ({ member, cluster }) => member === cluster.leader;

// selected is the pipeline that the address names, or else the first.
export function selected() {
  const pipelines = feed.overview?.pipelines ?? [];
  return pipelines.find((p) => `#${encodeURIComponent(p.status.name)}` === location.hash) ?? pipelines[0];
}

async function fetchOverview() {
  try {
    Object.assign(feed, { overview: await get("overview"), answeredAt: Date.now(), failure: null });
  } catch (failure) {
    feed.failure = failure;
  }
  record(feed.failure ? null : feed.overview);
}

// Details cost more, so they are fetched only for the pipeline that somebody is looking at.
const fetchDetail = (part) => async () => {
  if (document.hidden || !isLive()) return;
  const { name } = selected().status;
  feed[part].set(name, await get(pipelinePath(name, part), 15_000).catch(() => (isLive() ? null : feed[part].get(name))));
};

// repeat never has two requests under way. The function that it returns cuts a pause short.
function repeat(job, pause, changed) {
  let wake;
  (async () => {
    for (;;) {
      const woken = new Promise((resolve) => (wake = resolve));
      await job();
      queueMicrotask(changed);
      await Promise.race([woken, new Promise((resolve) => setTimeout(resolve, pause))]);
    }
  })();
  return () => wake();
}

// start returns the function that has everything fetched at once.
export function start(changed) {
  const details = [repeat(fetchDetail("sizes"), 5000, changed), repeat(fetchDetail("verification"), 2000, changed)];
  const wakeDetails = () => details.forEach((wake) => wake());
  const wakeOverview = repeat(async () => {
    const wasLive = isLive();
    await fetchOverview();
    if (!wasLive) wakeDetails();
  }, 1000, changed);
  return () => {
    wakeOverview();
    wakeDetails();
  };
}
