// The search box, and the viewer that opens a hit's file at its line.

import { ask } from "./node.js";
import { byId, count, element, fill, number } from "./show.js";

const ARGUMENTS = { find: "query", grep: "pattern", def: "name", references: "name" };
const LIMIT = 20;
const MOST_LINES_OF_A_HIT = 8;
const LINES_AROUND = 200;

/** Only the latest request of each kind is shown, whichever is answered last. */
const latest = { search: 0, file: 0 };

export function offerFolders(folders) {
  const select = byId("index");
  const names = ["", ...folders.map(({ prefix }) => `${prefix}-docs`)];
  if (String(names) === String([...select.options].map(({ value }) => value))) return;
  const chosen = select.value;
  fill(select, names.map((name) => new Option(name || "All folders", name, false, name === chosen)));
}

const route = (index, tool) => `${index && "/"}${encodeURIComponent(index)}/_${tool}`;

byId("search").addEventListener("submit", async (event) => {
  event.preventDefault();
  const [turn, tool] = [++latest.search, byId("tool").value];
  const body = { [ARGUMENTS[tool]]: byId("words").value, limit: LIMIT };
  const reply = await ask(route(byId("index").value, tool), { body }).catch((error) => ({ error }));
  if (turn !== latest.search) return;
  fill(byId("total"), reply.error ? element("span.bad", reply.error.message) : summary(reply));
  fill(byId("hits"), reply.hits?.map((it) => hit(it, reply.indices.length > 1)));
});

function summary({ hits, total, suggestions, indices }) {
  const unfinished = indices.filter(({ state }) => state !== "completed");
  return [
    `${number(hits.length)} of ${count(total, "hit")}`,
    suggestions && `did you mean: ${suggestions.join(", ")}`,
    ...unfinished.map(({ index }) => `${index} is only partly indexed`),
    ...indices.flatMap(({ stale }) => stale ?? []).map((path) => `${path} has changed on disk`),
  ].filter(Boolean).join("; ");
}

function hit({ index, path, line, start_line = line, end_line = start_line, text, symbol }, namesIndex) {
  const link = element("button.path", `${path}:${start_line}`);
  link.addEventListener("click", () => open({ index, path, first: start_line, last: end_line }, start_line));
  return element(
    "li.card",
    element("div.row", link, element("span.quiet", symbol), namesIndex && element("span.quiet", index)),
    numbered(split(text).slice(0, MOST_LINES_OF_A_HIT), start_line, () => false),
  );
}

async function open(cited, around) {
  const turn = ++latest.file;
  const body = { path: cited.path, start_line: Math.max(1, around - LINES_AROUND), end_line: around + LINES_AROUND };
  const reply = await ask(route(cited.index, "read"), { body }).catch((error) => ({ error }));
  if (turn !== latest.file) return;
  fill(byId("file-name"), `${cited.path}:${cited.first}`);
  if (!byId("viewer").open) byId("viewer").showModal();
  if (reply.error) return fill(byId("file"), element("p.bad", reply.error.message));

  const [{ start_line, end_line, text }] = reply.hits;
  const more = (label, line) => {
    const button = element("button", label);
    button.addEventListener("click", () => open(cited, line));
    return button;
  };
  const lines = numbered(split(text), start_line, (line) => cited.first <= line && line <= cited.last);
  fill(
    byId("file"),
    start_line > 1 && more("Earlier lines", start_line),
    lines,
    end_line < reply.total_lines && more("Later lines", end_line),
  );
  lines.children[2 * (around - start_line)]?.scrollIntoView({ block: "center" });
}

const split = (text) => text.split(/\r?\n/).map((line) => line.replace(/\r$/, ""));

function numbered(lines, first, isCited) {
  const row = (text, position) => {
    const mark = isCited(first + position) ? ".cited" : "";
    return [element(`span.number${mark}`, first + position), element(`span${mark}`, text)];
  };
  return element("div.lines", lines.flatMap(row));
}
