// Student's and the normal quantile, which Python takes from libraries. The reader may ask for any probability.

import { remembered } from "./arithmetic.js";

const HALVINGS = 60;
const FARTHEST_NORMAL = 8;

/** Where a rising function reaches `goal`, between 0 and `high`. */
function bisect(rising, goal, high) {
  let low = 0;
  for (let step = 0; step < HALVINGS; step++) {
    const middle = (low + high) / 2;
    if (rising(middle) < goal) low = middle;
    else high = middle;
  }
  return low;
}

/** P(|T| < sqrt(freedom) tan(angle)), a finite sum (Abramowitz and Stegun 1964, 26.7.3 and 26.7.4). */
function studentWithin(angle, freedom) {
  const isOdd = freedom % 2 === 1;
  const cosine = Math.cos(angle);
  let term = isOdd ? cosine : 1;
  let total = 0;
  for (let power = freedom % 2; power <= freedom - 2; power += 2) {
    total += term;
    term *= (cosine ** 2 * (power + 1)) / (power + 2);
  }
  total *= Math.sin(angle);
  return isOdd ? (2 / Math.PI) * (angle + total) : total;
}

/** P(|Z| < z) = 2 density(z) (z + z^3/3 + z^5/15 + ...) (Abramowitz and Stegun 1964, 26.2.11). */
function normalWithin(z) {
  let total = 0;
  for (let term = z, power = 3; total + term > total; power += 2) {
    total += term;
    term *= z ** 2 / power;
  }
  return Math.sqrt(2 / Math.PI) * Math.exp(-(z ** 2) / 2) * total;
}

export const studentQuantile = remembered((freedom, probability) => {
  if (freedom < 1) return NaN;
  const angle = bisect((each) => studentWithin(each, freedom), Math.abs(2 * probability - 1), Math.PI / 2);
  return Math.sign(probability - 0.5) * Math.sqrt(freedom) * Math.tan(angle);
});

export const normalQuantile = remembered(
  (probability) =>
    Math.sign(probability - 0.5) * bisect(normalWithin, Math.abs(2 * probability - 1), FARTHEST_NORMAL),
);
