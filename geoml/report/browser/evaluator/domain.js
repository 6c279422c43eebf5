// The twins of geoml/evaluation/space.py, domain.py, domain_rules.py and known_cells.py.

import {
  blanked,
  clip,
  greatest,
  isBlank,
  least,
  nearestRows,
  norm,
  orZero,
  pick,
  range,
  sum,
  times,
} from "./arithmetic.js";
import { RECORDS } from "./records.js";
import { asMeasured, compact, joined, rounded } from "./wording.js";

export const UNSEEN = -1;
const CATEGORY_STEP = 0.5 / Math.SQRT2;
const LAST_BITS = 1e-12;
const FARTHEST_RANGES = 1e6;
const SAME_MATERIAL = 0.02;
const NORMAL_SCORE = 3.09;
const FAR = "this combination is far from every training row";

RECORDS.space = class {
  filled(x) {
    return x.map((value, input) => (isBlank(value) ? this.typical[input] : value));
  }

  isStray(value, input) {
    if (this.categorical[input]) return !isBlank(value) && !this.levels[input].includes(value);
    const slack = LAST_BITS * Math.max(Math.abs(this.low[input]), Math.abs(this.high[input]));
    return value < this.low[input] - slack || value > this.high[input] + slack;
  }

  numbers(x) {
    const shares = this.filled(x).map((value, input) => {
      const span = this.high[input] - this.low[input] || 1;
      return clip((value - this.low[input]) / span, -FARTHEST_RANGES, FARTHEST_RANGES);
    });
    return shares.filter((_, input) => !this.categorical[input]);
  }

  place(x) {
    const point = this.numbers(x);
    x.forEach((value, input) => {
      if (!this.categorical[input]) return;
      for (const level of this.levels[input]) point.push(level === value ? CATEGORY_STEP : 0);
    });
    return point;
  }

  snap(x) {
    return this.filled(x).map((value, input) => {
      const levels = this.levels[input];
      if (!levels || this.categorical[input]) return value;
      return levels.find((level, index) => value <= (level + (levels[index + 1] ?? Infinity)) / 2);
    });
  }
};

RECORDS.ellipsoid = class {
  reach(numbers) {
    const centred = numbers.map((value, index) => value - this.centre[index]);
    return norm(times(centred, this.axes));
  }
};

RECORDS.known_cells = class {
  reach(x) {
    const numbers = this.law
      .columns(x)
      .map((value, column) => (isBlank(this.law.level[column]) ? value : NaN));
    const count = Math.max(numbers.filter((value) => !isBlank(value)).length, 1);
    const variance = 2 / (9 * count);
    const limit = count * (1 - variance + NORMAL_SCORE * Math.sqrt(variance)) ** 3;
    return Math.sqrt(this.law.joint.squaredDistance(numbers) / limit) / this.stretch;
  }
};

RECORDS.domain = class {
  usedPart(x) {
    return blanked(x, this.unused);
  }

  lacksAnInput(x) {
    return x.some((value, input) => isBlank(value) && !this.unused.includes(input));
  }

  /** Why the row is outside the domain, by the plainest tests that it fails; "" for a row inside. */
  reason(row) {
    const x = this.judges_unused ? row : this.usedPart(row);
    const strays = range(x.length).filter((input) => this.space.isStray(x[input], input));
    if (strays.length) return strays.map((input) => this.strayReason(x[input], input)).join("; ");
    const breaches = this.rules.map((rule) => rule.breach(x, this.inputs)).filter(Boolean);
    if (breaches.length) return breaches.join("; ");
    return this.remoteness(x) > 1 ? FAR : "";
  }

  remoteness(x) {
    const isPartial = this.judges_unused ? x.some(isBlank) : this.lacksAnInput(x);
    if (this.known_cells && (this.known_cells.every_row || isPartial)) {
      return this.known_cells.reach(x);
    }
    this.points ??= this.references.map((reference) => this.space.place(reference));
    const [nearest] = nearestRows(this.space.place(this.space.snap(x)), this.points, 1);
    return Math.max(nearest.distance / this.radius, this.envelope.reach(this.space.numbers(x)));
  }

  strayReason(value, input) {
    const { name, levels } = this.inputs[input];
    if (levels)
      return `${name}: no training row has ${value === UNSEEN ? "this value" : `"${levels[value]}"`}`;
    const [given, low, high] = [value, this.space.low[input], this.space.high[input]].map((each) =>
      compact(each, 10),
    );
    const side = value < this.space.low[input] ? "below" : "above";
    return `${name} ${given} is ${side} the training range, ${low} to ${high}`;
  }
};

