// A model as a site's own tests correct it: the twins of geoml/evaluation/site_process.py and runs/sites.py.

import { dot, greatest, isBlank, orZero, range, squaredDistance, sum, whitener } from "./arithmetic.js";
import { tails } from "./intervals.js";
import { normalQuantile, studentQuantile } from "./quantiles.js";
import { RECORDS } from "./records.js";

const LEAST_LEVEL = 0.1;
const NEGLIGIBLE = 1e-12;
const SITE_FREEDOM = 5;
const PRIOR_SCALE = 0.7;

const halfSteps = (low, high) => range(2 * (high - low) + 1).map((step) => low + step / 2);

// The factors a and b of a site's straying and scatter, with their prior.
const FACTOR_GRID = halfSteps(-3, 4).flatMap((lnB) =>
  halfSteps(-3, 9).map((lnA) => ({
    a: Math.exp(lnA),
    b: Math.exp(lnB),
    lnPrior: -2 * Math.log1p((lnA / PRIOR_SCALE) ** 2 / 3) - (lnB / PRIOR_SCALE) ** 2 / 2,
  })),
);

RECORDS.site_process = class {
  get parts() {
    const [offset, slope, tilt, local, tests, gap, unknown, noise] = this.variances;
    return { offset, slope, tilt, local, tests, gap, unknown, noise };
  }

  level(sample) {
    return this.power ? Math.max(sample.predicted / this.centre, LEAST_LEVEL) ** this.power : 1;
  }

  standard(sample) {
    return (sample.predicted - this.centre) / this.spread;
  }

  expected(sample) {
    return this.drift * this.standard(sample);
  }

  /** The straying between two samples is the dot product of these. */
  features(sample) {
    return [Math.sqrt(this.parts.offset), Math.sqrt(this.parts.slope) * this.standard(sample)];
  }

  layering(first, second) {
    const { tilt, local, tests, gap } = this.parts;
    const width = Math.max(first.scores.length, 1);
    const distance = Math.sqrt(squaredDistance(first.scores, second.scores) / width);
    const alike = first.blanks === second.blanks ? tests + gap * first.unknown * second.unknown : 0;
    return (tilt * dot(first.scores, second.scores)) / width + local * Math.exp(-distance) + alike;
  }

  noise(sample) {
    return this.parts.noise + this.parts.unknown * sample.unknown ** 2;
  }
};

/**
 * The straying is F F' for two features F, so no eigenvectors are needed. With everything whitened by the
 * layering and noise, the tests' covariance is a F F' + b I. Given errors e, the two coefficients of F have the
 * covariance b M and the mean M F'e, with M = (F'F + I b/a)^-1. A new row with the features f and the whitened
 * layering l has r = f - F'l, and (Rasmussen and Williams 2006, 2.41)
 *
 *     mean = l'e + r'M F'e        variance = b (its own layering - l'l + r'M r)
 */
class SitePosterior {
  constructor(process, tests, errors) {
    this.process = process;
    this.tests = tests;
    this.whiten = whitener(
      tests.map((test) =>
        tests.map((other) => process.layering(test, other) + (other === test ? process.noise(test) : 0)),
      ),
    );
    this.errors = this.whiten(
      tests.map((test, at) => errors[at] / process.level(test) - process.expected(test)),
    );
    this.features = [0, 1].map((feature) =>
      this.whiten(tests.map((test) => process.features(test)[feature])),
    );
    const points = FACTOR_GRID.map((point) => this.gridPoint(point));
    const top = greatest(points.map((point) => point.lnPosterior));
    const total = sum(points.map((point) => Math.exp(point.lnPosterior - top)));
    for (const point of points) point.probability = Math.exp(point.lnPosterior - top) / total;
    this.points = points.filter((point) => point.probability > NEGLIGIBLE);
  }

