"""Finding the rules of a domain in its training rows."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from geoml.arrays import Floats, Ints, sample_rows
from geoml.columns import Column
from geoml.evaluation.domain_rules import (
    CategoryRanges,
    DomainRule,
    KnownBlends,
    KnownMaterials,
    ProductRange,
    RatioRange,
)
from geoml.evaluation.space import Space

_FALSE_ALARMS = 0.005  # the share of ordinary new rows that one range may flag
_LEAST_LEEWAY_OF_CATEGORY = 0.25  # of the category's own range
_LEAST_LEEWAY_OF_INPUT = 0.1  # of the input's whole range
_ARITHMETIC = 1e-9  # of the same: room for floating point alone

_MOST_BLENDS = 500  # among more, a new one is nothing unusual

_FEWEST_ROWS = 8  # for a ratio or an absence to be more than chance
_MOST_ROWS = 300  # that the search for ratios reads
_MOST_TERMS = 4  # in a ratio's denominator
_MOST_SUMS = 3000  # of one length, that are tried as denominators
_TERM_PRICE = 1.5  # the factor by which one more term must make a ratio steadier
_ALIKE_IN_SIZE = 20  # the largest values of a sum's terms are within this factor
_TELLING = 0.05  # the share of shuffled rows that a ratio must flag
_LEAST_RATIO_LEEWAY = 1.1
_INVERSE = -0.5  # the correlation of two logarithms, below which their product is worth a look
_FAR_NARROWER = 1.5

_MOST_MATERIALS = 15
_ROWS_PER_MATERIAL = 3
_ROWS_FOR_MATERIALS = 2000  # that show which inputs change together
_ENOUGH_GROUPS = 9  # for a 90 % interval of a new one
_SHARED_VALUES = 1.25  # combinations for each value of an input: two soils may have one liquid limit
_FEWER_THAN_CHANCE = 1.5
_ROUNDING = 0.02  # of an input's range


def find_rules(X: Floats, inputs: Sequence[Column], space: Space, groups: Ints | None) -> list[DomainRule]:
    """Rules that every row of `X` keeps."""
    numeric = np.flatnonzero(~space.categorical & (space.high > space.low)).tolist()
    stated = [index for index in numeric if not inputs[index].formula]
    additions = [index for index in stated if space.low[index] == 0]
    distinct = X[np.unique(space.filled(X), axis=0, return_index=True)[1]]
    materials = list(_materials(X, stated, min(_MOST_MATERIALS, len(distinct) // _ROWS_PER_MATERIAL), groups))
    properties = {index for rule in materials for index in rule.columns}
    amounts = [index for index in stated if space.low[index] >= 0 and index not in properties]
    products = list(find_products(distinct, amounts))
    return [
        *materials,
        *_blends(distinct, additions, space),
        *_ratios(distinct, amounts, inputs, space),
        *products,
        *(rule for product in products for rule in _narrowed(product, distinct, stated)),
        *_category_ranges(distinct, numeric, space),
    ]


def _leeway(count: int) -> float:
    """How far past the range of `count` values an ordinary new one may fall, in widths of that range.

    A new value from a uniform law lies over t widths outside with the probability
    p = 2 / ((n + 1) (1 + t)^(n - 1)). This is t at p = `_FALSE_ALARMS`: 1.9 for 5 values, 0.09 for 30.
    """
    return max(0.0, math.pow(2 / ((count + 1) * _FALSE_ALARMS), 1 / max(count - 1, 1)) - 1)


def _blends(X: Floats, additions: list[int], space: Space) -> Iterator[KnownBlends]:
    used = np.unique(X[:, additions] > 0, axis=0)
    if not 1 < len(used) <= _MOST_BLENDS:
        return
    is_part_of = used.astype(float) @ ~used.T == 0
    largest = used[is_part_of.sum(axis=1) == 1]  # part of itself alone
    if len(largest) > 1:
        yield KnownBlends(np.array(additions), largest, space.high[additions])


def _category_ranges(X: Floats, numeric: list[int], space: Space) -> Iterator[CategoryRanges]:
    """A number with two values, such as a source coded 0 or 1, counts as a category."""
    for category, levels in enumerate(space.levels):
        if levels is None or len(levels) < 2 or not (space.categorical[category] or len(levels) == 2):
            continue
        columns = np.array([index for index in numeric if index != category], dtype=int)
        tested = [_ranges(X[X[:, category] == level], columns, space) for level in levels]
        low, high, leeway = np.stack(tested, axis=1)
        narrower = ((low - leeway > space.low[columns]) | (high + leeway < space.high[columns])).any(axis=0)
        if narrower.any():
            ranges = low[:, narrower], high[:, narrower], leeway[:, narrower]
            yield CategoryRanges(category, levels, columns[narrower], *ranges)


def _ranges(rows: Floats, columns: Ints, space: Space) -> Floats:
    """The lows, highs and leeways of these columns. One with fewer than two values keeps its whole range."""
    values = rows[:, columns]
    counts = (~np.isnan(values)).sum(axis=0)
    low = np.where(counts > 1, np.fmin.reduce(values, initial=np.inf), space.low[columns])
    high = np.where(counts > 1, np.fmax.reduce(values, initial=-np.inf), space.high[columns])
    widths = np.maximum([_leeway(count) for count in counts], _LEAST_LEEWAY_OF_CATEGORY)
    # A mortar with a little gravel is no mortar: what a category never had, it may not have at all.
    never_had = (low == 0) & (high == 0) & (counts >= _FEWEST_ROWS)
    least = np.where(never_had, _ARITHMETIC, _LEAST_LEEWAY_OF_INPUT) * space.span[columns]
    return np.array([low, high, np.maximum(widths * (high - low), least)])


def _ratios(X: Floats, amounts: list[int], inputs: Sequence[Column], space: Space) -> Iterator[RatioRange]:
    """For each positive input, the other input and the sum of others that it keeps the steadiest ratio to.

    A ratio a / s is the steadier the less var(ln a - ln s) / (var ln a + var ln s) is. That is 1 where a
    and s are unrelated, and 0 where they are in proportion.
    """
    sample = space.filled(X[sample_rows(len(X), _MOST_ROWS)])
    sums = [terms for terms in _sums(amounts, inputs, space) if sample[:, terms].sum(axis=1).min() > 0]
    if len(sums) < 2:
        return
    logs = np.log([sample[:, terms].sum(axis=1) for terms in sums])
    logs -= logs.mean(axis=1, keepdims=True)
    variances = np.maximum((logs**2).mean(axis=1), np.finfo(float).tiny)
    lengths = np.array([len(terms) for terms in sums])
    tried = set()
    for place in np.flatnonzero(lengths == 1):
        (numerator,) = sums[place]
        covariances = logs @ logs[place] / len(sample)
        unsteadiness = np.maximum(1 - 2 * covariances / (variances[place] + variances), _ROUNDING**2)
        ranked = [sums[other] for other in np.argsort(unsteadiness * _TERM_PRICE**lengths, kind="stable")]
        ranked = [terms for terms in ranked if numerator not in terms]
        singles = [terms for terms in ranked if len(terms) == 1]
        for terms in (*ranked[:1], *singles[:1]):
            involved = frozenset([numerator, *terms])
            if involved not in tried and (rule := _telling_ratio(X, numerator, terms)):
                yield _as_usually_written(rule, inputs)
            tried.add(involved)


def _as_usually_written(rule: RatioRange, inputs: Sequence[Column]) -> RatioRange:
    """Of two inputs in one unit, the smaller over the larger: water over binder."""
    unit = inputs[rule.numerator].unit
    if (
        unit is None
        or [inputs[index].unit for index in rule.denominator] != [unit]
        or rule.low * rule.high <= 1
    ):
        return rule
    return RatioRange(
        int(rule.denominator[0]), np.array([rule.numerator]), 1 / rule.high, 1 / rule.low, rule.leeway
    )


def _sums(amounts: list[int], inputs: Sequence[Column], space: Space) -> Iterator[list[int]]:
    """Each input alone, then the sets of inputs that are alike in unit and size, as a binder's parts are."""
    yield from ([index] for index in amounts)
    for length in range(2, _MOST_TERMS + 1):
        if math.comb(len(amounts), length) > _MOST_SUMS:
            return
        for terms in map(list, combinations(amounts, length)):
            sizes = space.high[terms]
            if (
                len({inputs[index].unit for index in terms}) == 1
                and sizes.max() <= _ALIKE_IN_SIZE * sizes.min()
            ):
                yield terms


