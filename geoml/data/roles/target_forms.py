"""Columns that are the target again, and would hand the models the answer."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from geoml.arrays import Floats
from geoml.data.parsing.names import Header
from geoml.data.parsing.units import same_unit

_LEAST_ROWS = 8
_MOST_ROWS = 5_000  # a longer table is judged on rows from all along it
_MOST_PAIRED = 60  # columns, the nearest to the target
_NEARLY_ALL = 0.9
_MOST_DIGITS = 7  # what lies beyond is taken for the error of arithmetic
_MOST_ROUNDING = 0.1  # of the target's spread: numbers rounded more coarsely could agree by chance
_LEAST_SHARE_COPIED = 0.3
# Another measurement of the target: its least correlation, and the most that its usual size may differ by.
_ALIKE = (0.8, 1.1)
_ALIKE_BY_NAME = (0.8, 2.0)
_ALIKE_BY_UNIT = (0.97, 1.2)
_ALIKE_BY_VALUES = (0.98, 1.05)
_LEAST_EXPLAINED = 0.3
_FACTOR_TOLERANCE = 0.005  # in the logarithm, about 1 %


@dataclass(frozen=True, eq=False)
class Measured:
    """A numeric column, with NaN for a blank."""

    name: str
    header: Header
    values: Floats

    @cached_property
    def digits(self) -> Floats:
        """How many significant digits each number shows."""
        digits = np.full(len(self.values), float(_MOST_DIGITS))
        for count in range(_MOST_DIGITS - 1, 0, -1):
            shifted = self.values / 10 ** (self._magnitudes - count + 1)
            digits[np.abs(shifted - np.rint(shifted)) < 1e-7] = count
        return np.where(np.isnan(self._magnitudes), np.nan, digits)

    @cached_property
    def rounding(self) -> Floats:
        """The most by which each number was rounded, whether the column keeps decimals or digits."""
        last_places = self._magnitudes - self.digits + 1
        if np.isnan(last_places).all():
            return np.zeros(len(self.values))
        by_decimals = np.nanquantile(last_places, 1 - _NEARLY_ALL, method="lower")
        by_digits = self._magnitudes - np.nanquantile(self.digits, _NEARLY_ALL, method="higher") + 1
        return np.asarray(0.5 * 10 ** np.fmax(by_decimals, by_digits))

    @cached_property
    def logarithm(self) -> tuple[Floats, Floats]:
        """The natural logarithm of each positive number, and the most by which rounding has moved it."""
        positive = np.where(self.values > 0, self.values, np.nan)
        return np.log(positive), self.rounding / positive

    @cached_property
    def _magnitudes(self) -> Floats:
        return np.floor(np.log10(np.where(self.values == 0, np.nan, np.abs(self.values))))


def forms_of_target(target: Measured, columns: list[Measured]) -> dict[str, str]:
    """Why each column that is the target again is taken for that."""
    step = -(-len(target.values) // _MOST_ROWS)
    target, *columns = (Measured(each.name, each.header, each.values[::step]) for each in [target, *columns])
    found: dict[str, str] = {}
    for search in (_specimens, _conversions, _ratios, _other_methods):
        remaining = [column for column in columns if column.name not in found]
        with np.errstate(all="ignore"):
            found |= dict(search(target, remaining))
    # Once one column of a family such as su,VST and su,UU is known by its values, its name tells the rest.
    family = [column.name for column in columns if _bears_symbol(column, target)]
    if any(name in found for name in family):
        found |= {name: "named as another result of the same test" for name in family if name not in found}
    return found


def _specimens(target: Measured, columns: list[Measured]) -> Iterator[tuple[str, str]]:
    """The single results whose mean is the target, and their scatter."""
    singles = [column for column in columns if _is_alike(column, target, *_ALIKE)]
    if len(singles) < 2:
        return
    results = np.ma.masked_invalid([column.values for column in singles])
    rounding = np.max([column.rounding for column in singles], axis=0)
    if not _agree(results.mean(axis=0).filled(np.nan), target, rounding):
        return
    yield from ((column.name, "one of the results whose mean is the target") for column in singles)
    spreads = [results.std(axis=0, ddof=0), results.std(axis=0, ddof=1), results.ptp(axis=0)]
    for column in columns:
        for spread in (each.filled(np.nan) for each in spreads):
            shares = [scale / target.values for scale in (1, 100)]
            if any(_agree(spread * scale, column, 2 * rounding * scale) for scale in (1, *shares)):
                yield column.name, "the scatter of the results whose mean is the target"


def _conversions(target: Measured, columns: list[Measured]) -> Iterator[tuple[str, str]]:
    """The target times a constant, its reciprocal or its logarithm, to the last digit shown."""
    logarithm, rounding = target.logarithm
    for column in columns:
        factor = _constant_factor(target, {column: 1}) or _constant_factor(target, {column: -1})
        if factor and (_is_power_of_ten(factor) or _has_other_causes(target, column, columns)):
            yield column.name, "the target again, or in another unit"
        elif any(_agree(logarithm / base, column, rounding) for base in (1, np.log(10), -np.log(10))):
            yield column.name, "the logarithm of the target"


def _ratios(target: Measured, columns: list[Measured]) -> Iterator[tuple[str, str]]:
    """The target times or over another column, such as su/sv beside sv."""
    for column in columns:
        if _is_formula_of(column, target):
            yield column.name, "named as a ratio or a product of the target"
    for first, second in combinations(columns[-_MOST_PAIRED:], 2):
        for powers in ((1, 1), (1, -1), (-1, 1)):
            factor = _constant_factor(target, dict(zip((first, second), powers, strict=True)))
            if factor and _is_power_of_ten(factor):
                cause, result = sorted((first, second), key=lambda each: _looks_computed(each, target))
                yield result.name, f"a ratio or a product of the target and {cause.name}"


def _is_power_of_ten(factor: float) -> bool:
    """Units and percentages bring in such factors. Any other may belong to a law."""
    return bool(abs(np.log10(factor) - np.rint(np.log10(factor))) < _FACTOR_TOLERANCE)


def _looks_computed(column: Measured, target: Measured) -> tuple[bool, float]:
    """The values alone cannot say which of two factors was computed. It tends to have more digits."""
    named = _is_formula_of(column, target) or _bears_symbol(column, target)
    return named, round(float(np.nanmean(column.digits)))


def _other_methods(target: Measured, columns: list[Measured]) -> Iterator[tuple[str, str]]:
    """The same quantity, measured another way or copied into the target."""
    for column in columns:
        units = column.header.unit, target.header.unit
        if units[0] and units[1] and not same_unit(units[0], units[1]):
            continue
        named = _bears_symbol(column, target) and _is_alike(column, target, *_ALIKE_BY_NAME)
        alike = _is_alike(column, target, *(_ALIKE_BY_UNIT if all(units) else _ALIKE_BY_VALUES))
        if named or ((alike or _is_copied(column, target)) and _has_other_causes(target, column, columns)):
            yield column.name, "another measurement of the target"


def _has_other_causes(target: Measured, suspect: Measured, columns: list[Measured]) -> bool:
    """A gauge's reading is as close to the true value, but then no other column explains much of it."""
    causes = [each.values for each in columns if not (each is suspect or _is_alike(each, target, *_ALIKE))]
    terms = np.ma.masked_invalid([*causes, np.zeros(len(target.values))]).T
    terms = (terms - terms.mean(axis=0)).filled(0)
    known = ~np.isnan(target.values)
    terms, centred = terms[known], target.values[known] - target.values[known].mean()
    residuals = centred - terms @ np.linalg.lstsq(terms, centred, rcond=None)[0]
    freedom = len(centred) - len(causes) - 1
    return freedom > 0 and residuals @ residuals / freedom <= (1 - _LEAST_EXPLAINED) * centred.var(ddof=1)


