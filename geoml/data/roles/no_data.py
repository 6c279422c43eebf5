"""Numbers that stand for "no data", such as -999.25."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from geoml.arrays import Floats, Mask
from geoml.data.parsing.cells import text_of
from geoml.data.parsing.numbers import Fault
from geoml.data.prepare.faults import Choices
from geoml.data.prepare.replacing import replacements
from geoml.data.prepare.values import Values

_NINES = re.compile(r"(9+)(?:\.(?:9+|25))?")
_LEAST_PLAIN_CODE = 999  # in size
_FIRST_VALUES = 1_000  # enough to show a column's variety
_LEAST_VARIETY = 4  # distinct values. With fewer, -1 may be a level of a designed experiment
_FAR = 1  # in ranges of the other values, for a number that looks like a code
_VERY_FAR = 100  # likewise, for any number that is repeated


def code_problems(values: Values, names: Iterable[str], rows: Mask, choices: Choices | None) -> Iterator[str]:
    """`choices` collects what a spec could settle, and is None where there is no spec."""
    for name, numbers in values.typed_numbers(names):
        codes = no_data_codes(numbers[rows])
        yield from values.problems_of(name, _as_faults(values, name, rows & np.isin(numbers, codes)), choices)


def plain_codes(values: Values, name: str) -> dict[int, Fault]:
    """By row, the codes such as -999.25 that need no other row to show them for what they are."""
    faults = {}
    for _, numbers in values.typed_numbers([name]):
        low = np.unique(numbers[numbers <= -_LEAST_PLAIN_CODE])
        codes = [value for value in low if _NINES.fullmatch(text_of(-value))]
        faults = _as_faults(values, name, np.isin(numbers, codes))
    return faults


def _as_faults(values: Values, name: str, cells: Mask) -> dict[int, Fault]:
    """Without the numbers that `replace` has put there."""
    numbers = values.numbers(name)
    meant = replacements(values.rules.replace.get(name, {}))
    rows = np.flatnonzero(cells).tolist()
    return {row: Fault("code", text_of(numbers[row])) for row in rows if numbers[row] not in meant}


def no_data_codes(values: Floats) -> list[float]:
    """The values at either end of a column that do not belong with the rest. NaN is ignored."""
    known = values[~np.isnan(values)]
    codes = []
    while len(known):
        code = next((end for end in (known.min(), known.max()) if _is_code(end, known)), None)
        if code is None:
            break
        codes.append(float(code))
        known = known[known != code]
    return codes


def _is_code(value: float, known: Floats) -> bool:
    others = known[known != value]
    is_repeated = len(known) - len(others) > 1
    nines = _NINES.fullmatch(f"{abs(value):.10g}")
    looks_like_one = bool(nines and len(nines[1]) >= 3)
    if not len(others) or not (is_repeated or looks_like_one):
        return False
    if len(np.unique(others[:_FIRST_VALUES])) < _LEAST_VARIETY and not (looks_like_one and value < 0):
        return False
    # Another code, such as -999 beside -9999, is no measure of the column's range.
    ordinary = others[np.abs(others) < _LEAST_PLAIN_CODE] if looks_like_one and value < 0 else others
    ordinary = ordinary if len(ordinary) else others
    gap = max(ordinary.min() - value, value - ordinary.max()) / (np.ptp(ordinary) or 1)
    if value < 0 <= others.min() and (nines or value == -1):
        return bool(looks_like_one or others.min() > 0 or (others % 1).any() or gap > _FAR)
    if looks_like_one:
        return bool(gap > _FAR and (is_repeated or value < 0))
    return bool(value < 0 and gap > _VERY_FAR)
