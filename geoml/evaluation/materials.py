"""Finding the inputs that only describe a few materials, as LL and fines do seven soils."""

from collections.abc import Iterator, Sequence

import numpy as np

from geoml.arrays import Floats, Ints, sample_rows
from geoml.columns import Column
from geoml.evaluation.domain_rules import KnownMaterials
from geoml.evaluation.space import Space

_MOST_MATERIALS = 15
_ROWS_PER_MATERIAL = 3
_MOST_ROWS = 2000  # that show which inputs change together
_ENOUGH_GROUPS = 9  # for a 90 % interval of a new one
_SHARED_VALUES = 1.25  # combinations for each value of an input: two soils may have one liquid limit
_FEWER_THAN_CHANCE = 1.5
_ROUNDING = 0.02  # of an input's range


def find_materials(X: Floats, inputs: Sequence[Column], space: Space) -> Iterator[KnownMaterials]:
    """Sets of numbers that change only together, with the categories that never change within a material.

    If each soil was tested with one cement, no row can show what another cement would do to it.
    """
    most = min(_MOST_MATERIALS, len(np.unique(space.filled(X), axis=0)) // _ROWS_PER_MATERIAL)
    varying = np.flatnonzero(space.high > space.low).tolist()
    stated = [index for index in varying if not inputs[index].formula]
    numeric = [index for index in stated if not space.categorical[index]]
    categories = [index for index in stated if space.categorical[index]]
    for properties in _properties(X, numeric, most):
        count = len(_combinations(X[:, properties]))
        settled = [index for index in categories if len(_combinations(X[:, [*properties, index]])) == count]
        columns = np.array(sorted([*properties, *settled]))
        materials = _combinations(X[:, columns])
        if 2 <= len(materials) <= most and np.ptp(materials, axis=0).all():
            # A material may always lack a property, as a sand does the liquid limit.
            is_left_out = KnownMaterials(columns, materials).excess(X) > 0
            partial = _combinations(space.filled(X[is_left_out])[:, columns])
            yield KnownMaterials(columns, np.vstack([materials, partial]))


def _properties(X: Floats, numeric: list[int], most: int) -> Iterator[list[int]]:
    """Sets of inputs that change only together, and have `most` values or fewer."""
    sample = X[sample_rows(len(X), _MOST_ROWS)]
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
        if not all(_is_one_dose(_combinations(X[:, [first, other]])) for other in others):
            yield [first, *others]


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


def errors_are_of_new_materials(properties: Floats, groups: Ints | None) -> bool:
    """So they are where each material is held out whole, and there are enough to give an interval."""
    count = len(_combinations(properties))
    if groups is None or count < _ENOUGH_GROUPS:
        return False
    return len(_combinations(np.column_stack([properties, groups]))) == count


def _combinations(values: Floats) -> Floats:
    """The distinct rows that have no blank."""
    return np.unique(values[~np.isnan(values).any(axis=1)], axis=0)
