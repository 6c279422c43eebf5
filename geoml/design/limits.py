"""What each input may be: what was tested, narrowed by `--fix` or replaced by `--range`."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from geoml.arrays import Floats, Mask
from geoml.data.parsing.cells import label_key, text_of
from geoml.data.parsing.labels import BLANK_LEVEL
from geoml.design.variables import Variables
from geoml.errors import UserError, name_hint
from geoml.evaluation.space import nearest_level

# 7..28, 7:28, 7 to 28 or 7-28. A dash counts only after a digit or a space, so -5 is a number.
_RANGE = re.compile(r"(.*?)(?:\.\.|:| to |(?<=[\d ])[-–](?!$))(.*)")


@dataclass(frozen=True, eq=False)
class Limit:
    low: float
    high: float
    levels: Floats | None  # the only values allowed
    decimals: int
    given: str | None = None  # the options that narrowed it

    @property
    def fixed(self) -> bool:
        return self.low == self.high

    def nearest(self, values: Floats) -> Floats:
        """The nearest values that are allowed, rounded as the table's are."""
        if self.levels is not None:
            return nearest_level(values, self.levels)
        rounded = values.clip(self.low, self.high).round(self.decimals)
        inwards = np.sign(rounded.clip(self.low, self.high) - rounded)  # an end may have more decimals
        rounded = (rounded + inwards * 10.0**-self.decimals).round(self.decimals)
        return rounded.clip(self.low, self.high) + 0.0  # never -0

    def allows(self, values: Floats) -> Mask:
        if self.levels is not None:
            return np.isin(values, self.levels)
        return (self.low <= values) & (values <= self.high)

    def from_share(self, shares: Floats) -> Floats:
        """0 to 1 as values, with an equal share for each level."""
        if self.levels is None:
            return self.low + shares * (self.high - self.low)
        places = (shares * len(self.levels)).astype(int)
        return self.levels[np.minimum(places, len(self.levels) - 1)]

    def to_share(self, values: Floats) -> Floats:
        if self.levels is None:
            return (values - self.low) / (self.high - self.low)
        return (np.searchsorted(self.levels, self.nearest(values)) + 0.5) / len(self.levels)


def read_limits(
    variables: Variables, fixes: Sequence[str], ranges: Sequence[str] = (), option: str = "--fix"
) -> tuple[list[Limit], list[str]]:
    """A limit for each variable, and notices. `ranges` take the place of what was tested."""
    tested = _with_ranges(variables, ranges)
    limits = list(tested)
    notices = []
    for fix in fixes:
        where = f"{option} {fix}"
        index, value = _input_and_value(variables, fix, where)
        column = variables.columns[index]
        if column.levels is not None:
            asked = _categories(value, column.levels, tested[index], where)
        else:
            asked, notice = _numbers(value, column.name, tested[index], where)
            if notice:
                notices.append(notice)
        limits[index] = _both(limits[index], replace(asked, given=where))
    return limits, notices


def _with_ranges(variables: Variables, ranges: Sequence[str]) -> list[Limit]:
    limits = [_tested(variables, index) for index in range(len(variables.columns))]
    for index, column in enumerate(variables.columns):
        if ranges and column.formula:  # it goes wherever its sources lead
            limits[index] = replace(limits[index], low=-math.inf, high=math.inf, levels=None)
    for text in ranges:
        where = f"--range {text}"
        index, value = _input_and_value(variables, text, where)
        if variables.columns[index].levels is not None:
            raise UserError(f"{where}: that input is a category. Choose among its values with --fix.")
        low, high = _ends(value, limits[index], where)
        if low > high:
            raise UserError(f"{where} leaves no room. Give both of its ends.")
        limits[index] = Limit(low, high, None, limits[index].decimals, where)
    return limits


def _input_and_value(variables: Variables, fix: str, where: str) -> tuple[int, str]:
    """A name may hold the sign too, as "fines (<=75 um)" does, and so may a category."""
    signs = re.finditer("=", fix)
    cuts = [(fix[: sign.start()].strip().strip("`"), fix[sign.end() :].strip()) for sign in signs]
    names = [column.name for column in variables.columns]
    name, value = max(cuts, key=lambda cut: cut[0] in names, default=(fix, ""))
    if not name or not value:
        raise UserError(f"{where} needs an input and a value or a range, as in age=28 or age=7..28.")
    return variables.find(name, where), value


def _tested(variables: Variables, index: int) -> Limit:
    space = variables.space
    names = variables.columns[index].levels
    levels = space.levels[index]
    limit = Limit(float(space.low[index]), float(space.high[index]), levels, int(variables.decimals[index]))
    if not names or levels is None:
        return limit
    # "Not recorded" is a category to the model, but nothing that can be made.
    named = [code for code in levels if names[int(code)] != BLANK_LEVEL]
    return _among(limit, np.array(named)) if named else limit


def _among(limit: Limit, codes: Floats) -> Limit:
    return replace(limit, low=float(codes[0]), high=float(codes[-1]), levels=codes)


def _categories(value: str, names: Sequence[str], tested: Limit, where: str) -> Limit:
    assert tested.levels is not None
    seen = {label_key(names[int(code)]): code for code in tested.levels}
    wanted = [text_of(part) for part in value.split(",")]
    if label_key(text_of(value)) in seen:  # a category's own name may hold a comma
        wanted = [value]
    for label in wanted:
        if label_key(text_of(label)) not in seen:
            choices = [names[int(code)] for code in tested.levels]
            raise UserError(f'{where}: no training row has "{label}". {name_hint(label, choices)}')
    return _among(tested, np.unique([seen[label_key(text_of(label))] for label in wanted]))


def _numbers(value: str, name: str, tested: Limit, where: str) -> tuple[Limit, str | None]:
    low, high = _ends(value, tested, where)
    extent = f"the training rows have {name} from {tested.low:.10g} to {tested.high:.10g}"
    if low > tested.high or high < tested.low:
        raise UserError(f"{where} is outside the data: {extent}.")
    notice = None
    if low < tested.low or high > tested.high:
        notice = f"{where} was narrowed: {extent}."
    elif low == high and tested.levels is not None and low not in tested.levels:
        levels = ", ".join(f"{level:g}" for level in tested.levels)
        notice = f"{where} lies between the tested levels ({levels}), where no error could be measured."
    return replace(tested, low=max(low, tested.low), high=min(high, tested.high), levels=None), notice


def _ends(value: str, tested: Limit, where: str) -> tuple[float, float]:
    """An open end is that of the tested range."""
    found = _RANGE.fullmatch(value)
    ends = found.groups() if found else (value, value)
    low = _number(ends[0], tested.low, where)
    high = _number(ends[1], tested.high, where)
    if low > high and all(end.strip() for end in ends):
        raise UserError(f"{where} runs backwards. Put the lower end first.")
    return low, high


def _number(text: str, default: float, where: str) -> float:
    try:
        number = float(text) if text.strip() else default
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise UserError(f'{where}: "{text.strip()}" is not a number. Write a value as 0.5, a range as 7..28.')
    return number


def _both(first: Limit, second: Limit) -> Limit:
    if first.given is None:
        return second
    low = max(first.low, second.low)
    high = min(first.high, second.high)
    both = Limit(low, high, None, first.decimals, f"{first.given} {second.given}")
    if first.levels is None or second.levels is None:
        if low <= high:
            return both
    elif len(shared := np.intersect1d(first.levels, second.levels)):
        return _among(both, shared)
    raise UserError(f"{first.given} and {second.given} contradict each other.")
