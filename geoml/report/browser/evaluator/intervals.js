// The twins of geoml/evaluation/intervals.py.

import { clip, interpolate } from "./arithmetic.js";
import { Refusal } from "./cells.js";
import { studentQuantile } from "./quantiles.js";
import { RECORDS } from "./records.js";
import { compact } from "./wording.js";

const LEAST_GROUPS = 2;
const GROUPS_IN_A_TAIL = 3;
const SCORES_IN_A_TAIL = 2;
const POOLED_WORTH = 19;
const ROUNDING = 1e-6;

export const tails = (level) => [(1 - level) / 2, (1 + level) / 2];

RECORDS.ranks = class {
  at(probability) {
    return interpolate(probability, this.positions, this.scores);
  }
};

RECORDS.third = class {
  shift(pooled, probability) {
    const reach = SCORES_IN_A_TAIL / (this.units + 1);
    const within = clip(probability, reach, 1 - reach);
    return (this.units / (this.units + POOLED_WORTH)) * (this.ranks.at(within) - pooled.at(within));
  }
};

RECORDS.calibration = class {
  widening(x) {
    return this.blanks ? this.blanks.factor(x) : 1;
  }

  errorScale(space, x, forecast) {
    return this.scale ? this.scale.at(space, x, forecast) : 1;
  }

  bound(predicted, offset) {
    return this.floored(predicted + offset, predicted);
  }

  floored(value, predicted) {
    return this.nonnegative ? Math.max(value, Math.min(predicted, 0)) : value;
  }

  quantile(predicted, scale, probability) {
    return this.bound(predicted, this.rowScore(predicted, probability) * scale);
  }

  meanQuantile(_x, predicted, scale, probability) {
    if (this.lasting_share === null) {
      throw new Refusal("This run is too old to hold what a bound of the mean needs. Run its spec again.");
    }
    return this.quantile(predicted, scale * Math.sqrt(this.lasting_share), probability);
  }

  interval(predicted, scale, level) {
    const [tail] = tails(level);
    if (this.shortfall(tail, true) && !this.shortfall(tail, false)) {
      return [-1, 1].map((side) => this.bound(predicted, side * this.absolute.at(level) * scale));
    }
    return tails(level).map((probability) => this.quantile(predicted, scale, probability));
  }

  rowScore(predicted, probability) {
    const score = this.score(probability);
    if (!this.thirds.length) return score;
    const medians = this.thirds.map((third) => third.predicted);
    const shifts = this.thirds.map((third) => third.shift(this.signed, probability));
    const shifted = score + interpolate(predicted, medians, shifts);
    if (probability === 0.5) return shifted;
    return probability < 0.5 ? Math.min(shifted, 0) : Math.max(shifted, 0);
  }

  score(probability) {
    if (this.shortfall(probability, true)) return NaN;
    const reach = 1 / (this.units + 1);
    const ranked = this.signed.at(clip(probability, reach, 1 - reach));
    if (probability < 0.5) return Math.min(ranked, -this.leastMargin(probability));
    if (probability > 0.5) return Math.max(ranked, this.leastMargin(1 - probability));
    return ranked;
  }

  leastMargin(tail) {
    if (this.group_rms === null || tail * (this.units + 1) >= GROUPS_IN_A_TAIL) return 0;
    return studentQuantile(this.units - 1, 1 - tail) * this.group_rms;
  }

  assumptions(probability) {
    const isBeyondRanks = Math.min(probability, 1 - probability) * (this.units + 1) < 1 - ROUNDING;
    if (this.group_rms === null || this.units < LEAST_GROUPS || !isBeyondRanks) return [];
    return [
      `With only ${this.units} groups, the bounds are at least as wide as Student's, ` +
        "which takes the groups' errors to be normal.",
    ];
  }

  shortfall(probability, isOneSided) {
    const tail = Math.min(probability, 1 - probability);
    const missed = isOneSided ? tail : 2 * tail;
    const forRanks = Math.max(1, Math.ceil(1 / Math.max(missed, Number.EPSILON) - 1 - ROUNDING));
    const needed = this.group_rms === null ? forRanks : LEAST_GROUPS;
    if (this.units >= needed) return "";
    const units = this.grouped ? "groups" : "rows";
    const wanted = `${compact(100 * (1 - missed), 8)} % ${isOneSided ? "one-sided bound" : "interval"}`;
    return (
      `Too few ${units} for a ${wanted}: it takes ${needed} with ` +
      `out-of-sample predictions, and this run has ${this.units}.`
    );
  }
};
