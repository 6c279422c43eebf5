"""What a cell can hold, before anything is known of its column."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from geoml.arrays import Ints, Mask
from geoml.data.parsing.names import clean, fold

# One column: an array of numbers, or of objects (text, numbers, quantities). NaN is blank.
Cells = NDArray[Any]

UNCALCULATED = "#UNCALCULATED!"
STRUCK = "(struck through)"
# These mean "not measured" among numbers. In a column of text they are text.
NO_VALUE = frozenset({"", "-", "--", "---", "–", "—", "−", "na", "n/a", "n.a.", "nan", "null"})

_GOLDEN_RATIO = 0.618034
_LARGEST_WHOLE = 1e15  # every whole number below it is a float exactly

_ERROR = re.compile(r"#(?:N/A|[A-Z_/0]{3,12}[!?])|Err:\d{3}")
_WHOLE = re.compile(r"(-?\d+)[.,]0{1,2}")


@dataclass(frozen=True)
class Quantity:
    """A workbook's number whose format gives it a unit: 12 for 12%, or 7 for 7 d."""

    value: float
    unit: str
    is_duration: bool = False  # formatted as a span of time, and given here in hours

    def __str__(self) -> str:
        space = "" if self.unit == "%" else " "
        return f"{text_of(self.value)}{space}{self.unit}"


@dataclass(frozen=True)
class Struck:
    """A workbook's cell that is struck through."""

    cell: object

    def __str__(self) -> str:
        return f"{text_of(self.cell)} {STRUCK}"


def is_error(text: str) -> bool:
    """Such a cell is no value in a column of any kind."""
    return bool(_ERROR.fullmatch(text)) or text.endswith(STRUCK)


def text_of(cell: object) -> str:
    """A cell as a person would read it out."""
    if isinstance(cell, str):
        return clean(cell)
    if isinstance(cell, bool | np.bool_):
        return str(cell).lower()
    if isinstance(cell, float | np.floating):
        return "" if np.isnan(cell) else repr(float(cell) + 0.0).removesuffix(".0")
    return "" if cell is None else clean(str(cell))


def label_key(text: str) -> str:
    """Equal for spellings of one label: `Clay`, `CLAY ` and `clay.`, or `2` and `2.0`."""
    whole = _WHOLE.fullmatch(text)
    if whole:
        return whole[1]
    return fold(text).removesuffix(".") or text


def distinct(cells: Cells) -> tuple[Ints, list[Any]]:
    """Each cell's position among the distinct ones, so that each is read once. The last is the blank."""
    codes, uniques = pd.factorize(cells)
    return np.where(codes < 0, len(uniques), codes), [*uniques.tolist(), np.nan]


def filled(cells: Cells) -> Mask:
    """NaN alone differs from itself."""
    return np.asarray(cells == cells)


def sample(cells: Cells, size: int = 100) -> list[Any]:
    """Filled cells from all along a column: enough to tell what kind it is."""
    # Steps of the golden ratio, since even ones can fall in with a table's own rhythm of ages or replicates.
    places = np.unique((np.arange(size) * _GOLDEN_RATIO % 1 * len(cells)).astype(np.intp))
    spread = cells if len(cells) <= 2 * size else cells[places]
    some = spread[filled(spread)]
    if len(some) <= size // 4:  # a sparse column
        some = cells[filled(cells)][: 2 * size]
    return some.tolist()


def tidy(cells: Cells) -> Cells:
    """Numbers in a numeric array, and whole ones as integers, so that they are written as they were typed."""
    if cells.dtype == object and all(isinstance(cell, float) for cell in cells):
        cells = cells.astype(float)
    # The first few cells settle it for most columns.
    if cells.dtype.kind == "f" and _are_whole(cells[:20]) and _are_whole(cells):
        return cells.astype(np.int64)
    return cells


def _are_whole(numbers: Cells) -> bool:
    return bool(((numbers == np.rint(numbers)) & (np.abs(numbers) < _LARGEST_WHOLE)).all())


def as_frame(columns: dict[str, Cells]) -> pd.DataFrame:
    """Stating each type spares pandas a look at every cell of text."""
    return pd.DataFrame(
        {name: pd.Series(cells, dtype=cells.dtype, copy=False) for name, cells in columns.items()}, copy=False
    )