// A rule's `breach` is Python's `reason` where its `excess` is above 0, and otherwise "".

const namesOf = (inputs, places) => pick(inputs, places).map((input) => input.name);
const beyond = (value, low, high) =>
  Math.min(orZero(Math.abs(value - clip(value, low, high)) / (high - low)), 1);

RECORDS.ratio_range = class {
  breach(x, inputs) {
    const ratio = x[this.numerator] / sum(pick(x, this.denominator));
    if (!beyond(ratio, this.low / this.leeway, this.high * this.leeway)) return "";
    const terms = namesOf(inputs, this.denominator).join(" + ");
    const divisor = this.denominator.length > 1 ? `(${terms})` : terms;
    const tested = `${rounded(this.low, 3)} to ${rounded(this.high, 3)}`;
    const name = inputs[this.numerator].name;
    return `${name} / ${divisor} is ${rounded(ratio, 3)}, and the training rows have ${tested}`;
  }
};

RECORDS.product_range = class {
  breach(x, inputs) {
    const product = pick(x, this.columns).reduce((first, second) => first * second);
    const steps = this.others.map((input, at) => (x[input] - this.centre[at]) * this.slopes[at]);
    const factor = Math.exp(sum(steps));
    if (!beyond(product / factor, this.low / this.leeway, this.high * this.leeway)) return "";
    const names = namesOf(inputs, this.columns).join(" times ");
    const whose = this.others.length ? "training rows like this one" : "the training rows";
    const tested = `${rounded(this.low * factor, 3)} to ${rounded(this.high * factor, 3)}`;
    return `${names} is ${rounded(product, 3)}, and ${whose} have ${tested}`;
  }
};

class RangesByClass {
  breach(x, inputs) {
    const own = this.classOf(x);
    if (own === -1) return "";
    const low = this.low[own];
    const high = this.high[own];
    const leeway = this.leeway[own];
    const values = pick(x, this.columns);
    const excess = values.map((value, at) => beyond(value, low[at] - leeway[at], high[at] + leeway[at]));
    if (!excess.some(Boolean)) return "";
    const worst = excess.indexOf(greatest(excess));
    const tested = [...new Set([low[worst], high[worst]])].map(asMeasured).join(" to ");
    const value = `${inputs[this.columns[worst]].name} ${asMeasured(values[worst])}`;
    return `${value} was not tested with ${this.className(x, inputs)}, which has ${tested}`;
  }
}

RECORDS.category_ranges = class extends RangesByClass {
  classOf(x) {
    return this.levels.indexOf(x[this.category]);
  }

  className(x, inputs) {
    const { name, levels } = inputs[this.category];
    const level = x[this.category];
    return levels ? `${name} "${levels[level]}"` : `${name} ${asMeasured(level)}`;
  }
};

RECORDS.material_ranges = class extends RangesByClass {
  classOf(x) {
    return pick(x, this.known.columns).some(isBlank) ? -1 : this.known.firstMatch(x);
  }

  className() {
    return "this material";
  }
};

RECORDS.known_blends = class {
  breach(x, inputs) {
    const isTested = (additions) => this.blends.some((blend) => pick(blend, additions).every(Boolean));
    let clash = range(this.columns.length).filter(
      (place) => x[this.columns[place]] / this.largest[place] > 0,
    );
    if (isTested(clash)) return "";
    for (const place of clash) {
      const others = clash.filter((other) => other !== place);
      if (!isTested(others)) clash = others;
    }
    return `no training row has ${joined(namesOf(inputs, pick(this.columns, clash)))} together`;
  }
};

RECORDS.known_materials = class {
  /** -1 for a new material. */
  firstMatch(x) {
    const gaps = this.columns.map((input, place) => {
      const known = this.materials.map((material) => material[place]);
      const span = greatest(known) - least(known);
      return known.map((value) => orZero(Math.abs(x[input] - value) / span));
    });
    return this.materials.findIndex((_, material) => gaps.every((gap) => gap[material] <= SAME_MATERIAL));
  }

  breach(x, inputs) {
    if (this.firstMatch(x) !== -1) return "";
    const names = joined(namesOf(inputs, this.columns));
    return `a new material: the training rows have only ${this.materials.length} combinations of ${names}`;
  }
};
