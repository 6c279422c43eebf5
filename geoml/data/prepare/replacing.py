"""`dataset.replace`: the user's meanings for cells."""

import math
from collections.abc import Mapping

import numpy as np

from geoml.arrays import Floats
from geoml.data.parsing.cells import Cells, distinct, label_key, text_of


def number_or_text(text: str) -> float | str:
    """A spec's numbers always have decimal points, whatever the table's have."""
    try:
        number = float(text or "nan")
    except ValueError:
        return text
    return number if "_" not in text and not math.isinf(number) else text


def _is_number(text: str) -> bool:
    return isinstance(number_or_text(text), float)


def replace_cells(cells: Cells, meanings: Mapping[str, str], as_text: bool = False) -> Cells:
    """Keys match cells as categories match: whatever the letter case and spaces."""
    if not meanings:
        return cells
    if cells.dtype != object and not as_text:
        cells = replace_numbers(cells.astype(float), meanings)
        if not any(_is_number(old) and not _is_number(new) for old, new in meanings.items()):
            return cells
    known: dict[str, float | str] = {}
    for old, new in meanings.items():
        keeps_text = as_text and new
        known[label_key(text_of(old))] = new if keeps_text else number_or_text(new)
    codes, uniques = distinct(cells)
    return np.array([known.get(label_key(text_of(cell)), cell) for cell in uniques], object)[codes]


def replace_numbers(values: Floats, meanings: Mapping[str, str]) -> Floats:
    """A key such as -999 also matches by value, however the table writes it."""
    for old, new in meanings.items():
        if isinstance(before := number_or_text(old), float) and isinstance(
            after := number_or_text(new), float
        ):
            values = np.where(values == before, after, values)
    return values


def replacements(meanings: Mapping[str, str]) -> list[float | str]:
    """The values that the user has put in, and so vouches for."""
    return [number_or_text(new) for new in meanings.values()]


def chained(meanings: Mapping[str, str]) -> list[str]:
    """Results that would be replaced in their turn when the run's copy of the data is read."""

    def key(text: str) -> str:
        return label_key(text_of(number_or_text(text)))

    keys = {key(old): key(new) for old, new in meanings.items()}
    return [new for new in meanings.values() if keys.get(key(new), key(new)) != key(new)]
