// How large an error is expected at a row: the twins of geoml/evaluation/error_scale.py and blanks.py.

import { blanked, clip, dot, isBlank, nearestRows, norm, pick, sum } from "./arithmetic.js";
import { RECORDS } from "./records.js";

const NEIGHBOURS = 20;
const CLOSEST = 3;
const SAME_PLACE = 1e-6;
const PRIOR_WEIGHT = 3;
const GROWTH = 3;
const FAR_ABOVE = 2;

function pastRange(space, x) {
  return norm(space.numbers(x).map((share) => share - clip(share, 0, 1)));
}

RECORDS.power_limit = class {
  excused(space, x, runaway) {
    const counted = x.map((value, input) => {
      const high = space.high[input];
      if (!(this.rises[input] > 0 && value > high)) return value;
      return high + ((high - space.low[input]) * this.rises[input] * Math.log(value / high)) / this.rate;
    });
    return Math.max(pastRange(space, x) - pastRange(space, counted) - runaway / this.rate, 0);
  }
};

RECORDS.error_scale = class {
  at(space, x, { predicted, disagreement = 0 }) {
    const { gap, local } = this.surroundings(space, x);
    const [sizeFloor, ...floors] = this.floors;
    const size = this.nonnegative ? Math.log(Math.max(predicted, sizeFloor)) : predicted;
    const others = [gap, local, disagreement].map((value, index) => Math.log(value + floors[index]));
    const centred = [size, ...others].map(
      (value, index) => clip(value, this.low[index], this.high[index]) - this.centre[index],
    );
    let beyond = Math.max(gap - this.widest_gap, pastRange(space, x));
    if (this.limit) {
      const runaway = Math.abs(size - clip(size, this.low[0], this.high[0]));
      beyond -= this.limit.excused(space, x, runaway);
    }
    let growth = Math.hypot(1, GROWTH * beyond);
    if (this.nonnegative) growth *= Math.max(1, Math.exp(size - this.high[0]) / FAR_ABOVE);
    return Math.exp(dot(centred, this.slopes)) * growth;
  }

  surroundings(space, x) {
    const place = (row) => space.place(blanked(row, this.trended));
    this.points ??= this.references.map(place);
    const nearest = nearestRows(place(x), this.points, NEIGHBOURS);
    const gaps = nearest.map(({ distance }) => distance);
    const weights = gaps.map((gap) => (1 - (gap / (gaps.at(-1) + SAME_PLACE)) ** 2) ** 2);
    const errors = nearest.map(({ position }) => this.errors[position]);
    const closest = gaps.slice(0, CLOSEST);
    return {
      gap: sum(closest) / closest.length,
      local: (dot(weights, errors) + PRIOR_WEIGHT) / (sum(weights) + PRIOR_WEIGHT),
    };
  }
};

RECORDS.blank_widening = class {
  factor(x) {
    const isKnown = x.map((value, input) => !isBlank(value) && this.read[input]);
    const variance = (inputs) => this.joint.targetVariance(pick(inputs, this.source));
    const beyondLine = sum(this.beyond_line.filter((_, input) => !isKnown[input]));
    const extra = Math.max(variance(isKnown) - variance(this.read), 0) + beyondLine;
    return Math.sqrt(1 + this.weight * extra);
  }
};
