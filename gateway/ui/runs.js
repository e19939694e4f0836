// Each folder: how far its run is, and which files it skipped.

import { ask } from "./node.js";
import { byId, bytes, count, duration, element, fill, number } from "./show.js";

const MOST_SKIPPED = 500;

/** By prefix. A card outlasts a poll, so that an open list stays open. */
const cards = new Map();

export function showRuns(folders) {
  for (const [prefix, { card }] of cards) {
    if (folders.some((folder) => folder.prefix === prefix)) continue;
    card.remove();
    cards.delete(prefix);
  }
  for (const folder of folders) {
    if (!cards.has(folder.prefix)) cards.set(folder.prefix, addCard(folder.prefix));
    fill(cards.get(folder.prefix).status, status(folder));
  }
  byId("no-runs").hidden = folders.length > 0;
}

function addCard(prefix) {
  const [status, list] = [element("div"), element("ul")];
  const details = element("details", element("summary.quiet", "Skipped and left out"), list);
  details.addEventListener("toggle", async () => {
    if (details.open) fill(list, await skipped(prefix).catch((error) => element("li.bad", error.message)));
  });
  const card = element("article.card.run", status, details);
  byId("runs").append(card);
  return { card, status };
}

function status(run) {
  const { vectors } = run;
  const counts = ["seen", "indexed", "unchanged", "removed", "skipped"].map((name) => `${number(run[name])} ${name}`);
  return [
    element(
      "div.row",
      element("h3", run.prefix),
      element("span.path.quiet", run.folder),
      element(`span.pill.${run.state}`, run.state),
      run.watch && element("span.pill.quiet", "watched"),
    ),
    ...(run.progress ? progress(run.progress) : []),
    element("p.quiet", `${counts.join(", ")} in ${duration(run.elapsed_ms)}`),
    run.junk_files > 0 && element("p.yellow", `${count(run.junk_files, "file")} could not be read`),
    vectors && !vectors.complete && !run.progress &&
      element("p.quiet", `${number(vectors.done)} of ${count(vectors.total, "vector")} made`),
    ...[run.error, vectors?.error].map((error) => error && element("p.bad", error)),
    ...run.warnings.map((warning) => element("p.yellow", warning)),
  ];
}

function progress({ phase, items_done, items_total, bytes_done, bytes_total }) {
  const bar = element("progress");
  if (bytes_total) bar.value = bytes_done / bytes_total;
  const of = (done, total, write) => (total == null ? write(done) : `${write(done)} of ${write(total)}`);
  const files = `${of(items_done, items_total, number)} files`;
  return [bar, element("p", `${phase}: ${files}, ${of(bytes_done, bytes_total, bytes)}`)];
}

async function skipped(prefix) {
  const { total, files, left_out } = await ask(`/_autoindex/${encodeURIComponent(prefix)}/skipped?size=${MOST_SKIPPED}`);
  const line = (path, reason) => element("li", element("span.path", path), element("span.quiet", ` ${reason}`));
  const lines = [
    ...left_out.map(({ example, count, rule }) => line(example, `${count > 1 ? `and ${number(count - 1)} more ` : ""}left out: ${rule}`)),
    ...files.map(({ path, reason }) => line(path, reason)),
  ];
  if (total > files.length) lines.push(line("", `and ${number(total - files.length)} more, at /_autoindex/${prefix}/skipped`));
  return lines.length ? lines : line("", "Nothing.");
}
