"""Relations that the training inputs keep to within their rounding: sums, differences and ratios."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from geoml.arrays import Floats, Ints
from geoml.elimination import backward_elimination

SPARE_ROWS = 4  # beyond the coefficients, or any few rows would seem related
_LOOSEST = 0.15  # scatter about a relation, over that of a column in it; more could be mere correlation
_TIGHT = 0.005  # scatter this small is a relation however the table seems to be rounded
_TYPOS = 0.02  # the share of rows that may break a relation
_KEEPS_A_TERM = 15.0  # an F statistic
_WHOLE_WEIGHTS_PRICE = 1.5  # times the least scatter, which whole weights may have
_ROUNDING_ROOM = 1.25  # times the most that rounding explains
_ROUND_TOTAL_ROOM = 0.75  # standard deviations by which a total may move to a rounder number
_ARITHMETIC = 1e-9  # the relative error that floating point may leave
_TINY = 1e-300
_UNROUNDED_DIGITS = 5  # of a column's range, where the table is not rounded at all
_PRACTICAL_DIGITS = 3
_ROWS_A_COLUMN = 4  # with fewer, a regression on all columns is unsure
_MOST_TERMS = 5
_MOST_SUBSETS = 5000  # of one size: three of 32 columns, or four of 20
_MOST_DECIMALS = 15
_MOST_VALUES = 0.95  # the share of a column that must be written to its decimals


@dataclass(frozen=True, eq=False)
class Relation:
    """sum(weights * columns) = total; of a product, the same in logarithms.

    A product may have `doses`: columns that are 0 together, as an admixture is in kg and as a share of the
    binder. Its first column is one of them, and it misses by that column's distance from what the rest imply.
    """

    columns: Ints
    weights: Floats
    total: float
    tolerance: float  # how far the table's own rows miss it
    product: bool = False
    doses: bool = False

    def miss(self, V: Floats) -> Floats:
        values = V[:, self.columns]
        if self.doses:
            factors = np.maximum(values[:, 1:], _ARITHMETIC**2) ** -self.weights[1:]
            return np.asarray(values[:, 0] - np.exp(self.total) * factors.prod(axis=1))
        if self.product:
            values = np.log(np.maximum(values, _TINY))
        return values @ self.weights - self.total

    def text(self, names: Sequence[str]) -> str:
        plus, minus = (" * ", " / ") if self.product else (" + ", " - ")
        text = ""
        for place in np.lexsort([self.columns, self.weights < 0]):
            weight = self.weights[place]
            text += plus if weight > 0 else minus
            text += f"{abs(weight):.4g} {names[self.columns[place]]}".removeprefix("1 ")
        total = np.exp(self.total) if self.product else self.total
        return f"{text.removeprefix(plus)} = {total:.6g}"


def written_decimals(V: Floats) -> Ints:
    """The decimals that each column is written to. A few values with more do not count, nor do zeros."""
    return np.array([_decimals(cells[~np.isnan(cells)]) for cells in V.T])


def practical_decimals(V: Floats) -> Ints:
    """As written, but a column that was never rounded has three digits of its median and of its range."""
    decimals = written_decimals(V)
    for index, cells in enumerate(V.T):
        values = cells[~np.isnan(cells)]
        if values.any() and decimals[index] == _most_decimals(values):
            size = min(np.median(np.abs(values[values != 0])), np.ptp(values))
            decimals[index] = min(decimals[index], _decimals_for(float(size), _PRACTICAL_DIGITS))
    return decimals


def find_relations(V: Floats, columns: Sequence[int], steps: Floats) -> list[Relation]:
    """Independent relations among these numeric columns of `V`, which are rounded to `steps`."""
    V, pool = complete_rows(V, columns)
    if len(pool) < 2:
        return []
    V = V[np.unique(V[:, pool], axis=0, return_index=True)[1]]
    # The column that rounding blurs least is the one to explain by the others.
    pool.sort(key=lambda column: steps[column] / V[:, column].std())
    # A column that varies by less than a step is a code or a count, and no rounded measurement.
    rounding = np.broadcast_to(np.where(V.std(axis=0) < steps, 0.0, steps / 2), V.shape)
    sums = list(_relations(V, rounding, pool, product=False))
    # A change of unit is a product too. A total, such as the binder, may be part of a ratio besides.
    repeats = {relation.columns[0] for relation in sums if len(relation.columns) == 2}
    pool = [column for column in pool if column not in repeats and V[:, column].min() >= 0]
    factors = [column for column in pool if V[:, column].min() > 0]
    products = list(_relations(*_in_logarithms(V, rounding), factors, product=True))
    for doses in itertools.combinations([column for column in pool if column not in factors], 2):
        products += _dose_relations(V, rounding, doses, factors, products)
    summed = [set(relation.columns) for relation in sums]
    return [*sums, *(relation for relation in products if set(relation.columns) not in summed)]


def complete_rows(V: Floats, columns: Sequence[int]) -> tuple[Floats, list[int]]:
    """The rows that have every column which most rows have, and those of the columns that vary in them."""
    mostly_known = [column for column in columns if np.isnan(V[:, column]).mean() < 0.5]
    V = V[~np.isnan(V[:, mostly_known]).any(axis=1)]
    return V, [column for column in mostly_known if len(np.unique(V[:, column])) > 1]


def _in_logarithms(V: Floats, rounding: Floats) -> tuple[Floats, Floats]:
    positive = np.where(V > 0, V, 1.0)
    return np.log(positive), rounding / positive


def _dose_relations(
    V: Floats, rounding: Floats, doses: tuple[int, int], factors: list[int], known: list[Relation]
) -> list[Relation]:
    """One dose as the other times or over one of `factors`, if the two are 0 together.

    It may hold more loosely than rounding explains: between kg and fluid ounces is each product's density.
    """
    first, second = doses
    dosed = (V[:, first] > 0) & (V[:, second] > 0)
    if (dosed != (V[:, first] + V[:, second] > 0)).mean() > _TYPOS:
        return []
    if any(relation.doses and relation.columns[0] in doses for relation in known):
        return []
    logs, blur = _in_logarithms(V[dosed], rounding[dosed])
    found = []
    for factor, power in itertools.product(factors, (1, -1)):
        columns = np.array([first, second, factor])
        weights = np.array([1.0, -1.0, power])
        if len(np.unique(logs[:, columns], axis=0)) <= SPARE_ROWS:
            continue
        if (logs[:, columns] @ weights).std() < (logs[:, first] - logs[:, second]).std():
            sound = np.ix_(sound_rows(logs[:, columns]), columns)
            if relation := _with_weights(
                logs[sound], blur[sound], columns, weights, product=True, tight=_LOOSEST
            ):
                found.append(relation)
    if not found:
        return []
    closest = min(found, key=lambda relation: relation.tolerance)
    # The tolerance of a product is a share. That of the least dose holds for all, in the first one's units.
    return [replace(closest, doses=True, tolerance=closest.tolerance * V[dosed, first].min())]


def _decimals_for(size: float, digits: int) -> int:
    """Those that show so many digits of a number of this size."""
    return max(0, digits - 1 - math.floor(math.log10(size))) if size else _MOST_DECIMALS


def _most_decimals(values: Floats) -> int:
    return _decimals_for(float(np.ptp(values)) if len(values) else 0, _UNROUNDED_DIGITS)


def _decimals(values: Floats) -> int:
    most = _most_decimals(values)
    values = values[values != 0]
    for decimals in range(most):
        unchanged = np.isclose(values.round(decimals), values, rtol=1e-7, atol=0)
        if unchanged.sum() >= _MOST_VALUES * len(values):
            return decimals
    return most


def _relations(V: Floats, rounding: Floats, pool: list[int], product: bool) -> Iterator[Relation]:
    """Each column in turn is explained by the others, and then explains no more."""
    if len(pool) < 2:
        return
    correlation = np.asarray(np.corrcoef(V[:, pool], rowvar=False))

    def fits(place: int, others: list[int]) -> Iterator[Relation | None]:
        if terms := determining_terms(correlation, place, others, len(V)):
            columns = _needed_columns(V, np.take(pool, [place, *terms]))
            yield _fit(V[:, columns], rounding[:, columns], columns, product)
        if len(V) < _ROWS_A_COLUMN * len(pool):
            for terms in _best_subsets(correlation, place, others, len(V)):
                columns = np.take(pool, [place, *terms])
                yield _plain_fit(V[:, columns], rounding[:, columns], columns, product)

    kept = list(range(len(pool)))
    for place in range(len(pool)):
        others = [other for other in kept if other != place]
        if relation := next(filter(None, fits(place, others)), None):
            kept.remove(place)
            yield relation


def _best_subsets(correlation: Floats, column: int, others: list[int], rows: int) -> Iterator[list[int]]:
    """The one other that explains `column` best, then the best two, and so on.

    This is for a table with too few rows to regress a column on all others at once.
    """
    for size in range(1, min(_MOST_TERMS + 1, rows - SPARE_ROWS)):
        if not 0 < math.comb(len(others), size) <= _MOST_SUBSETS:
            return
        subsets = np.array(list(itertools.combinations(others, size)))
        among = correlation[subsets[:, :, None], subsets[:, None]] + _ARITHMETIC * np.eye(size)
        shared = correlation[column, subsets]
        explained = (np.linalg.solve(among, shared[..., None])[..., 0] * shared).sum(axis=1)
        yield subsets[explained.argmax()].tolist()


def _plain_fit(values: Floats, rounding: Floats, columns: Ints, product: bool) -> Relation | None:
    """Weights of 1 and -1 only, since with free ones some of many subsets would fit a few rows by chance.

    A change of unit, which has two columns, may have any factor.
    """
    if len(columns) == 2:
        return _fit(values, rounding, columns, product)
    weights = np.round(least_squares_weights(values))
    return (
        _with_weights(values, rounding, columns, weights, product) if (np.abs(weights) == 1).all() else None
    )


def determining_terms(
    correlation: Floats, column: int, others: list[int], rows: int, loosest: float = _LOOSEST
) -> list[int]:
    """The fewest others that all but determine `column`; none if they do not."""
    for step in backward_elimination(correlation, others, column, ridge=_ARITHMETIC / 10):
        unexplained = max(step.unexplained, _ARITHMETIC)
        if unexplained > loosest**2 or rows <= len(step.columns) + SPARE_ROWS:
            return []
        residual_variance = unexplained / (rows - len(step.columns) - 1)
        if step.losses.min() > _KEEPS_A_TERM * residual_variance:
            return step.columns
    return []


def _needed_columns(V: Floats, columns: Ints) -> Ints:
    """Without the terms that only fit a typing error, or seem sure because each age repeats the mix."""
    values = V[:, columns]
    values = np.unique(values[sound_rows(values)], axis=0)
    terms = determining_terms(
        np.asarray(np.corrcoef(values, rowvar=False)), 0, list(range(1, len(columns))), len(values)
    )
    return columns[[0, *terms]] if terms else columns  # a few levels are too few rows to tell


def sound_rows(values: Floats) -> Ints:
    """All but the few that miss a linear fit most."""
    scatter = np.abs((values - values.mean(axis=0)) @ least_squares_weights(values))
    sound = np.argsort(scatter)[: len(values) - round(_TYPOS * len(values))]
    if np.ptp(values[sound], axis=0).all():  # the only mix that has some ingredient is no typing error
        return sound
    return np.arange(len(values))


def _fit(values: Floats, rounding: Floats, columns: Ints, product: bool) -> Relation | None:
    """The relation, if the first column follows from the others.

    Whole weights are preferred, and a product must have weights of 1 or -1.
    """
    sound = sound_rows(values)
    values = values[sound]
    rounding = rounding[sound]
    fitted = least_squares_weights(values)
    whole = np.round(fitted) if (np.abs(fitted) > 0.5).all() else fitted
    if product and (np.abs(whole) != 1).any():
        return None
    least_scatter = (values @ fitted).std()
    for weights in [whole] if product else [whole, fitted]:
        is_close = (values @ weights).std() <= _WHOLE_WEIGHTS_PRICE * least_scatter + _noise(values, fitted)
        if is_close and (relation := _with_weights(values, rounding, columns, weights, product)):
            return relation
    return None


def _with_weights(
    values: Floats, rounding: Floats, columns: Ints, weights: Floats, product: bool, tight: float = _TIGHT
) -> Relation | None:
    """The relation with these weights, if the rows miss it by rounding alone, or else by very little."""
    sums = values @ weights
    noise = _noise(values, weights)
    total = _round_total(float(sums.mean()), max(sums.std(), noise), product)
    misses = np.abs(sums - total)
    is_rounding = (misses <= _ROUNDING_ROOM * rounding @ np.abs(weights) + noise).all()
    allowed = _LOOSEST if is_rounding else tight
    if sums.std() > allowed * values[:, 0].std():
        return None
    return Relation(columns, weights, total, float(misses.max()) + noise, product)


def _noise(values: Floats, weights: Floats) -> float:
    return _ARITHMETIC * float((np.abs(values) @ np.abs(weights)).max())


def least_squares_weights(values: Floats) -> Floats:
    """1 for the first column, and for the others minus its slopes on them."""
    centred = values - values.mean(axis=0)
    spread = np.maximum(centred[:, 1:].std(axis=0), _TINY)
    return np.append(1.0, -np.linalg.lstsq(centred[:, 1:] / spread, centred[:, 0])[0] / spread)


def _round_total(total: float, scatter: float, product: bool) -> float:
    """The roundest number that the scatter allows: 100 for shares that average 99.99."""
    if product:
        power = np.log(10) * round(total / np.log(10))
        return power if abs(power - total) <= scatter else total
    for decimals in range(-6, _MOST_DECIMALS + 1):
        if abs(round(total, decimals) - total) <= _ROUND_TOTAL_ROOM * scatter:
            return round(total, decimals) + 0.0  # never -0
    return total
