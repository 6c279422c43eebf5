"""Numbers as they are typed: decimal commas, thousands separators, percent signs and units."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from geoml.arrays import Floats
from geoml.data.parsing.cells import NO_VALUE, Cells, Quantity, distinct, is_error, text_of
from geoml.data.parsing.units import is_unit, same_unit

_STANDS_OUT = 100  # a number this many times the others may have a mistyped separator
_LEAST_LARGE = 100  # among whole numbers from here up, 1.234 may be a thousand and more
_LEAST_LARGE_COUNT = 3
_WIDEST_RATIO = 20  # between numbers that belong together
_OTHER_MARK = {".": ",", ",": "."}
_TYPED = re.compile(r"([+\-−–]?)([\d.,](?:[\d.,]|[ '’](?=\d))*)([eE][+\-−]?\d{1,3})?( ?)(\D.{0,20})?")
_PLAIN = re.compile(r"-?\d{1,20}(?:(\.)(?:\d\d?|\d{4,}))?", re.ASCII)
_TWO_WAYS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_DIGITS = {
    mark: re.compile(
        rf"(?:\d+|[1-9]\d{{0,2}}([{other} '’])\d{{3}}(?:\1\d{{3}})*"
        rf"|[1-9]\d?(?:[{other}]\d\d)+[{other}]\d{{3}})"
        rf"(?:[{mark}]\d*)?|[{mark}]\d+"
    )
    for mark, other in _OTHER_MARK.items()
}
_REGULAR = {
    mark: re.compile(
        rf"(?:-?(?:[1-9]\d?\d?(?:[{other} \u00a0]\d{{3}})++|\d{{1,20}}+)(?:[{mark}]\d++)?+\n)++", re.ASCII
    )
    for mark, other in _OTHER_MARK.items()
}
# 2x10-6 and 2×10³ are powers of ten, but 5x100 is a size.
_TIMES_TEN = re.compile(r"(?<=\d) ?[x×*·] ?10(\^[-−+]?\d+|[-−]\d+|⁻?[⁰¹²³⁴-⁹]+)$")
_SUPERSCRIPT_FIRST = re.compile(r"[\d.,][⁰¹²³⁴-⁹½¼¾]")


class Typed(NamedTuple):
    """A number as typed. `1,234` has two values: the first if its `mark` is the decimal one."""

    value: float
    mark: str | None = None
    if_thousands: float | None = None
    unit: str | None = None


@dataclass(frozen=True)
class Notation:
    """What a table as a whole says about its decimal mark."""

    mark: str | None
    stated: bool = False  # by the user
    assumed: bool = False  # too weakly shown to take the other mark for thousands


class Fault(NamedTuple):
    kind: str  # "text", "error", "two ways", "unit", "share" or "code"
    text: str


@dataclass(frozen=True)
class Numbers:
    values: Floats  # NaN where blank or faulty
    faults: dict[int, Fault]  # by row
    unit: str | None = None  # as typed in the cells


def parse_number(cell: object) -> Typed | None:
    if isinstance(cell, Quantity):
        return Typed(cell.value, unit=cell.unit)
    if isinstance(cell, int | float) and not isinstance(cell, bool):
        return Typed(float(cell)) if abs(cell) < 1e308 else None
    text = text_of(cell).removeprefix("'")  # a spreadsheet's mark for a number kept as text
    if plain := _PLAIN.fullmatch(text):
        return Typed(float(text), plain[1])
    text = _TIMES_TEN.sub(lambda power: "e" + unicodedata.normalize("NFKC", power[1]).lstrip("^"), text)
    if not text.isascii():
        # Full-width digits are digits, but 10² is not 102.
        text = "" if _SUPERSCRIPT_FIRST.search(text) else unicodedata.normalize("NFKC", text)
    if not (typed := _TYPED.fullmatch(text)):
        return None
    sign, digits, exponent, space, unit = typed.groups("")
    # 2D and 3t are labels.
    if unit and not (is_unit(unit) and (space or len(unit) > 1 or unit in "%‰°dhm")):
        return None
    return _readings(sign, digits, exponent, unit or None)


def _readings(sign: str, digits: str, exponent: str, unit: str | None) -> Typed | None:
    """The number under each decimal mark that its digits allow."""
    readings = {}
    for mark, pattern in _DIGITS.items():
        if pattern.fullmatch(digits):
            plain = re.sub(rf"[^\d{mark}]", "", digits).replace(",", ".")
            size = float(plain + exponent.replace("−", "-"))
            readings[mark] = size if sign in ("", "+") else -size
    if not readings or not all(map(math.isfinite, readings.values())):
        return None
    if _TWO_WAYS.fullmatch(digits):
        mark = digits[-4]
        if_thousands = None if exponent else readings[_OTHER_MARK[mark]]
        return Typed(readings[mark], mark, if_thousands, unit)
    mark, value = next(iter(readings.items()))
    shows_mark = len(readings) == 1
    return Typed(value, mark if shows_mark else None, unit=unit)


def marks_shown(typed: Iterable[Typed | None]) -> set[str]:
    """The decimal marks of the numbers that can be read only one way."""
    return {number.mark for number in typed if number and number.mark and number.if_thousands is None}


def notation_of(columns: Iterable[Sequence[object]], usual: str | None) -> Notation:
    """From some cells of each column. `usual` is the mark to assume where nothing speaks against it."""
    shown: set[str] = set()
    for cells in columns:
        # One example is enough, so the search stops at the first.
        texts = [cell for cell in cells if isinstance(cell, str) and ("." in cell or "," in cell)]
        first = next(filter(None, (marks_shown([parse_number(text)]) for text in texts)), None)
        if first and mostly_numbers(cells[:12]):
            shown |= first
        if usual in shown:
            return Notation(usual)
    if usual:
        return Notation(None) if shown else Notation(usual, assumed=True)
    return Notation(shown.pop() if len(shown) == 1 else None)


def mostly_numbers(cells: Sequence[object]) -> bool:
    said = [cell for cell in cells if text_of(cell).casefold() not in NO_VALUE]
    return 2 * sum(parse_number(cell) is not None for cell in said) >= max(len(said), 1)


def read_numbers(cells: Cells, notation: Notation, unit: str | None) -> Numbers:
    """A column's values, and the cells that cannot be read with certainty. `unit` is the header's."""
    if cells.dtype != object:
        values = cells.astype(float)
        endless = np.flatnonzero(np.isinf(values))
        faults = {int(row): Fault("text", text_of(values[row])) for row in endless}
        values[endless] = np.nan
        return Numbers(values, faults)
    if not notation.assumed and (regular := _regular(cells, notation.mark)) is not None:
        return Numbers(regular, {})
    codes, uniques = distinct(cells)
    typed = [parse_number(cell) for cell in uniques]
    values = np.array([number.value if number else np.nan for number in typed])
    units = [number.unit for number in typed if number and number.unit]
    kinds = _unreadable(uniques, typed) | _settle_marks(typed, values, notation)
    if units:
        kinds |= _unit_faults(typed, values, unit or max(dict.fromkeys(units), key=units.count))
    values[list(kinds)] = np.nan
    faulty = np.flatnonzero(np.isin(codes, list(kinds)))
    faults = {int(row): Fault(kinds[int(codes[row])], text_of(cells[row])) for row in faulty}
    return Numbers(values[codes], faults, units[0] if units else None)


def _regular(cells: Cells, mark: str | None) -> Floats | None:
    """All at once, if every cell is digits in the table's notation and none stands out from the rest."""
    try:
        joined = "\n".join(cells.tolist()) + "\n"
    except TypeError:
        return None
    if not mark or not _REGULAR[mark].fullmatch(joined):
        return None
    digits = joined.replace(_OTHER_MARK[mark], "").replace(" ", "").replace("\u00a0", "").replace(",", ".")
    values = np.fromstring(digits, sep="\n")
    sizes = np.abs(values[values != 0])
    if len(values) != len(cells) or not len(sizes) or sizes.max() > _STANDS_OUT * sizes.min():
        return None
    return values


