"""Relations that the training inputs keep to within their rounding: sums, differences and ratios."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from geoml.arrays import Floats, Ints
from geoml.elimination import backward_elimination

_SPARE_ROWS = 4  # beyond the coefficients, or any few rows would seem related
_LOOSEST = 0.15  # scatter about a relation, over that of a column in it; more could be mere correlation
_TIGHT = 0.005  # scatter this small is a relation however the table seems to be rounded
_THIN = 0.1  # of the variance that a direction has among unrelated inputs
_ROUNDING_ROOM = 0.02  # standard deviations
_TYPOS = 0.02  # the share of rows that may break a relation
_SIGNIFICANT = 15.0  # the F statistic that keeps a term


@dataclass(frozen=True, eq=False)
class Relation:
    """sum(weights * columns) = total; of a product, the same in logarithms."""

    columns: Ints
    weights: Floats
    total: float
    blur: float  # how far the table's own rows miss it
    product: bool = False

    def miss(self, V: Floats) -> Floats:
        values = V[:, self.columns]
        return (np.log(np.maximum(values, 1e-300)) if self.product else values) @ self.weights - self.total

    def text(self, names: Sequence[str]) -> str:
        plus, minus = (" * ", " / ") if self.product else (" + ", " - ")
        terms = "".join(
            (plus if weight > 0 else minus) + f"{abs(weight):.4g} {names[column]}".removeprefix("1 ")
            for column, weight in sorted(
                zip(self.columns, self.weights, strict=True), key=lambda t: (t[1] < 0, t[0])
            )
        )
        return f"{terms.removeprefix(plus)} = {np.exp(self.total) if self.product else self.total:.6g}"


@dataclass(frozen=True, eq=False)
class Bands:
    """Directions in which the rows vary little, such as the volume of a mix given in kg/m³."""

    directions: Floats
    low: Floats
    high: Floats

    def excess(self, numbers: Floats) -> Floats:
        along = numbers @ self.directions
        return (np.abs(along.clip(self.low, self.high) - along) / (self.high - self.low)).sum(axis=1)


def find_bands(numbers: Floats) -> Bands:
    """Each band is just wide enough for every row."""
    spread = np.where(np.ptp(numbers, axis=0) > 0, numbers.std(axis=0), np.inf)
    standard = (numbers - numbers.mean(axis=0)) / spread
    variances, axes = np.linalg.eigh(standard.T @ standard / len(numbers))
    # In a short, wide table some directions are thin by chance.
    thin = (variances < _THIN) & (len(numbers) >= 4 * numbers.shape[1])
    directions = axes[:, thin] / spread[:, None]
    along = numbers @ directions
    return Bands(directions, along.min(axis=0) - _ROUNDING_ROOM, along.max(axis=0) + _ROUNDING_ROOM)


def find_relations(V: Floats, columns: Sequence[int], steps: Floats) -> list[Relation]:
    """Independent relations among these numeric columns of `V`, which are rounded to `steps`."""
    complete = [column for column in columns if np.isnan(V[:, column]).mean() < 0.5]
    V = V[~np.isnan(V[:, complete]).any(axis=1)]
    pool = [column for column in complete if len(np.unique(V[:, column])) > 1]
    if len(pool) < 2:
        return []
    V = V[np.unique(V[:, pool], axis=0, return_index=True)[1]]
    # The column that rounding blurs least is the one to explain by the others.
    pool.sort(key=lambda column: steps[column] / V[:, column].std())
    sums = list(_relations(V, np.broadcast_to(steps / 2, V.shape), pool, product=False))
    explained = {relation.columns[0] for relation in sums}
    pool = [column for column in pool if column not in explained and V[:, column].min() > 0]
    positive = np.where(V > 0, V, 1.0)
    return [*sums, *_relations(np.log(positive), steps / 2 / positive, pool, product=True)]


def _relations(V: Floats, rounding: Floats, pool: list[int], product: bool) -> Iterator[Relation]:
    if len(pool) < 2:
        return
    correlation = np.asarray(np.corrcoef(V[:, pool], rowvar=False))
    kept = list(range(len(pool)))
    for place in range(len(pool)):
        if not (terms := _terms(correlation, place, [other for other in kept if other != place], len(V))):
            continue
        columns = np.array([pool[each] for each in (place, *terms)])
        if fitted := _fit(V[:, columns], rounding[:, columns], product):
            kept.remove(place)
            yield Relation(columns, *fitted, product)


def _terms(correlation: Floats, column: int, others: list[int], rows: int) -> list[int]:
    """The fewest others that all but determine `column`, by backward elimination; none if they do not."""
    for step in backward_elimination(correlation, others, column, ridge=1e-10):
        left = max(step.unexplained, 1e-9)
        if left > _LOOSEST**2 or rows <= len(step.columns) + _SPARE_ROWS:
            return []
        if step.losses.min() > _SIGNIFICANT * left / (rows - len(step.columns) - 1):
            return step.columns
    return []


def _fit(values: Floats, rounding: Floats, product: bool) -> tuple[Floats, float, float] | None:
    """Weights, total and blur, if the first column follows from the others. Whole weights are preferred."""
    scatter = np.abs((values - values.mean(axis=0)) @ _weights(values))
    sound = np.argsort(scatter)[: len(values) - round(_TYPOS * len(values))]
    values, rounding = values[sound], rounding[sound]
    fitted = _weights(values)
    whole = np.round(fitted) if (np.abs(fitted) > 0.5).all() else fitted
    if product and (np.abs(whole) != 1).any():
        return None
    least = (values @ fitted).std()
    noise = 1e-9 * float((np.abs(values) @ np.abs(fitted)).max())
    for weights in [whole] if product else [whole, fitted]:
        sums = values @ weights
        if sums.std() > 1.5 * least + noise:
            continue
        total = _round_total(float(sums.mean()), max(sums.std(), noise), product)
        misses = np.abs(sums - total)
        explained = (misses <= 1.25 * rounding @ np.abs(weights) + noise).all()
        if sums.std() <= (_LOOSEST if explained else _TIGHT) * values[:, 0].std():
            return weights, total, float(misses.max()) + noise
    return None


def _weights(values: Floats) -> Floats:
    centred = values - values.mean(axis=0)
    spread = np.maximum(centred[:, 1:].std(axis=0), 1e-300)
    return np.append(1.0, -np.linalg.lstsq(centred[:, 1:] / spread, centred[:, 0])[0] / spread)


def _round_total(total: float, scatter: float, product: bool) -> float:
    """The roundest number that the scatter allows: 100 for shares that average 99.99."""
    if product:
        power = np.log(10) * round(total / np.log(10))
        return power if abs(power - total) <= scatter else total
    candidates = (round(total, decimals) + 0.0 for decimals in range(-6, 16))
    return next((each for each in candidates if abs(each - total) <= 0.75 * scatter), total)
