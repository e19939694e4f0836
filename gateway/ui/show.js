// Elements and figures. Text only ever becomes a text node, so nothing indexed can be markup.

export const byId = (id) => document.getElementById(id);

/** `element("p.quiet", "text", child)`. A child that is false or missing is left out. */
export function element(spec, ...children) {
  const [tag, ...classes] = spec.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes);
  return fill(made, ...children);
}

export function fill(parent, ...children) {
  const shown = children.flat().filter((child) => child || child === 0);
  parent.replaceChildren(...shown.map((child) => (child instanceof Node ? child : plain(child))));
  return parent;
}

/** Spells out what would be invisible, or would reverse the text after it. */
const plain = (text) =>
  String(text).replace(/[\0-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g, (character) =>
    `\\u{${character.charCodeAt(0).toString(16)}}`);

export const number = (value) => Math.round(value).toLocaleString("en");

export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

export function bytes(value) {
  const [unit, size] = [["GB", 1e9], ["MB", 1e6]].find(([, size]) => value >= size) ?? ["KB", 1e3];
  return `${(value / size).toFixed(value < 10 * size ? 1 : 0)} ${unit}`;
}

export function duration(ms) {
  const units = [["d", 864e5], ["h", 36e5], ["min", 6e4]];
  const [unit, size] = units.find(([, size]) => ms >= 2 * size) ?? ["s", 1e3];
  return `${number(ms / size)} ${unit}`;
}
