// The twins of geoml/evaluation/formula_bounds.py, linearised.py, covariance.py and trends.py.

import { dot, greatest, isBlank, times } from "./arithmetic.js";
import { evaluate } from "./formula.js";
import "./intervals.js";
import { studentQuantile } from "./quantiles.js";
import { RECORDS } from "./records.js";
import { counted, rounded } from "./wording.js";

RECORDS.correction = class {
  toErrors(value) {
    if (this.log === this.study.log) return value;
    return this.log ? Math.log(value > 0 ? value : NaN) : this.study.units(value);
  }

  centre(predicted) {
    return this.toErrors(predicted) + this.bias;
  }

  toStudy(value) {
    if (this.log === this.study.log) return value;
    return this.log ? Math.exp(value) : Math.log(Math.max(value, 0));
  }
};

/** `formula` is its derivative against each coefficient. */
RECORDS.linearisation = class {
  gradient(x) {
    const z = this.encodings.reduce((row, encoding) => encoding.apply(row), x);
    const valueNamed = (name) => this.coefficients.get(name) ?? z[this.columns.get(name)];
    const slopes = this.formula.map((derivative) => evaluate(derivative, valueNamed));
    return slopes.map((slope) => (Number.isFinite(slope) ? slope : 0));
  }
};

RECORDS.coefficient_covariance = class {
  standardError(gradient) {
    if (!this.is_known) return NaN;
    const contrast = times(gradient, this.to_coefficients);
    return Math.hypot(...this.root.map((row) => dot(contrast, row)));
  }
};

RECORDS.linearised_fit = class {
  standardError(x) {
    return this.covariance.standardError(this.linearisation.gradient(x));
  }

  predictionError(x) {
    return Math.hypot(this.covariance.scatter, this.standardError(x));
  }
};

RECORDS.trend_settings = class {
  /** The row with each setting in place of its own values. */
  rowsLike(x) {
    return this.values.map((setting) =>
      x.map((value, input) => setting[this.columns.indexOf(input)] ?? value),
    );
  }
};

RECORDS.formula_calibration = class extends RECORDS.calibration {
  errorScale(space, x, forecast) {
    if (this.student) return this.widestAlongTrends((row) => this.student.predictionError(row), x);
    return super.errorScale(space, x, { ...forecast, predicted: this.correction.centre(forecast.predicted) });
  }

  score(probability) {
    if (this.student) return studentQuantile(this.student.covariance.freedom, probability);
    if (!this.isBeyondRanks(probability)) return super.score(probability);
    const last = (probability < 0.5 ? 1 : this.units) / (this.units + 1);
    const growth = studentQuantile(this.units - 1, probability) / studentQuantile(this.units - 1, last);
    return super.score(last) * growth;
  }

  rowScore(predicted, probability) {
    return super.rowScore(this.correction.centre(predicted), probability);
  }

  bound(predicted, offset) {
    return this.floored(this.correction.toStudy(this.correction.centre(predicted) + offset), predicted);
  }

  meanQuantile(x, predicted, scale, probability) {
    if (!this.band) return super.meanQuantile(x, predicted, scale, probability);
    const error = this.widestAlongTrends((row) => this.band.standardError(row), x);
    const own = Object.assign(new RECORDS.correction(), {
      study: this.correction.study,
      log: this.band.linearisation.log,
      bias: this.band.bias,
    });
    const offset = studentQuantile(this.band.covariance.freedom, probability) * error;
    return this.floored(own.toStudy(own.centre(predicted) + offset), predicted);
  }

  shortfall(probability, isOneSided) {
    return this.grouped ? super.shortfall(probability, isOneSided) : "";
  }

  assumptions(probability) {
    const notes = super.assumptions(probability);
    const { bias, log } = this.correction;
    if (this.published) {
      const factor = `times its model factor, ${rounded(Math.exp(bias), 3)}`;
      const offset = `plus its mean error, ${rounded(bias, 3)}`;
      notes.push(
        "The prediction is the published relation as it stands. " +
          `Its bounds lie around the relation ${log ? factor : offset}.`,
      );
    }
    const scatter = log ? "normal scatter of the logarithm" : "normal scatter";
    if (this.student) {
      const freedom = counted(this.student.covariance.freedom, "degree");
      const along = this.student.linearisation.columns.size ? ", of one size along the curve" : "";
      notes.push(`The bounds are Student's, on ${freedom} of freedom. They assume ${scatter}${along}.`);
    } else if (this.isBeyondRanks(probability)) {
      notes.push(`This bound lies beyond the errors of ${this.units} rows, so it assumes ${scatter}.`);
    }
    return notes;
  }

  widestAlongTrends(errorAt, x) {
    const others = (this.trend_settings?.rowsLike(x) ?? []).map(errorAt);
    return greatest([errorAt(x), ...others.filter((error) => !isBlank(error))]);
  }

  isBeyondRanks(probability) {
    return !this.grouped && Boolean(super.shortfall(probability, true));
  }
};
