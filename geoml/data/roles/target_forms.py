"""Columns that are the target again, and would hand the models the answer."""

import math
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
import pandas as pd

from geoml.data.parsing.units import same_unit
from geoml.data.roles.rounding import LEAST_ROWS, Measured, agrees, constant_factor
from geoml.elimination import residuals_of

_MOST_ROWS = 5_000  # a longer table is judged on rows from all along it
_MOST_PAIRED = 60  # columns, the last ones
# Of the spread, for a formula with no free constant, which chance seldom fits. Densities differ little,
# and Atterberg limits are whole numbers.
_MOST_COARSE_ROUNDING = 0.5
_LEAST_SHARE_COPIED = 0.3
_LEAST_SHARE_COUNTED = 0.9
_LEAST_DIGITS_COPIED = 3
_LEAST_EXPLAINED = 0.3
_SLACK = 1.05  # for taking a rounding error as small, between logarithms
_FACTOR_TOLERANCE = 0.005  # in the logarithm, about 1 %
_WHOLES = (0, 1, 100)  # what a sum may be short of: nothing, or the whole as a fraction or a percentage
_LONGEST_SYMBOL = 3  # letters, unless all are capitals


class _Likeness(NamedTuple):
    """How close to the target another measurement of it is."""

    least_correlation: float
    most_factor: float  # between their usual sizes


_SPECIMEN = _Likeness(0.8, 1.1)
_BUT_FOR_A_SHARE = _Likeness(0.3, 1000)
# The less the headers have in common, the closer the values must be.
_WITH_SYMBOL = _Likeness(0.8, 2.0)
_WITH_WORD = _Likeness(0.95, 1.5)
_WITH_UNIT = _Likeness(0.97, 1.2)
_VALUES_ALONE = _Likeness(0.98, 1.05)


def forms_of_target(target: Measured, columns: list[Measured]) -> dict[str, str]:
    """Why each column that is the target again is taken for that."""
    step = math.ceil(len(target.values) / _MOST_ROWS)
    target, *columns = (replace(each, values=each.values[::step]) for each in [target, *columns])
    found: dict[str, str] = {}
    for search in (_specimens, _conversions, _ratios, _ratios_to_one_plus, _sums, _other_methods):
        remaining = [column for column in columns if column.name not in found]
        with np.errstate(all="ignore"):
            found |= dict(search(target, remaining))
    # Once one column of a family such as su,VST and su,UU is known by its values, its name tells the rest.
    family = [column.name for column in columns if _bears_symbol(column, target)]
    if any(name in found for name in family):
        found |= {name: "named as another result of the same test" for name in family if name not in found}
    return found


def _specimens(target: Measured, columns: list[Measured]) -> Iterator[tuple[str, str]]:
    """The single results whose mean is the target, their number and their scatter."""
    singles = [column for column in columns if _is_alike(column, target, _SPECIMEN)]
    if len(singles) < 2:
        return
    results = np.ma.masked_invalid([column.values for column in singles])
    rounding = np.max([column.rounding for column in singles], axis=0)
    if not agrees(results.mean(axis=0).filled(np.nan), target, rounding):
        return
    yield from ((column.name, "one of the results whose mean is the target") for column in singles)
    counts = results.count(axis=0)
    for column in columns:
        if np.mean(column.values == counts) > _LEAST_SHARE_COUNTED:
            yield column.name, "the number of the results whose mean is the target"
    spreads = [results.std(axis=0, ddof=0), results.std(axis=0, ddof=1), results.ptp(axis=0)]
    scales = [1, 1 / target.values, 100 / target.values]  # as it is, as a share and as a percentage
    for column, spread, scale in product(columns, spreads, scales):
        if agrees(spread.filled(np.nan) * scale, column, 2 * rounding * scale):
            yield column.name, "the scatter of the results whose mean is the target"


def _conversions(target: Measured, columns: list[Measured]) -> Iterator[tuple[str, str]]:
    """The target times a constant, its reciprocal or its logarithm, to the last digit shown."""
    logarithm, rounding = target.logarithm
    for column in filter(_has_many_values, columns):
        factor = constant_factor(target, {column: 1}) or constant_factor(target, {column: -1})
        if factor and (_is_power_of_ten(factor) or _has_other_causes(target, column, columns)):
            yield column.name, "the target again, or in another unit"
        elif any(agrees(logarithm / base, column, rounding) for base in (1, np.log(10), -np.log(10))):
            yield column.name, "the logarithm of the target"


