"""Numbers that stand for "no data", such as -999.25."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from geoml.arrays import Floats, Mask
from geoml.data.parsing.cells import text_of
from geoml.data.parsing.labels import Labels
from geoml.data.parsing.numbers import Fault
from geoml.data.prepare.faults import Choices, fault_messages
from geoml.data.prepare.replacing import replacements
from geoml.data.prepare.values import Values

_NINES = re.compile(r"(9+)(?:\.(?:9+|25))?")
_HIGHEST_PLAIN_CODE = -999
_LEAST_VARIETY = 4  # distinct values. With fewer, -1 may be a level of a designed experiment
_FAR = 1  # in ranges of the other values, for a number that looks like a code
_VERY_FAR = 100  # likewise, for any number that is repeated


def code_problems(values: Values, names: Iterable[str], rows: Mask, choices: Choices | None) -> Iterator[str]:
    """`choices` collects what a spec could settle, and is None where there is no spec."""
    for name in names:
        numbers = values[name].data
        if isinstance(numbers, Labels) or name not in values.rules.places:
            continue
        meant = replacements(values.rules.replace.get(name, {}))
        codes = [code for code in no_data_codes(numbers[rows]) if code not in meant]
        if not codes:
            continue
        cells = np.flatnonzero(rows & np.isin(numbers, codes)).tolist()
        faults = {row: Fault("code", text_of(numbers[row])) for row in cells}
        if choices is not None:
            choices.faults.setdefault(name, []).extend(dict.fromkeys(faults.values()))
        yield from fault_messages(values.sheet, values.rules.places[name], faults, None, choices is not None)


def plain_codes(values: Values, name: str) -> dict[int, Fault]:
    """By row, the codes such as -999.25 that need no other row to show them for what they are."""
    numbers = values[name].data
    if isinstance(numbers, Labels) or name not in values.rules.places:
        return {}
    meant = replacements(values.rules.replace.get(name, {}))
    return {
        row: Fault("code", text_of(numbers[row]))
        for row in np.flatnonzero(numbers <= _HIGHEST_PLAIN_CODE).tolist()
        if _NINES.fullmatch(text_of(-numbers[row])) and numbers[row] not in meant
    }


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
    if len(np.unique(others[:1_000])) < _LEAST_VARIETY and not (looks_like_one and value < 0):
        return False
    # Another code, such as -999 beside -9999, is no measure of the column's range.
    ordinary = others[np.abs(others) < 999] if looks_like_one and value < 0 else others
    ordinary = ordinary if len(ordinary) else others
    gap = max(ordinary.min() - value, value - ordinary.max()) / (np.ptp(ordinary) or 1)
    if value < 0 <= others.min() and (nines or value == -1):
        return bool(looks_like_one or others.min() > 0 or (others % 1).any() or gap > _FAR)
    if looks_like_one:
        return bool(gap > _FAR and (is_repeated or value < 0))
    return bool(value < 0 and gap > _VERY_FAR)
