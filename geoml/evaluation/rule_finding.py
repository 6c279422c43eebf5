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
    MaterialRanges,
    ProductRange,
    RatioRange,
)
from geoml.evaluation.left_out import left_out_residuals
from geoml.evaluation.materials import errors_are_of_new_materials, find_materials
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
_FAR_NARROWER = 1.5  # the factor by which other inputs must narrow the range of a product's logarithm
_ROUNDING = 0.02  # a ratio that varies by this share of its terms' scatter is as steady as any


def find_rules(X: Floats, inputs: Sequence[Column], space: Space, groups: Ints | None) -> list[DomainRule]:
    """Rules that every row of `X` keeps."""
    numeric = np.flatnonzero(~space.categorical & (space.high > space.low)).tolist()
    stated = [index for index in numeric if not inputs[index].formula]
    additions = [index for index in stated if space.low[index] == 0]
    distinct = X[np.unique(space.filled(X), axis=0, return_index=True)[1]]
    materials = [
        known
        for known in find_materials(X, inputs, space)
        if not errors_are_of_new_materials(X[:, known.columns], groups)
    ]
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
        *(rule for known in materials for rule in _material_ranges(known, distinct, numeric, space)),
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
        others = [index for index in numeric if index != category]
        if ranges := _narrower_ranges([X[X[:, category] == level] for level in levels], others, space):
            yield CategoryRanges(*ranges, category, levels)


def _material_ranges(
    known: KnownMaterials, X: Floats, numeric: list[int], space: Space
) -> Iterator[MaterialRanges]:
    others = [index for index in numeric if index not in known.columns]
    if ranges := _narrower_ranges([X[own] for own in known.matches(X).T], others, space):
        yield MaterialRanges(*ranges, known)


def _narrower_ranges(
    classes: list[Floats], numeric: list[int], space: Space
) -> tuple[Ints, Floats, Floats, Floats] | None:
    """The columns in which some class of rows has less than the whole range, and their `_ranges` by class."""
    columns = np.array(numeric, dtype=int)
    low, high, leeway = np.stack([_ranges(rows, columns, space) for rows in classes], axis=1)
    narrower = ((low - leeway > space.low[columns]) | (high + leeway < space.high[columns])).any(axis=0)
    if not narrower.any():
        return None
    return columns[narrower], low[:, narrower], high[:, narrower], leeway[:, narrower]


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

    The range is that of the leave-one-out residuals, since a new row has no say in the fit.
    """
    from scipy.linalg import orth

    others = np.setdiff1d(numeric, product.columns)
    rows = np.unique(X[:, [*product.columns, *others]], axis=0)
    rows = rows[~np.isnan(rows).any(axis=1)]
    if not len(others) or len(rows) < _FEWEST_ROWS * (len(others) + 1):
        return
    logs = np.log(rows[:, :2].prod(axis=1))
    centre = rows[:, 2:].mean(axis=0)
    centred = rows[:, 2:] - centre
    slopes = np.linalg.lstsq(centred, logs - logs.mean())[0]
    residuals = logs - logs.mean() - centred @ slopes
    root = orth(np.column_stack([np.ones(len(rows)), centred]))
    left_out = left_out_residuals(root, residuals, np.arange(len(rows)))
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
