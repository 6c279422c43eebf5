// The twins of geoml/predictors/kernel.py and monotone.py.

import { dot, isBlank, pick, squaredDistance, times } from "./arithmetic.js";
import { RECORDS } from "./records.js";

const KERNELS = {
  rbf: (squared) => Math.exp(-0.5 * squared),
  matern12: (squared) => Math.exp(-Math.sqrt(squared)),
  matern32(squared) {
    const r = Math.sqrt(3 * squared);
    return (1 + r) * Math.exp(-r);
  },
  matern52(squared) {
    const r = Math.sqrt(5 * squared);
    return (1 + r + r ** 2 / 3) * Math.exp(-r);
  },
};

function cityBlock(a, b) {
  let total = 0;
  for (let index = 0; index < a.length; index++) total += Math.abs(a[index] - b[index]);
  return total;
}

RECORDS.radial_sum = class {
  predict(x) {
    const point = this.standard.apply(x);
    const bumps = this.centres.map((centre) => Math.exp(-this.gamma * squaredDistance(point, centre)));
    return dot(bumps, this.weights) + this.intercept;
  }
};

RECORDS.covariance = class {
  point(x) {
    const own = pick(x, this.columns);
    const warped = this.warp.apply(own);
    const scaled = warped.map((value, column) => value * this.scales[column]);
    const smooth = [...scaled, ...times(warped, this.directions)];
    return { warped, smooth, rough: this.spacing?.apply(own) };
  }

  between(a, b) {
    const smooth = this.smooth_variance * KERNELS[this.kernel](squaredDistance(a.smooth, b.smooth));
    const rough = a.rough ? this.rough_variance * Math.exp(-cityBlock(a.rough, b.rough)) : 0;
    return 1 + this.linear_variance * dot(a.warped, b.warped) + smooth + rough;
  }
};

RECORDS.gaussian_mean = class {
  predict(x) {
    return this.inUnits(this.kernelSum(x));
  }

  kernelSum(x) {
    this.points ??= this.centres.map((centre) => this.covariance.point(centre));
    const point = this.covariance.point(x);
    const links = this.points.map((centre) => this.covariance.between(point, centre));
    return dot(links, this.weights);
  }

  inUnits(total) {
    return this.unit * this.scale.back(total + this.intercept);
  }
};

RECORDS.rising_units = class {
  at(features) {
    const units = times(features, this.inner).map((net, unit) => Math.tanh(net + this.biases[unit]));
    return dot(units, this.outer) + dot(features, this.slopes);
  }
};

RECORDS.monotone_mean = class {
  predict(x) {
    const { warped, rough } = this.rest.covariance.point(x);
    const held = x.map((value, column) => (isBlank(this.held[column]) ? value : this.held[column]));
    return this.rest.inUnits(this.units.at([...warped, ...(rough ?? [])]) + this.rest.kernelSum(held));
  }
};