def stray_thousands(values: Floats) -> list[float]:
    """Such as 1.234 among 535 and 870, where the decimal mark may have been typed for thousands."""
    large = values[values >= _LEAST_LARGE]
    small = values[(values > 0) & (values < _LEAST_LARGE)]
    if not len(small) or len(large) < _LEAST_LARGE_COUNT or (large > np.floor(large)).any():
        return []
    fit = (small == small.round(3)) & (small >= 1) & (small * 1000 <= _WIDEST_RATIO * large.max())
    apart = _WIDEST_RATIO * small.max() < large.min()
    three_decimals = (small != small.round(2)).any()
    if fit.all() and apart and three_decimals:
        return sorted(set(small.tolist()))
    return []


def _unreadable(cells: Sequence[object], typed: Sequence[Typed | None]) -> dict[int, str]:
    texts = {index: text_of(cells[index]) for index, number in enumerate(typed) if not number}
    return {
        index: "error" if is_error(text) else "text"
        for index, text in texts.items()
        if text.casefold() not in NO_VALUE
    }


def _settle_marks(typed: Sequence[Typed | None], values: Floats, notation: Notation) -> dict[int, str]:
    """Read `1,234` as its column writes its other numbers, or else as the table does. Sets `values`."""
    doubtful = {index: number for index, number in enumerate(typed) if number and number.if_thousands}
    if not doubtful:
        return {}
    shown = set() if notation.stated else marks_shown(typed)
    mark = notation.mark
    if shown:
        mark = min(shown) if len(shown) == 1 else None
    sizes = np.abs(np.delete(values, list(doubtful)))
    sizes = sizes[sizes > 0]
    comparable = len(sizes) > 0 and not notation.stated
    kinds = {}
    for index, number in doubtful.items():
        if number.mark != mark:
            values[index] = number.if_thousands
        # 1,834 among 1.79 and 1.92 is a slip of the finger, not a thousand times the rest.
        stands_out = comparable and abs(values[index]) > _STANDS_OUT * sizes.max()
        slip = stands_out and abs(number.value) >= sizes.min() / 2
        if number.mark != mark and (mark is None or slip or (notation.assumed and not shown)):
            kinds[index] = "two ways"
    return kinds


def _unit_faults(typed: Sequence[Typed | None], values: Floats, unit: str) -> dict[int, str]:
    numbers = {index: number for index, number in enumerate(typed) if number}
    others = {n.unit for n in numbers.values() if n.unit}
    others = {other for other in others if not same_unit(other, unit)}
    kinds = {index: "unit" for index, number in numbers.items() if number.unit in others}
    # Beside 12% and 15%, a bare 0.14 may be 14% or 0.14%.
    percentages = [abs(values[index]) for index, number in numbers.items() if number.unit == "%"]
    bare = [index for index, number in numbers.items() if not number.unit and values[index]]
    if percentages and bare and np.abs(values[bare]).max() <= 1 < max(percentages):
        kinds |= dict.fromkeys(bare, "share")
    return kinds