def _ratios(target: Measured, columns: list[Measured]) -> Iterator[tuple[str, str]]:
    """The target times or over another column, such as su/sv beside sv."""
    for column in columns:
        if _is_formula_of(column, target):
            yield column.name, "named as a ratio or a product of the target"
    for pair in combinations(columns[-_MOST_PAIRED:], 2):
        for signs in ((1, 1), (1, -1), (-1, 1)):
            powers = dict(zip(pair, signs, strict=True))
            factor = constant_factor(target, powers)
            if not (factor and _is_power_of_ten(factor)):
                continue
            cause, result = sorted(pair, key=lambda column: _signs_of_a_result(column, target, powers))
            if _has_many_values(result):
                yield result.name, f"a ratio or a product of the target and {cause.name}"


def _ratios_to_one_plus(target: Measured, columns: list[Measured]) -> Iterator[tuple[str, str]]:
    """The target times or over (1 + a share), as a bulk density is the dry density times (1 + w)."""
    suspects = [
        each for each in columns if _has_many_values(each) and _is_alike(each, target, _BUT_FOR_A_SHARE)
    ]
    for share, whole in product(columns[-_MOST_PAIRED:], (1, 100)):
        one_plus = replace(share, values=whole + share.values)
        for column, power in product(suspects, (1, -1)):
            factor = constant_factor(target, {column: 1, one_plus: power}, _MOST_COARSE_ROUNDING)
            if column is not share and factor and _is_power_of_ten(factor):
                yield column.name, f"a ratio or a product of the target and 1 + {share.name}"


def _sums(target: Measured, columns: list[Measured]) -> Iterator[tuple[str, str]]:
    """The target plus or minus another column, as PI is beside LL when PL is the target.

    All three are equally exact, so the values cannot tell which was computed. Tables put that one last.
    """
    for first, last in combinations(filter(_has_many_values, columns[-_MOST_PAIRED:]), 2):
        total = first.values + last.values
        difference = first.values - last.values
        sums = [difference, -difference, *(np.abs(whole - total) for whole in _WHOLES)]
        coarse_limit = _MOST_COARSE_ROUNDING * min(target.sd, first.sd, last.sd)
        if any(agrees(each, target, first.rounding + last.rounding, coarse_limit) for each in sums):
            yield last.name, f"a sum or a difference of the target and {first.name}"


def _has_many_values(column: Measured) -> bool:
    """The few levels of a design were chosen, and round, so they fit many a formula."""
    return len(np.unique(column.values)) >= LEAST_ROWS


def _is_power_of_ten(factor: float) -> bool:
    """Units and percentages bring in such factors. Any other may belong to a law."""
    return bool(abs(np.log10(factor) - np.rint(np.log10(factor))) < _FACTOR_TOLERANCE)


def _signs_of_a_result(column: Measured, target: Measured, powers: dict[Measured, int]) -> tuple[float, ...]:
    """Signs that this factor of the target was computed from it, the surest first."""
    is_named = _is_formula_of(column, target) or _bears_symbol(column, target)
    if set(powers.values()) == {1}:
        # Of su = ratio * stress, the ratio is the one nearer to 1.
        likeness = -abs(float(np.nanmedian(column.logarithm[0])))
    else:
        likeness = round(float(np.nanmean(column.digits)))
    return (
        is_named,
        _has_many_values(column),
        not _in_same_unit(column, target),
        column is _computed_one(target, powers),
        likeness,
    )


def _computed_one(target: Measured, powers: dict[Measured, int]) -> Measured | None:
    """The column whose own rounding is all the error of the product, in every row; the finest such."""
    logarithms = (power * column.logarithm[0] for column, power in powers.items())
    gaps = (target.logarithm[0] - sum(logarithms)) / np.log(10)
    errors = np.abs(gaps - np.rint(gaps)) * np.log(10)
    exact = [column for column in (target, *powers) if not (errors > _SLACK * column.logarithm[1]).any()]
    return min(exact, key=lambda column: np.nanmedian(column.logarithm[1]), default=None)


def _in_same_unit(column: Measured, target: Measured) -> bool:
    return bool(
        column.header.unit and target.header.unit and same_unit(column.header.unit, target.header.unit)
    )


def _other_methods(target: Measured, columns: list[Measured]) -> Iterator[tuple[str, str]]:
    """The same quantity, measured another way or copied into the target."""
    for column in columns:
        if column.header.unit and target.header.unit and not _in_same_unit(column, target):
            continue
        is_named = _bears_symbol(column, target) and _is_alike(column, target, _WITH_SYMBOL)
        is_alike = _is_alike(column, target, _likeness_needed(column, target))
        is_close = (is_alike and not _follows_another(column, target, columns)) or _is_copied(column, target)
        if is_named or (is_close and _has_other_causes(target, column, columns)):
            yield column.name, "another measurement of the target"


