// Building the page. Text is only ever appended as text, so that no name can become markup.

import { rounded } from "../evaluator/wording.js";

const SCRIPT_TAGS = { _: "sub", "^": "sup" };
const SHOWN_DIGITS = 4;

export const byId = (id) => document.getElementById(id);

function filledIn(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat());
  return node;
}

export const html = (tag, attributes, ...children) =>
  filledIn(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  filledIn(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const note = (...children) => html("p", { class: "note" }, ...children);
export const warning = (text) => html("p", { class: "warning" }, text);

/** A column's name and unit, with its subscripts. */
export const labelOf = (column) =>
  column.spans.map(([text, script]) => (script ? html(SCRIPT_TAGS[script], {}, text) : text));

export const shownResult = (value) => (Number.isFinite(value) ? rounded(value, SHOWN_DIGITS) : "none");

export const table = (headings, rows) =>
  html("table", {}, html("thead", {}, html("tr", {}, headings)), html("tbody", {}, rows));
