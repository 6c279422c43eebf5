// The answer for one case, and the specimens around it.

import { blanked, isBlank, nearestRows, range } from "../evaluator/arithmetic.js";
import { textOf } from "../evaluator/cells.js";
import { asMeasured, compact, counted } from "../evaluator/wording.js";
import { html, labelOf, note, shownResult, table, warning } from "./elements.js";

const NEAREST_SHOWN = 5;

export const percentOf = (share) => `${compact(100 * share, 6)} %`;

const intervalOf = ({ lower, upper }) =>
  Number.isFinite(lower) ? `${shownResult(lower)} to ${shownResult(upper)}` : "none";

function figure(name, value, attributes = {}) {
  return html("div", attributes, html("dt", {}, name), html("dd", {}, value));
}

export function resultCard(target, answer, options, notices) {
  const card = html("div", { class: "result" }, html("h3", {}, labelOf(target.schema.target)));
  if (answer.outside_domain === null) {
    card.append(warning(`No prediction: ${answer.outside_reason}.`));
    return card;
  }
  const figures = [
    figure("Predicted", shownResult(answer.predicted), { class: "predicted" }),
    figure(`${percentOf(options.level)} interval`, intervalOf(answer)),
  ];
  if (options.design !== null) {
    figures.push(figure(`Design value, ${percentOf(options.design)}`, shownResult(answer.design)));
  }
  card.append(html("dl", {}, figures));
  if (answer.outside_domain) card.append(warning(`Outside the training data: ${answer.outside_reason}.`));
  card.append(note([...remarksOn(target, answer), ...notices].join(" ")));
  return card;
}

function remarksOn({ schema }, answer) {
  const remarks = [];
  if (!Number.isFinite(answer.predicted)) remarks.push("The model has no value for these inputs.");
  if (!answer.outside_domain) remarks.push("Inside the training data.");
  if (answer.lacking) remarks.push(`Predicted without ${answer.lacking.replaceAll(";", ",")}.`);
  if (answer.site_tests) remarks.push(`Corrected by ${counted(answer.site_tests, "test")} of this site.`);
  else if (schema.question) remarks.push(`The interval is for results ${schema.question}.`);
  return remarks;
}

/** One line, for a phone. */
export function glanceAt(target, answer) {
  const name = [...labelOf(target.schema.target), ": "];
  if (answer.outside_domain === null) return html("p", {}, name, "no prediction");
  const flag = answer.outside_domain ? html("b", {}, " ⚠ outside the data") : "";
  return html("p", {}, name, html("b", {}, shownResult(answer.predicted)), ` (${intervalOf(answer)})`, flag);
}

/** A column for each specimen, so that many inputs fit a narrow screen. */
export function nearestSpecimens(target, x) {
  const { specimens, domain, schema } = target;
  // Only the inputs that the case has, and the model reads, can make a specimen near.
  const ignored = [...domain.unused, ...range(x.length).filter((input) => isBlank(x[input]))];
  const place = (row) => domain.space.place(blanked(row, ignored));
  const rows = nearestRows(place(x), specimens.X.map(place), NEAREST_SHOWN).map(({ position }) => position);
  const shown = (cell) => (Number.isFinite(cell) ? asMeasured(cell) : textOf(cell));
  const line = (label, cells, attributes = {}) =>
    html(
      "tr",
      attributes,
      html("th", { scope: "row" }, label),
      rows.map((row) => html("td", {}, shown(cells?.[row]))),
    );
  const names = rows.map((row, rank) =>
    html("th", { scope: "col" }, specimens.names?.[row] ?? `${rank + 1}.`),
  );
  return table(
    [html("th", { class: "text" }, "Nearest first"), ...names],
    [
      line(["Measured ", ...labelOf(schema.target)], specimens.measured, { class: "strong" }),
      ...schema.typedColumns.map((column) => line(labelOf(column), specimens.cells.get(column.name))),
    ],
  );
}