  gridPoint({ a, b, lnPrior }) {
    const [first, second] = this.features;
    const p = dot(first, first) + b / a;
    const q = dot(first, second);
    const s = dot(second, second) + b / a;
    const determinant = p * s - q * q;
    const timesM = ([u, v]) => [(s * u - q * v) / determinant, (p * v - q * u) / determinant];
    const projected = this.features.map((feature) => dot(feature, this.errors));
    const coefficients = timesM(projected);
    const misfit = (dot(this.errors, this.errors) - dot(projected, coefficients)) / b;
    const lnDeterminant = this.tests.length * Math.log(b) + Math.log(determinant * (a / b) ** 2);
    return { b, timesM, coefficients, lnPosterior: lnPrior - (lnDeterminant + misfit) / 2 };
  }

  /** The correction, its variance, and the variance of one result around it. */
  at(sample) {
    const { process } = this;
    const average = (of) => sum(this.points.map((point) => point.probability * of(point)));
    const links = this.whiten(this.tests.map((test) => process.layering(sample, test)));
    const r = process.features(sample).map((value, index) => value - dot(this.features[index], links));
    const fromLayers = dot(links, this.errors);
    const meanAt = (point) => fromLayers + dot(r, point.coefficients);
    const mean = average(meanAt);
    const layeringLeft = process.layering(sample, sample) - dot(links, links);
    const left = average((point) => point.b * (layeringLeft + dot(r, point.timesM(r))));
    const disagreement = average((point) => (meanAt(point) - mean) ** 2);
    const b = average((point) => point.b);
    const restored = Math.max(1 - b, 0) * process.parts.unknown * sample.unknown ** 2;
    const size = (process.stretch * process.level(sample)) ** 2;
    return {
      correction: process.level(sample) * (process.expected(sample) + mean),
      shared: size * (Math.max(left, 0) + disagreement),
      noise: size * (b * process.noise(sample) + restored),
    };
  }
}

function siteScore(probability) {
  const normal = normalQuantile(probability);
  const student = studentQuantile(SITE_FREEDOM, probability) * Math.sqrt((SITE_FREEDOM - 2) / SITE_FREEDOM);
  return Math.abs(student) > Math.abs(normal) ? student : normal;
}

/** Python's SiteView, SiteCorrected and SiteCalibration in one. It answers as a StudyModel does. */
export class SiteModel {
  constructor(sites, site, study) {
    this.encoding = sites.encoding;
    this.correction = sites.correction;
    this.calibration = study.calibration;
    this.predictor = sites.fold_predictors[site.fold] ?? study.predictor;
    const samples = site.X.map((x) => this.sample(x));
    const errors = samples.map((sample, row) => this.correction.toErrors(site.y[row]) - sample.predicted);
    const usable = samples.filter((_, row) => Number.isFinite(errors[row]));
    this.posterior = new SitePosterior(sites.process, usable, errors.filter(Number.isFinite));
  }

  sample(x) {
    return {
      scores: this.encoding.joint.warp.apply(this.encoding.evidence(x)).map(orZero),
      blanks: x.map(isBlank).join(),
      unknown: Math.sqrt(this.calibration.widening(x) ** 2 - 1),
      predicted: this.correction.centre(this.predictor.predict(x)),
    };
  }

  bounds(x, { level, design, designOf }) {
    const { correction } = this;
    const sample = this.sample(x);
    const { correction: shift, shared, noise } = this.posterior.at(sample);
    const value = correction.study.clip(correction.toStudy(sample.predicted + shift));
    const predicted = Number.isFinite(value) ? value : NaN;
    const bound = (probability, variance) => {
      const offset = siteScore(probability) * Math.sqrt(variance);
      return this.calibration.floored(correction.toStudy(correction.toErrors(predicted) + offset), predicted);
    };
    const [lower, upper] = tails(level).map((probability) => bound(probability, shared + noise));
    const bounds = { predicted, lower, upper };
    if (design !== null) bounds.design = bound(design, designOf === "mean" ? shared : shared + noise);
    return bounds;
  }

  notices() {
    return [];
  }
}