def _telling_ratio(X: Floats, numerator: int, denominator: list[int]) -> RatioRange | None:
    tested = _telling_range(X[:, numerator], X[:, denominator].sum(axis=1), np.divide)
    return RatioRange(numerator, np.array(denominator), *tested) if tested else None


def find_products(X: Floats, numeric: Sequence[int]) -> Iterator[ProductRange]:
    """For each positive input, the other that is most nearly in inverse proportion to it, if any is."""
    positive = [index for index in numeric if not (X[:, index] <= 0).any()]
    if len(positive) < 2:
        return
    logs = pd.DataFrame(np.log(X[sample_rows(len(X), _MOST_ROWS)][:, positive]))
    correlations = logs.corr(min_periods=_FEWEST_ROWS).fillna(0).to_numpy()
    pairs = {
        tuple(sorted([index, positive[row.argmin()]]))
        for index, row in zip(positive, correlations, strict=True)
        if row.min() < _INVERSE
    }
    for first, second in sorted(pairs):
        if tested := _telling_range(X[:, first], X[:, second], np.multiply):
            no_others = np.zeros(0, dtype=int), np.zeros(0), np.zeros(0)
            yield ProductRange(np.array([first, second]), *tested, *no_others)


def _narrowed(product: ProductRange, X: Floats, numeric: list[int]) -> Iterator[ProductRange]:
    """The product's range about its regression on the other inputs, in logarithms, if that is far narrower.

    The range is that of the leave-one-out residuals, e / (1 - h), since a new row has no say in the fit.
    """
    others = np.setdiff1d(numeric, product.columns)
    rows = np.unique(X[:, [*product.columns, *others]], axis=0)
    rows = rows[~np.isnan(rows).any(axis=1)]
    if not len(others) or len(rows) < _FEWEST_ROWS * (len(others) + 1):
        return
    logs = np.log(rows[:, :2].prod(axis=1))
    centre = rows[:, 2:].mean(axis=0)
    centred = rows[:, 2:] - centre
    inverse = np.linalg.pinv(centred)
    slopes = inverse @ logs
    residuals = logs - logs.mean() - centred @ slopes
    leverages = (centred * inverse.T).sum(axis=1) + 1 / len(rows)
    left_out = residuals / np.maximum(1 - leverages, _ARITHMETIC)
    if _FAR_NARROWER * np.ptp(left_out) < np.ptp(logs):
        low, high = np.exp(logs.mean() + np.array([left_out.min(), left_out.max()])).tolist()
        leeway = max(_LEAST_RATIO_LEEWAY, (high / low) ** _leeway(len(rows)))
        yield ProductRange(product.columns, low, high, leeway, others, centre, slopes)


