// The chart of the prediction against the input that is being edited, with the others as they are typed.

import { greatest, least, range } from "../evaluator/arithmetic.js";
import { asMeasured } from "../evaluator/wording.js";
import { html, labelOf, svg } from "./elements.js";
import { testedRange } from "./form.js";
import { percentOf } from "./results.js";

const STEPS = 24;
const HEIGHT = 210;
const MARGIN = { left: 56, right: 16, top: 10, bottom: 24 };
const MOST_TICKS = 5;
const LOG_AXIS_RATIO = 100;
const LETTER_WIDTH = 7;

/** Maps values to pixels, with round ticks. It is logarithmic where the values span decades. */
function axisOver(values, from, to) {
  const isLog = least(values) > 0 && greatest(values) / least(values) >= LOG_AXIS_RATIO;
  const forward = isLog ? Math.log10 : (value) => value;
  const back = isLog ? (value) => 10 ** value : (value) => value;
  const room = least(values) === greatest(values) ? Math.abs(values[0]) / 10 || 1 : 0;
  const low = forward(least(values)) - room;
  const span = forward(greatest(values)) + room - low;
  const power = 10 ** Math.floor(Math.log10(span / MOST_TICKS));
  const roundStep = power * [1, 2, 5, 10].find((factor) => span / (factor * power) <= MOST_TICKS);
  const step = isLog ? Math.ceil(roundStep) : roundStep;
  const ticks = range(MOST_TICKS + 1).map((index) => (Math.ceil(low / step) + index) * step);
  return {
    at: (value) => from + ((forward(value) - low) / span) * (to - from),
    ticks: ticks.filter((tick) => tick <= low + span).map(back),
    steps: range(STEPS + 1).map((index) => back(low + (span * index) / STEPS)),
  };
}

function tickLabels(ticks, at, text) {
  return ticks.map((tick) =>
    svg("text", { x: at(tick), y: HEIGHT - 6, "text-anchor": "middle" }, text(tick)),
  );
}

const hasInterval = (point) => Number.isFinite(point.lower) && Number.isFinite(point.upper);
const curveClass = (isOutside) => (isOutside ? "curve outside" : "curve");

function curveMarks(points, x, y) {
  const path = (some, end) => some.map((point) => `${x(point.value)},${y(point[end])}`).join(" ");
  const bounded = points.filter(hasInterval);
  const band = svg("polygon", {
    class: "band",
    points: `${path(bounded, "upper")} ${path(bounded.reverse(), "lower")}`,
  });
  const pieces = points.slice(1).map((point, index) => {
    const ends = [points[index], point];
    return svg("polyline", {
      class: curveClass(ends.some((end) => end.outside_domain)),
      points: path(ends, "predicted"),
    });
  });
  return [band, ...pieces];
}

function levelMarks(points, x, y) {
  return points.flatMap((point) => {
    const at = x(point.value);
    const dot = svg("circle", {
      class: curveClass(point.outside_domain),
      cx: at,
      cy: y(point.predicted),
      r: 6,
    });
    if (!hasInterval(point)) return [dot];
    return [svg("line", { class: "bar", x1: at, x2: at, y1: y(point.lower), y2: y(point.upper) }), dot];
  });
}

function numberAxis(target, column, own, right) {
  const tested = testedRange(target, column);
  if (!tested) return null;
  const axis = axisOver([tested.low, tested.high, own].filter(Number.isFinite), MARGIN.left, right);
  // The ends are put back, since a last bit lost on the way would take them outside the tested range.
  const values = axis.steps.map((value) => Number(value.toPrecision(14)));
  return { at: axis.at, values, labels: tickLabels(axis.ticks, axis.at, asMeasured), marks: curveMarks };
}

function levelAxis({ levels }, right) {
  const room = (right - MARGIN.left) / levels.length;
  const at = (level) => MARGIN.left + (levels.indexOf(level) + 0.5) * room;
  const labels = tickLabels(levels, at, (level) => level.slice(0, Math.floor(room / LETTER_WIDTH)));
  return { at, values: levels, labels, marks: levelMarks };
}

/** The figure's contents: none where the model has nothing to draw. */
export function responseFigure({ target, reader, row, answer }, column, options, width) {
  const right = width - MARGIN.right;
  const own = reader.value(column, row);
  const across = column.levels ? levelAxis(column, right) : numberAxis(target, column, own, right);
  const points = (across?.values ?? [])
    .map((value) => ({ value, ...target.answerRow({ ...row, [column.name]: value }, reader, options) }))
    .filter((point) => Number.isFinite(point.predicted));
  if (!points.length) return [];
  const heights = [answer, ...points].flatMap((point) => [point.predicted, point.lower, point.upper]);
  const up = axisOver(heights.filter(Number.isFinite), HEIGHT - MARGIN.bottom, MARGIN.top);
  const grid = up.ticks.flatMap((tick) => [
    svg("line", { class: "grid", x1: MARGIN.left, x2: right, y1: up.at(tick), y2: up.at(tick) }),
    svg("text", { x: MARGIN.left - 6, y: up.at(tick) + 4, "text-anchor": "end" }, asMeasured(tick)),
  ]);
  const attributes = {
    viewBox: `0 0 ${width} ${HEIGHT}`,
    role: "img",
    "aria-label": `Response to ${column.label}`,
  };
  const chart = svg("svg", attributes, grid, across.labels, across.marks(points, across.at, up.at));
  const isKnown = column.levels ? column.levels.includes(own) : Number.isFinite(own);
  if (isKnown && Number.isFinite(answer.predicted)) {
    chart.append(svg("circle", { class: "here", cx: across.at(own), cy: up.at(answer.predicted), r: 5 }));
  }
  const caption =
    `The other inputs stay as typed. The shading is the ${percentOf(options.level)} interval, ` +
    "the black dot is your case, and dashes are outside the training data.";
  const title = html("h3", {}, labelOf(target.schema.target), " against ", labelOf(column));
  return [title, chart, html("figcaption", {}, caption)];
}
