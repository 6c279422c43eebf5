// What stands between a row and a model, and between the model and the target's units.

import { blanked, clip, dot, interpolate, isBlank, pick, range, remembered, whitener } from "./arithmetic.js";
import { RECORDS } from "./records.js";

const FARTHEST_WARPED = 1e12;

RECORDS.scale = class {
  forward(value) {
    return this.log ? Math.log(value <= 0 ? this.zero : value) : value;
  }

  units(scaled) {
    return this.log ? Math.exp(scaled) : scaled;
  }

  back(scaled) {
    const value = this.units(scaled);
    return Number.isFinite(scaled) ? clip(value, this.low ?? -Infinity, this.high ?? Infinity) : value;
  }

  clip(scaled) {
    if (!Number.isFinite(scaled)) return scaled;
    const onScale = (end) => (this.log ? (end > 0 ? Math.log(end) : null) : end);
    return clip(scaled, onScale(this.low) ?? -Infinity, onScale(this.high) ?? Infinity);
  }
};

RECORDS.target_scale = class {
  back(z) {
    if (this.power === 1) return (this.nonnegative ? Math.max(z, 0) : z) + this.centre;
    return (this.undo(z - this.scatter) + this.undo(z + this.scatter)) / 2 + this.centre;
  }

  undo(z) {
    if (!this.power) return Math.exp(z);
    const top = this.straight_above;
    if (top === null) return Math.max(z, 0) ** (1 / this.power);
    const slope = top ** (1 / this.power - 1) / this.power;
    return clip(z, 0, top) ** (1 / this.power) + slope * Math.max(z - top, 0);
  }
};

RECORDS.standard = class {
  apply(x) {
    return x.map((value, column) => (value - this.centre[column]) * this.factor[column]);
  }
};

RECORDS.warp = class {
  apply(x) {
    return x.map((value, column) => this.warped(value, column));
  }

  warped(value, column) {
    const power = this.power[column];
    const inside = clip(value, this.low[column], this.high[column]);
    const ratio = (inside + this.shift[column]) / this.unit[column];
    const beyond = ((value - inside) / this.unit[column]) * ratio ** (power - 1);
    const boxCox = Math.expm1(power * Math.log(ratio)) / power;
    const warped = (boxCox + beyond - this.centre[column]) / this.spread[column];
    return clip(warped, -FARTHEST_WARPED, FARTHEST_WARPED);
  }

  undo(warped, column) {
    const low = this.low[column];
    const high = this.high[column];
    const power = this.power[column];
    const inside = clip(warped, this.warped(low, column), this.warped(high, column));
    const powered = inside * this.spread[column] + this.centre[column];
    const value = this.unit[column] * Math.exp(Math.log1p(power * powered) / power) - this.shift[column];
    return clip(value, low, high);
  }
};

RECORDS.spacing = class {
  apply(x) {
    return x.map((value, column) => interpolate(value, this.knots[column], this.places[column]));
  }
};

RECORDS.joint_normal = class {
  /** For these known columns k: L^-1 with LL' = C_kk, and L^-1 C_kj for every column j and the target. */
  given = remembered((known) => {
    const whiten = whitener(pick(this.covariance, known).map((row) => pick(row, known)));
    return { whiten, links: this.covariance.map((row) => whiten(pick(row, known))) };
  });

  whitened(z) {
    const known = range(z.length).filter((column) => !isBlank(z[column]));
    const { whiten, links } = this.given(known);
    const centred = known.map((column) => this.warp.warped(z[column], column) - this.mean[column]);
    return { links, cells: whiten(centred) };
  }

  expected(z) {
    const { links, cells } = this.whitened(z);
    return this.mean.map((mean, column) => mean + dot(links[column], cells));
  }

  predict(z) {
    return this.target_centre + this.target_spread * this.expected(z).at(-1);
  }

  targetVariance(isKnown) {
    const link = this.given(range(isKnown.length).filter((column) => isKnown[column])).links.at(-1);
    return this.target_spread ** 2 * (this.covariance.at(-1).at(-1) - dot(link, link));
  }

  squaredDistance(z) {
    const { cells } = this.whitened(z);
    return dot(cells, cells);
  }
};

RECORDS.encoding = class {
  columns(x) {
    return pick(x, this.source).map((value, column) => {
      const level = this.level[column];
      return isBlank(level) || isBlank(value) ? value : Number(value === level);
    });
  }

  evidence(x) {
    return blanked(this.columns(x), this.withheld);
  }

  apply(x) {
    let z = this.columns(x).map((value, column) => (isBlank(value) ? this.fill[column] : value));
    if (this.joint && z.some(isBlank)) {
      const expected = this.joint.expected(this.evidence(x));
      z = z.map((value, column) => (isBlank(value) ? this.joint.warp.undo(expected[column], column) : value));
    }
    return z.map((value, column) => {
      const filled = isBlank(value) && !isBlank(this.level[column]) ? 0 : value;
      const shift = this.log_shift[column];
      return isBlank(shift) ? filled : Math.log(Math.max(filled + shift, this.log_floor[column]));
    });
  }
};
