"""Finding the header among title rows, and the units or second line of names under it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from geoml.data.parsing.cells import NO_VALUE, text_of
from geoml.data.parsing.names import Header, matches
from geoml.data.parsing.numbers import parse_number
from geoml.data.parsing.units import is_unit, means_no_unit
from geoml.data.readers.sheet import Reading
from geoml.data.write import unescape

HEAD_ROWS = 100  # how far down a header is looked for

Row = Sequence[object]
_BRACKETS = re.compile(r"[(\[](.*)[)\]]")


@dataclass(frozen=True)
class Layout:
    headers: list[Header]
    row: int  # the header's position
    start: int  # the position of the first row of data
    found: int  # how many of the wanted names the header holds


def find_layout(head: Sequence[Row], reading: Reading) -> Layout:
    """From a table's first rows. A table without the wanted names gets its likeliest header."""
    if reading.header_row:
        row = reading.header_row - 1
    elif (named := _row_with_names(head, reading)) is not None:
        row = named
    else:
        row = max(range(len(head)), key=lambda index: len(_words(head[index])), default=0)
    names = _texts(head[row]) if row < len(head) else []
    below = [index for index in range(row + 1, min(row + 5, len(head))) if any(_texts(head[index]))]
    start, units = row + 1, None
    if row and not reading.header_row:
        names = _named_from_above(names, _texts(head[row - 1]))
    for index in below[:3]:
        texts = _texts(head[index])
        numbering = len(texts) > 2 and texts == [f"({number})" for number in range(1, len(texts) + 1)]
        if units is None and not numbering and _is_units_row(texts):
            units = [_unit(text) for text in texts]
        elif index == row + 1 and _is_second_line(names, texts):
            names = _joined(names, texts)
        elif not (numbering or (index == row + 1 and _is_symbols_line(texts, head[index + 1 : index + 2]))):
            break
        start = index + 1
    headers = [Header(name or "", unit) for name, unit in zip_longest(names, (units or [])[: len(names)])]
    return Layout(headers, row, start, len(_wanted_columns(headers, reading)))


def _texts(row: Row) -> list[str]:
    return [text_of(unescape(cell) if isinstance(cell, str) else cell) for cell in row]


def _words(row: Row) -> set[str]:
    return {text for text in _texts(row) if text and not parse_number(text)}


def _wanted_columns(headers: Sequence[Header], reading: Reading) -> list[int]:
    return [found[0] for name in reading.wanted if (found := matches(name, headers, any_unit=True))]


def _row_with_names(head: Sequence[Row], reading: Reading) -> int | None:
    """A letterhead may name the target too, but the header is the last to do so before its numbers."""
    best: int | None = None
    columns: list[int] = []
    for index, row in enumerate(head):
        texts = _texts(row)
        numbers_begin = any(parse_number(text) for column, text in enumerate(texts) if column in columns)
        if best is not None and numbers_begin and not _is_title(head, best):
            break
        found = _wanted_columns([Header(text) for text in texts], reading)
        if found and (
            best is None
            or len(found) > len(columns)
            or (len(found) == len(columns) and texts != _texts(head[best]) and _outranks(row, head[best]))
        ):
            best, columns = index, found
    return best


def _outranks(row: Row, earlier: Row) -> bool:
    return len(_words(row)) >= len(_words(earlier)) or len(_words(row)) == sum(map(bool, _texts(row))) > 1


def _is_title(head: Sequence[Row], index: int) -> bool:
    """Whether the row is far narrower than the table, as in a block of results above it."""
    widths = sorted(sum(cell not in ("", None) for cell in row) for row in head[index : index + 30])
    return 2 * sum(map(bool, _texts(head[index]))) <= widths[len(widths) // 2]


def _named_from_above(names: list[str], above: list[str]) -> list[str]:
    """In a header of two lines, a name that spans both stands in the upper one."""
    if sum(map(bool, above)) < 2 or any(map(parse_number, above)):
        return names
    return [name or upper for name, upper in zip_longest(names, above[: len(names)], fillvalue="")]


def _is_units_row(texts: list[str]) -> bool:
    said = [text for text in texts if not means_no_unit(text) and text != "1"]
    # A 1 is the unit of a ratio only in the company of plain units.
    if not said or any(map(parse_number, said)) or ("1" in texts and sum(map(is_unit, said)) < 2):
        return False
    units = [text for text in said if is_unit(text) or _BRACKETS.fullmatch(text)]
    # One letter proves nothing: M and S are soils too.
    return 3 * len(units) >= len(said) and any(len(unit) > 1 or not unit.isupper() for unit in units)


def _unit(text: str) -> str | None:
    unit = bracketed[1].strip() if (bracketed := _BRACKETS.fullmatch(text)) else text
    if not unit or unit.casefold().rstrip("s:") == "unit":
        return None
    return "" if means_no_unit(unit) or unit == "1" else unit


def _is_second_line(names: list[str], texts: list[str]) -> bool:
    """As LL and PL are, under a name that spans them both."""
    said = [text for text in texts if text]
    spanned = any(text and not name for name, text in zip(names[1:], texts[1:], strict=False))
    return spanned and len(said) > 1 and not any(parse_number(t) or t.casefold() in NO_VALUE for t in said)


def _is_symbols_line(texts: list[str], following: Sequence[Row]) -> bool:
    """Between the names and their units."""
    return not any(map(parse_number, texts)) and any(_is_units_row(_texts(row)) for row in following)


def _joined(names: list[str], texts: list[str]) -> list[str]:
    """The lower names, with the upper ones in front where they are needed to tell columns apart."""
    joined, upper = [], ""
    for name, text in zip_longest(names, texts, fillvalue=""):
        upper = name or upper
        if name and text and (is_unit(text) or _BRACKETS.fullmatch(text)):
            joined.append(f"{name} ({unit})" if (unit := _unit(text)) else name)
        else:
            joined.append(f"{upper} {text}".strip() if text and texts.count(text) > 1 else text or name)
    return joined
