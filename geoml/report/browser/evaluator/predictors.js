// The twins of geoml/predictors/, but for the kernels. Each has `predict(x)`.

import {
  clip,
  dot,
  greatest,
  isBlank,
  least,
  pick,
  range,
  squaredDistance,
  sum,
  times,
} from "./arithmetic.js";
import { evaluate } from "./formula.js";
import { RECORDS } from "./records.js";

const TIE = 1e-10;
const MANY_ROWS = 200;
const KNOTS_A_WIDTH = 16;
const LEAST_EXPONENT = -340;

RECORDS.prepared = class {
  predict(x) {
    const value = this.scale.back(this.inner.predict(this.encoding.apply(x)));
    return this.study_scale.clip(this.in_units ? this.study_scale.forward(value) : value);
  }
};

RECORDS.blend = class {
  predict(x) {
    return this.forecast(x).predicted;
  }

  /** The prediction, and how far the members stray from it. Those without weight are not in the page. */
  forecast(x) {
    const members = this.members.map((member) => member.predict(x));
    const total = this.intercept + dot(this.weights, members);
    const predicted = this.scale.clip(this.nonnegative ? Math.max(total, 0) : total);
    const shares = this.weights.map(Math.abs);
    const squares = members.map((member) => (member - predicted) ** 2);
    return { predicted, disagreement: members.length ? Math.sqrt(dot(shares, squares) / sum(shares)) : 0 };
  }
};

RECORDS.linear = class {
  predict(x) {
    return dot(x, this.slopes) + this.intercept;
  }
};

RECORDS.linear_trend = class {
  predict(x) {
    const logged = x.map((value, column) => {
      const inside = clip(value, this.low[column], this.high[column]);
      const shift = this.log_shifts[column];
      return isBlank(shift) ? inside : Math.log(inside + shift);
    });
    return this.line.predict(logged);
  }
};

RECORDS.detrended = class {
  predict(x) {
    const trend = this.trend.predict(x);
    return trend + this.inner.predict([...x, trend]);
  }
};

RECORDS.expression = class {
  predict(x) {
    const value = evaluate(this.text, (name) => x[this.columns.get(name)]);
    return Number.isFinite(value) ? value : NaN;
  }
};

/** `feature`, `threshold` and `left` are given for the splits alone, and `value` for the leaves. */
RECORDS.trees = class {
  predict(x) {
    this.places ??= this.placesAmongTheirKind();
    const scaled = x.map((value, column) => (value - this.shift[column]) * this.scale[column]);
    const z = this.is_float32 ? scaled.map(Math.fround) : scaled;
    let total = 0;
    for (let node of this.starts.slice(0, -1)) {
      while (this.is_split[node]) {
        const split = this.places[node];
        node = this.left[split] + Number(z[this.feature[split]] > this.threshold[split]);
      }
      total += this.value[this.places[node]];
    }
    return this.intercept + this.weight * total;
  }

  placesAmongTheirKind() {
    const counts = [0, 0];
    return this.is_split.map((kind) => counts[kind]++);
  }
};

RECORDS.multilevel = class {
  predict(x) {
    const line = this.line.predict(x);
    return (2 * line + this.on_errors.predict(x) + this.on_target.predict([...x, line])) / 3;
  }
};

RECORDS.neighbours = class {
  predict(x) {
    const point = this.standard.apply(x);
    const squares = this.rows.map((row) => squaredDistance(point, row));
    const sorted = Float64Array.from(squares).sort();
    const reach = sorted[this.k - 1];
    const weights = squares.map((square) => {
      if (this.by_distance && sorted[0] <= TIE) return Number(square <= TIE);
      if (square > reach + TIE * (1 + reach)) return 0;
      return this.by_distance ? 1 / Math.sqrt(square) : 1;
    });
    return dot(weights, this.targets) / sum(weights);
  }
};

const TRANSFERS = {
  tansig: Math.tanh,
  logsig: (net) => 0.5 + 0.5 * Math.tanh(0.5 * net),
  radbas: (net) => Math.exp(-net * net),
  purelin: (net) => net,
};

RECORDS.wiring = class {
  /** Each layer has its biases in `weights`, and then its weights unit by unit. */
  output(weights, x) {
    let sources = x;
    let start = 0;
    [...this.hidden, 1].forEach((units, layer) => {
      const out = range(units).map((unit) => {
        const first = start + units + unit * sources.length;
        const net = dot(sources, weights.slice(first, first + sources.length)) + weights[start + unit];
        return TRANSFERS[this.transfers[layer]](net);
      });
      start += units * (1 + sources.length);
      sources = this.cascade ? [...sources, ...out] : out;
    });
    return sources.at(-1);
  }
};

RECORDS.network = class {
  predict(x) {
    const scaled = x.map((value, column) => (value - this.x_middle[column]) * this.x_gain[column]);
    return this.y_zero + this.y_unit * this.wiring.output(this.weights, scaled);
  }
};

function softmax(logs) {
  const top = greatest(logs);
  const weights = logs.map((log) => Math.exp(Math.max(log - top, LEAST_EXPONENT)));
  const total = sum(weights);
  return weights.map((weight) => weight / total);
}

RECORDS.bernoulli_bayes = class {
  predict(x) {
    const above = x.map((value, column) => Number((value - this.low[column]) / this.span[column] > this.cut));
    const logs = times(above, this.log_odds).map((log, index) => log + this.log_base[index]);
    return dot(softmax(logs), this.means);
  }
};

RECORDS.kernel_bayes = class {
  predict(x) {
    this.densities ??= this.fitDensities();
    const terms = [this.densities.logPrior, ...this.densities.likelihoods.map((at) => at(x))];
    const logs = this.grid.map((_, index) => sum(terms.map((term) => term[index])));
    return dot(softmax(logs), this.grid);
  }

  fitDensities() {
    const logKernels = this.grid.map((at) => this.y.map((y) => -0.5 * ((at - y) / this.target_width) ** 2));
    const shares = logKernels.map(softmax);
    return {
      logPrior: logKernels.map((logs, index) => greatest(logs) - Math.log(greatest(shares[index]))),
      likelihoods: [...new Set(this.input_of)].map((input) => this.likelihood(input, shares)),
    };
  }

  /** x -> ln p(x_j | y) for each y of the grid. On a long table it is interpolated between knots. */
  likelihood(input, shares) {
    const columns = range(this.input_of.length).filter((column) => this.input_of[column] === input);
    const widths = pick(this.input_widths, columns);
    const inWidths = (x) => pick(x, columns).map((value, index) => value / widths[index]);
    const fitted = this.X.map(inWidths);
    function summed(point) {
      const nearness = softmax(fitted.map((row) => -0.5 * squaredDistance(point, row)));
      return shares.map((share) => Math.log(dot(nearness, share)));
    }
    const low = least(fitted.flat());
    const knots = Math.floor((greatest(fitted.flat()) - low) * KNOTS_A_WIDTH) + 2;
    if (columns.length > 1 || Math.max(knots, MANY_ROWS) >= fitted.length) return (x) => summed(inWidths(x));
    const table = [];
    function atKnot(knot) {
      table[knot] ??= summed([low + knot / KNOTS_A_WIDTH]);
      return table[knot];
    }
    return (x) => {
      const place = (inWidths(x)[0] - low) * KNOTS_A_WIDTH;
      const knot = Math.floor(clip(place, 0, knots - 2));
      const fraction = place - knot;
      if (!(fraction >= 0 && fraction <= 1)) return summed(inWidths(x));
      return atKnot(knot).map((value, index) => value + fraction * (atKnot(knot + 1)[index] - value));
    };
  }
};
