// Polls the node once a second, and asks for a key when it wants one.

import { ask, forgetKey, hasKey, keepKey } from "./node.js";
import { showPipeline } from "./pipeline.js";
import { showRuns } from "./runs.js";
import { offerFolders } from "./search.js";
import { byId, duration, element, fill } from "./show.js";

const PERIOD_MS = 1000;

async function poll() {
  const paths = ["/_pipeline", "/_cluster/health", "/_autoindex"];
  const outcomes = await Promise.allSettled(paths.map((path) => ask(path, { isPoll: true })));
  const failures = outcomes.flatMap((outcome) => outcome.reason ?? []);
  const refusal = failures.find((failure) => failure.status === 401);
  document.querySelector("main").hidden = Boolean(refusal);
  byId("sign-in").hidden = !refusal;
  byId("forget-key").hidden = !hasKey() || Boolean(refusal);
  if (refusal) {
    fill(byId("refusal"), hasKey() && refusal.message);
    fill(byId("health"));
    return byId("key").focus();
  }

  // A key may be good for some of these only.
  const [pipeline, health, runs] = outcomes.map((outcome) => outcome.value);
  const isAway = failures.some((failure) => !failure.status);
  fill(byId("health"), isAway ? "no answer" : health?.status);
  byId("health").className = `pill ${health?.status ?? "red"}`;
  fill(byId("uptime"), pipeline && `pid ${pipeline.pid}, up ${duration(pipeline.uptime_ms)}`);
  const problems = new Set([...(health?.problems ?? []), ...failures.map((it) => it.message)]);
  fill(byId("problems"), [...problems].map((problem) => element("li", problem)));
  if (pipeline) showPipeline(pipeline, runs?.folders ?? []);
  if (runs) {
    showRuns(runs.folders);
    offerFolders(runs.folders);
  }
  setTimeout(poll, PERIOD_MS);
}

byId("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  keepKey(byId("key").value);
  event.target.reset();
  event.target.hidden = true;
  poll();
});

byId("forget-key").addEventListener("click", () => {
  forgetKey();
  location.reload();
});

poll();