def _telling_range(first: Floats, second: Floats, combine: np.ufunc) -> tuple[float, float, float] | None:
    """The low, high and leeway of a ratio or product, if they flag many pairs taken from different rows."""
    parts = np.column_stack([first, second])
    parts = np.unique(parts[~np.isnan(parts).any(axis=1)], axis=0)
    if len(parts) < _FEWEST_ROWS or parts.min() <= 0:
        return None
    tested = combine(*parts.T)
    low, high = float(tested.min()), float(tested.max())
    leeway = max(_LEAST_RATIO_LEEWAY, (high / low) ** _leeway(len(parts)))
    shuffled = combine.outer(*parts[sample_rows(len(parts), _MOST_ROWS)].T)
    if np.mean((shuffled < low / leeway) | (shuffled > high * leeway)) < _TELLING:
        return None
    return low, high, leeway


def _materials(X: Floats, numeric: list[int], most: int, groups: Ints | None) -> Iterator[KnownMaterials]:
    """Sets of inputs that change only together, among `most` combinations of values or fewer."""
    sample = X[sample_rows(len(X), _ROWS_FOR_MATERIALS)]
    codes = {index: np.unique(sample[:, index], return_inverse=True)[1] for index in numeric}
    counts = {index: len(np.unique(X[~np.isnan(X[:, index]), index])) for index in numeric}
    left = sorted((index for index in numeric if counts[index] <= most), key=counts.__getitem__, reverse=True)
    while left:
        first = left.pop(0)
        others = []
        for other in left:
            known = ~np.isnan(sample[:, first] + sample[:, other])
            if known.any() and _change_together(codes[first][known], codes[other][known]):
                others.append(other)
        left = [index for index in left if index not in others]
        if all(_is_one_dose(_combinations(X[:, [first, other]])) for other in others):
            continue
        columns = np.array(sorted([first, *others]))
        materials = _combinations(X[:, columns])
        if not 2 <= len(materials) <= most or not np.ptp(materials, axis=0).all():
            continue
        if not _errors_are_of_new_materials(X[:, columns], groups):
            yield KnownMaterials(columns, materials)


def _change_together(first: Ints, second: Ints) -> bool:
    """Whether each of two columns all but settles the other, where chance would have mixed their values.

    Values with the shares p and q meet by chance in one of n rows with the probability 1 - (1 - p q)^n.
    """
    shares = [np.bincount(codes) / len(codes) for codes in (first, second)]
    by_chance = (1 - (1 - np.outer(*shares)) ** len(first)).sum()
    seen = np.count_nonzero(np.bincount(first * _MOST_MATERIALS + second))
    fewer, more = sorted(map(np.count_nonzero, shares))
    settled = seen <= _SHARED_VALUES * more and 2 * fewer > more
    return bool(settled and _FEWER_THAN_CHANCE * seen <= by_chance)


def _is_one_dose(pairs: Floats) -> bool:
    """Cement and soil that add up to 100 are one dose, which may lie between those tested.

    So are two columns with a fixed difference, ratio or product. A mix that has neither does not count.
    """
    pairs = pairs[pairs.any(axis=1)]
    if len(pairs) < 2:
        return True
    forms = [pairs]
    if len(positive := pairs[(pairs > 0).all(axis=1)]) >= max(2, len(pairs) - 1):
        forms.append(np.log(positive))
    return any(
        np.ptp(first + sign * second) <= _ROUNDING * np.ptp(first)
        for first, second in map(np.transpose, forms)
        for sign in (1, -1)
    )


def _errors_are_of_new_materials(properties: Floats, groups: Ints | None) -> bool:
    """So they are where each material is held out whole, and there are enough to give an interval."""
    count = len(_combinations(properties))
    if groups is None or count < _ENOUGH_GROUPS:
        return False
    return len(_combinations(np.column_stack([properties, groups]))) == count


def _combinations(values: Floats) -> Floats:
    """The distinct rows that have no blank."""
    return np.unique(values[~np.isnan(values).any(axis=1)], axis=0)
