// Vectors are lists of numbers, and matrices are lists of rows. A blank is NaN.

export const isBlank = Number.isNaN;
export const range = (length) => Array.from({ length }, (_, index) => index);
export const sum = (values) => values.reduce((total, value) => total + value, 0);
export const least = (values) => values.reduce((low, value) => Math.min(low, value), Infinity);
export const greatest = (values) => values.reduce((high, value) => Math.max(high, value), -Infinity);
export const clip = (value, low, high) => Math.min(Math.max(value, low), high);
export const orZero = (value) => (isBlank(value) ? 0 : value);
export const pick = (values, places) => places.map((place) => values[place]);
export const blanked = (x, places) => x.map((value, place) => (places.includes(place) ? NaN : value));
export const norm = (values) => Math.sqrt(dot(values, values));

export function dot(a, b) {
  let total = 0;
  for (let index = 0; index < a.length; index++) total += a[index] * b[index];
  return total;
}

export function squaredDistance(a, b) {
  let total = 0;
  for (let index = 0; index < a.length; index++) total += (a[index] - b[index]) ** 2;
  return total;
}

/** vector @ matrix. */
export function times(vector, matrix) {
  const product = new Array(matrix[0]?.length ?? 0).fill(0);
  matrix.forEach((row, index) => {
    for (let column = 0; column < row.length; column++) product[column] += vector[index] * row[column];
  });
  return product;
}

/** The broken line through the points, level beyond its ends. */
export function interpolate(value, knots, heights) {
  if (isBlank(value)) return NaN;
  const next = knots.findIndex((knot) => knot > value);
  if (next === 0) return heights[0];
  if (next === -1) return heights.at(-1);
  const share = (value - knots[next - 1]) / (knots[next] - knots[next - 1]);
  return heights[next - 1] + share * (heights[next] - heights[next - 1]);
}

/** The `count` nearest references, nearest first. */
export function nearestRows(point, references, count) {
  const nearest = [];
  references.forEach((reference, position) => {
    const distance = Math.sqrt(squaredDistance(point, reference));
    if (nearest.length === count && distance >= nearest.at(-1).distance) return;
    const rank = nearest.findIndex((other) => other.distance > distance);
    nearest.splice(rank === -1 ? nearest.length : rank, 0, { distance, position });
    if (nearest.length > count) nearest.pop();
  });
  return nearest;
}

/** For a covariance C = LL' (Cholesky), the function v -> L^-1 v. Then u'C^-1 v is a plain dot product. */
export function whitener(covariance) {
  const lower = [];
  function whiten(vector) {
    const solved = [];
    for (const row of lower) solved.push((vector[solved.length] - dot(solved, row)) / row.at(-1));
    return solved;
  }
  for (const row of covariance) {
    const solved = whiten(row);
    lower.push([...solved, Math.sqrt(row[lower.length] - dot(solved, solved))]);
  }
  return whiten;
}

/** `compute`, remembering its answers by their arguments' text. */
export function remembered(compute) {
  const answers = new Map();
  return (...operands) => {
    const key = operands.join(";");
    if (!answers.has(key)) answers.set(key, compute(...operands));
    return answers.get(key);
  };
}
