"""Whether columns agree with a formula to the last digit that they show."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from geoml.arrays import Floats, Ints
from geoml.data.parsing.names import Header

LEAST_ROWS = 8
_ENOUGH_ROWS = 500
_NEARLY_ALL = 0.9
_MOST_DIGITS = 7  # what lies beyond is taken for the error of arithmetic
_NEARLY_WHOLE = 1e-5
_MOST_ROUNDING = 0.1  # of a column's spread: numbers rounded more coarsely could agree by chance


@dataclass(frozen=True, eq=False)
class Measured:
    """A numeric column, with NaN for a blank."""

    name: str
    header: Header
    values: Floats

    @cached_property
    def digits(self) -> Floats:
        """How many significant digits each number shows."""
        return significant_digits(self.values, _MOST_DIGITS)

    @cached_property
    def rounding(self) -> Floats:
        """The most by which each number was rounded, whether the column keeps decimals or digits."""
        last_places = magnitude(self.values) - self.digits + 1
        if np.isnan(last_places).all():
            return np.zeros(len(self.values))
        by_decimals = np.nanquantile(last_places, 1 - _NEARLY_ALL, method="lower")
        by_digits = magnitude(self.values) - np.nanquantile(self.digits, _NEARLY_ALL, method="higher") + 1
        return np.asarray(0.5 * 10 ** np.fmax(by_decimals, by_digits))

    @cached_property
    def logarithm(self) -> tuple[Floats, Floats]:
        """The natural logarithm of each positive number, and the most by which rounding has moved it."""
        positive = np.where(self.values > 0, self.values, np.nan)
        return np.log(positive), self.rounding / positive

    @cached_property
    def sd(self) -> float:
        known = self.values[~np.isnan(self.values)]
        return float(known.std()) if len(known) else 0.0


def magnitude(values: Floats) -> Floats:
    """The power of ten of each number's first digit. NaN for 0."""
    return np.floor(np.log10(np.where(values == 0, np.nan, np.abs(values))))


def significant_digits(values: Floats, most: int) -> Floats:
    """How many each number shows, up to `most`: 3 for 3.25, 2 for 1,200, and NaN for 0."""
    first = magnitude(values)
    shifted = np.asarray(values)[..., None] / 10.0 ** (first[..., None] - np.arange(most))
    is_whole = np.abs(shifted - np.rint(shifted)) < _NEARLY_WHOLE
    is_whole[..., -1] = True
    return np.where(np.isnan(first), np.nan, is_whole.argmax(axis=-1) + 1)


def constant_factor(
    target: Measured, powers: Mapping[Measured, int], most_rounding: float = _MOST_ROUNDING
) -> float | None:
    """The c of target = c * product(column^power), if that holds as far as the numbers' digits go."""
    gaps, rounding = target.logarithm
    for column, power in powers.items():
        gaps = gaps - power * column.logarithm[0]
        rounding = rounding + column.logarithm[1]
    known = _known_rows(gaps)
    if len(known) < LEAST_ROWS:
        return None
    gap = np.median(gaps[known])
    spread = target.logarithm[0][known].std()
    if not _within(gaps[known] - gap, rounding[known], most_rounding * spread):
        return None
    return float(np.exp(gap))


def agrees(computed: Floats, column: Measured, rounding: Floats, coarse_limit: float = 0.0) -> bool:
    """Whether the column holds these values, which are themselves uncertain by `rounding`.

    Coarsely rounded numbers count too, if their rounding is below `coarse_limit`.
    """
    gaps = computed - column.values
    known = _known_rows(gaps)
    if len(known) < LEAST_ROWS:
        return False
    most_rounding = max(_MOST_ROUNDING * column.values[known].std(), coarse_limit)
    return _within(gaps[known], rounding[known] + column.rounding[known], most_rounding)


def _known_rows(gaps: Floats) -> Ints:
    """Enough of them to judge by, from all along the table."""
    rows = np.flatnonzero(np.isfinite(gaps))
    return rows[:: math.ceil(len(rows) / _ENOUGH_ROWS) or 1]


def _within(gaps: Floats, rounding: Floats, most_rounding: float) -> bool:
    fitting = np.count_nonzero(np.abs(gaps) <= rounding)
    return bool(fitting >= _NEARLY_ALL * len(gaps) and np.median(rounding) < most_rounding)