def _follows_another(suspect: Measured, target: Measured, columns: list[Measured]) -> bool:
    """Whether a column unlike the target gives the suspect more closely than the target does.

    A depth so gives the overburden stress, which is no second measurement of a preconsolidation stress.
    """
    others = [each for each in columns if each is not suspect and not _is_alike(each, target, _SPECIMEN)]
    own = pd.Series(suspect.values)
    closeness = own.corr(pd.Series(target.values))
    return any(abs(own.corr(pd.Series(each.values), min_periods=LEAST_ROWS)) > closeness for each in others)


def _likeness_needed(column: Measured, target: Measured) -> _Likeness:
    if not _in_same_unit(column, target):
        return _VALUES_ALONE
    shared = set(_words(column.header.stem)) & set(_words(target.header.stem))
    return _WITH_WORD if not all(map(_is_letter, shared)) else _WITH_UNIT


def _has_other_causes(target: Measured, suspect: Measured, columns: list[Measured]) -> bool:
    """Whether a linear fit on the columns that are unlike the target has an adjusted R2 of 0.3.

    A gauge's reading is as close to the true value as a second test, but then nothing else explains it.
    """
    known = ~np.isnan(target.values)
    causes = [
        each.values[known]
        for each in columns
        if each is not suspect and not _is_alike(each, target, _SPECIMEN)
    ]
    freedom = known.sum() - len(causes) - 1
    if not causes or freedom < 1:
        return False
    masked = np.ma.masked_invalid(causes).T
    terms = (masked - masked.mean(axis=0)).filled(0)
    centred = target.values[known] - target.values[known].mean()
    residuals = residuals_of(centred, terms)
    return bool(residuals @ residuals / freedom <= (1 - _LEAST_EXPLAINED) * centred.var(ddof=1))


def _is_alike(column: Measured, target: Measured, needed: _Likeness) -> bool:
    both = ~np.isnan(column.values + target.values) & (target.values != 0)
    x = column.values[both]
    y = target.values[both]
    if len(x) < LEAST_ROWS or not 1 / needed.most_factor <= np.median(x / y) <= needed.most_factor:
        return False
    return bool(np.corrcoef(x, y)[0, 1] >= needed.least_correlation)


def _is_copied(column: Measured, target: Measured) -> bool:
    """Whether the target was taken from this column in many rows. Short numbers may be equal by chance."""
    both = ~np.isnan(column.values) & (target.digits >= _LEAST_DIGITS_COPIED)
    equal = column.values[both] == target.values[both]
    return equal.sum() >= LEAST_ROWS and equal.mean() >= _LEAST_SHARE_COPIED


def _bears_symbol(column: Measured, target: Measured) -> bool:
    """Whether the column's name holds the first word of the target's, and that word names the quantity.

    It does if it is a symbol such as su or UCS, or comes with the rest of the name or with the same unit.
    Otherwise it may only say what was tested: a shear wave velocity is no shear strength.
    """
    words = _words(target.header.stem)
    own = _words(column.header.stem)
    if not words or len(words[0]) == 1 or words[0] not in own:  # one letter is too common to count
        return False
    is_symbol = len(words[0]) <= _LONGEST_SYMBOL or words[0].upper() in target.header.stem
    has_the_rest = set(words) <= set(own)
    return is_symbol or has_the_rest or (_in_same_unit(column, target) and not _is_letter(words[0]))


def _is_letter(word: str) -> bool:
    """One letter, or the name of a Greek one: sigma_v and sigma_p have no more in common than σv and σp."""
    try:
        return len(word) == 1 or bool(unicodedata.lookup(f"GREEK SMALL LETTER {word}"))
    except KeyError:
        return False


def _is_formula_of(column: Measured, target: Measured) -> bool:
    """Whether the target's name is one term of a name such as su/sv or E/su."""
    terms = [term.strip(" ()").casefold() for term in re.split(r"[/*×·]", column.header.stem)]
    stem = target.header.stem.casefold()
    return len(terms) > 1 and len(stem) > 1 and stem in terms


def _words(name: str) -> list[str]:
    """Without the group that begins an AGS4 heading: LDEN_MC is no form of LDEN_BDEN, but TRIT_BDEN is."""
    own = re.sub(r"^[A-Z]{4}_(?=[A-Z\d]{2,4}$)", "", name)
    return re.findall(r"[^\W\d_]+", own.casefold())
