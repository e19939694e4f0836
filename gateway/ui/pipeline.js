// The four stages: each one's rate over time, its queue and its processes.

import { byId, bytes, count, element, fill, number } from "./show.js";

const WINDOW_MS = 120_000;

/** What a run waits on changes from moment to moment, so the last few polls vote. */
const VOTES = 5;

const UNITS = { walker: "files seen", extractor: "files read", indexer: "files written", gateway: "requests" };

const REASONS = {
  walker: "The walker is the bottleneck: the other stages wait for files.",
  extractor: "The extractors are the bottleneck: files wait to be parsed.",
  indexer: "The indexer is the bottleneck: parsed files wait to be written.",
};

let samples = [];

export function showPipeline({ stages }, folders) {
  const now = performance.now();
  const waitingOn = folders.flatMap((folder) => folder.progress?.waiting_on ?? []);
  samples = [...samples.filter(({ at }) => now - at < WINDOW_MS), { at: now, stages, waitingOn }];

  const votes = samples.slice(-VOTES).flatMap((sample) => sample.waitingOn);
  const tally = (name) => votes.filter((vote) => vote === name).length;
  const [slowest] = waitingOn.length ? votes.toSorted((a, b) => tally(b) - tally(a)) : [];
  fill(byId("verdict"), waitingOn.length ? REASONS[slowest] : "No run is under way.");
  fill(byId("stages"), Object.values(stages).map((stage) => card(stage, stage.name === slowest, now)));
}

function card(stage, isBottleneck, now) {
  const rates = samples.map(({ at, stages }) => [at - now, stages[stage.name].per_second]);
  const peak = Math.max(...rates.map(([, rate]) => rate));
  const figure = (name, value, isBad) =>
    element("div", element("dt", name), element(isBad ? "dd.bad" : "dd", value));
  return element(
    isBottleneck ? "article.card.stage.bottleneck" : "article.card.stage",
    element("div.row", element("h3", stage.name), isBottleneck && element("span.pill", "bottleneck")),
    element("div", element("span.rate", number(stage.per_second)), element("span.quiet", ` ${UNITS[stage.name]}/s`)),
    chart(rates, peak),
    element("div.axis", element("span", "2 min ago"), element("span", `peak ${number(peak)}`), element("span", "now")),
    element(
      "dl",
      figure("queued", number(stage.queued)),
      figure("done", number(stage.done)),
      figure("size", bytes(stage.bytes)),
      figure("errors", number(stage.errors), stage.errors > 0),
    ),
    element("ul", stage.processes.map(worker)),
  );
}

function worker({ pid, role, state, rss_bytes, restarts, last_exit, working_on }) {
  const [first, ...others] = working_on;
  const current = element("div.path", first, others.length > 0 && ` and ${others.length} more`);
  current.title = working_on.join("\n");
  return element(
    "li",
    element(`b.${state}`, state),
    element("span.quiet", ` ${role ?? "pid"} ${pid}, ${bytes(rss_bytes)}, `),
    element(restarts > 0 ? "span.bad" : "span.quiet", count(restarts, "restart")),
    last_exit && element("div.bad", `last exit: ${last_exit}`),
    current,
  );
}

/** Each rate with its time before now, which is negative. */
function chart(rates, peak) {
  const shape = (tag, attributes) => {
    const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    return made;
  };
  const points = rates.map(([at, rate]) => [100 + (100 * at) / WINDOW_MS, 99 - (95 * rate) / (peak || 1)]);
  const svg = shape("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": true });
  svg.append(
    shape("polygon", { points: [[points[0][0], 100], ...points, [100, 100]].join(" ") }),
    shape("polyline", { points: points.join(" ") }),
  );
  return svg;
}