def _is_alike(column: Measured, target: Measured, least_correlation: float, most_factor: float) -> bool:
    both = ~np.isnan(column.values + target.values) & (target.values != 0)
    x, y = column.values[both], target.values[both]
    if len(x) < _LEAST_ROWS or not np.ptp(x) or not np.ptp(y):
        return False
    return bool(1 / most_factor <= np.median(x / y) <= most_factor) and (
        np.corrcoef(x, y)[0, 1] >= least_correlation
    )


def _is_copied(column: Measured, target: Measured) -> bool:
    """Whether the target was taken from this column in many rows. Short numbers may be equal by chance."""
    both = ~np.isnan(column.values) & (target.digits >= 3)
    equal = column.values[both] == target.values[both]
    return equal.sum() >= _LEAST_ROWS and equal.mean() >= _LEAST_SHARE_COPIED


def _constant_factor(target: Measured, powers: Mapping[Measured, int]) -> float | None:
    """The c of target = c * product(column^power), if that holds as far as the numbers' digits go."""
    gaps, rounding = target.logarithm
    for column, power in powers.items():
        gaps = gaps - power * column.logarithm[0]
        rounding = rounding + column.logarithm[1]
    known = ~np.isnan(gaps)
    if known.sum() < _LEAST_ROWS:
        return None
    gap = np.median(gaps[known])
    spread = target.logarithm[0][known].std()
    return float(np.exp(gap)) if _within(gaps[known] - gap, rounding[known], spread) else None


def _agree(computed: Floats, column: Measured, rounding: Floats) -> bool:
    known = np.isfinite(computed - column.values)
    if known.sum() < _LEAST_ROWS:
        return False
    gaps = (computed - column.values)[known]
    return _within(gaps, (rounding + column.rounding)[known], column.values[known].std())


def _within(gaps: Floats, rounding: Floats, spread: float) -> bool:
    is_telling = np.median(rounding) < _MOST_ROUNDING * spread
    return bool(is_telling and np.mean(np.abs(gaps) <= rounding) >= _NEARLY_ALL)


def _bears_symbol(column: Measured, target: Measured) -> bool:
    """Whether the column's name holds the first word of the target's. One letter is too common to count."""
    symbol = "".join(_words(target.header.stem)[:1])
    return len(symbol) > 1 and symbol in _words(column.header.stem)


def _is_formula_of(column: Measured, target: Measured) -> bool:
    """Whether the target's name is one term of a name such as su/sv or E/su."""
    terms = [term.strip(" ()").casefold() for term in re.split(r"[/*×·]", column.header.stem)]
    stem = target.header.stem.casefold()
    return len(terms) > 1 and len(stem) > 1 and stem in terms


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", name.casefold())
