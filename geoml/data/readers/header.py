"""Finding the header among title rows, with its further lines of names, its units and its bands."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, zip_longest

from geoml.data.parsing.cells import NO_VALUE, text_of
from geoml.data.parsing.names import Header, matches
from geoml.data.parsing.numbers import parse_number
from geoml.data.parsing.units import is_unit, means_no_unit
from geoml.data.readers.sheet import Reading
from geoml.data.readers.styles import MergedCells
from geoml.data.write import unescape

_HEAD_ROWS = 100  # how far down a header is looked for
_MOST_LINES = 3  # of names

Row = Sequence[object]
_BRACKETS = re.compile(r"[(\[](.*)[)\]]")


@dataclass(frozen=True)
class Layout:
    headers: list[Header]
    start: int  # the position of the first row of data
    found: int  # how many of the wanted names the header holds
    row: int = 0  # the position of the header's first line


def head_length(reading: Reading) -> int:
    """How many rows `find_layout` needs."""
    return max(_HEAD_ROWS, (reading.header_row or 0) + 20)


def find_layout(head: Sequence[Row], reading: Reading, merged: Sequence[MergedCells] = ()) -> Layout:
    """From a table's first rows. A table without the wanted names gets its likeliest header."""
    row = _header_row(head, reading)
    if row >= len(head):
        return Layout([], row + 1, 0)
    first = row if reading.header_row else _first_line(head, row, merged)
    lines, units, start = _lines_below(head, first, row, merged)
    headers = _headers(head, lines, units, merged)
    return Layout(headers, start, len(_wanted_columns(headers, reading)), first)


def _texts(row: Row) -> list[str]:
    return [text_of(unescape(cell) if isinstance(cell, str) else cell) for cell in row]


def _filled(row: Row) -> set[int]:
    return {column for column, text in enumerate(_texts(row)) if text}


def _words(row: Row) -> set[str]:
    return {text for text in _texts(row) if text and not parse_number(text)}


def _wanted_columns(headers: Sequence[Header], reading: Reading) -> list[int]:
    return [found[0] for name in reading.wanted if (found := matches(name, headers, any_unit=True))]


def _header_row(head: Sequence[Row], reading: Reading) -> int:
    if reading.header_row:
        return reading.header_row - 1
    named = _row_with_names(head, reading)
    if named is not None:
        return named
    return max(range(len(head)), key=lambda index: len(_words(head[index])), default=0)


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
        ties = best is not None and len(found) == len(columns) and _outranks(row, head[best])
        if len(found) > len(columns) or ties:
            best, columns = index, found
    return best


def _outranks(row: Row, earlier: Row) -> bool:
    if _texts(row) == _texts(earlier):
        return False
    only_words = len(_words(row)) == len(_filled(row)) > 1
    return only_words or len(_words(row)) >= len(_words(earlier))


def _is_title(head: Sequence[Row], index: int) -> bool:
    """Whether the row is far narrower than the table, as in a block of results above it."""
    widths = sorted(sum(cell not in ("", None) for cell in row) for row in head[index : index + 30])
    return 2 * len(_filled(head[index])) <= widths[len(widths) // 2]


def _first_line(head: Sequence[Row], row: int, merged: Sequence[MergedCells]) -> int:
    """In a header of several lines, a name that spans them all stands in the top one."""
    unnamed = set().union(*map(_filled, head[row + 1 : row + 6])) - _filled(head[row])
    first = row
    for above in range(row - 1, max(row - _MOST_LINES, -1), -1):
        cells = _filled(head[above])
        if any(map(parse_number, _texts(head[above]))):
            break
        merged_down = any(
            top == above and row <= bottom < top + _MOST_LINES for (top, _), (bottom, _) in merged
        )
        least_named = 1 if _filled(head[above + 1]) else 2  # across a blank row it may be a title
        if cells and (merged_down or (len(cells) > 1 and len(cells & unnamed) >= least_named)):
            first = above
            unnamed -= cells
    return first


def _lines_below(
    head: Sequence[Row], first: int, row: int, merged: Sequence[MergedCells]
) -> tuple[list[int], list[str | None], int]:
    """The rows that hold names, the units if a row holds those, and the first row of data."""
    lines = list(range(first, row + 1))
    merged_to = max((bottom for (top, _), (bottom, _) in merged if top in lines), default=row)
    units: list[str | None] = []
    start = row + 1
    below = [index for index in range(row + 1, min(row + 6, len(head))) if _filled(head[index])]
    for index in below:
        texts = _texts(head[index])
        may_name = index < first + _MOST_LINES and not units
        if _numbers_the_columns(texts):
            pass
        elif not units and _is_units_row(texts) and not _has_units_below(texts, head[index + 1 : index + 2]):
            units = [_unit(text) for text in texts]
        elif may_name and (index <= merged_to or _is_lower_line(_texts(head[lines[-1]]), texts)):
            lines += range(lines[-1] + 1, index + 1)
        elif not (index == start and _is_symbols_line(texts, head[index + 1 : index + 2])):
            break
        start = index + 1
    return lines, units, start


def _numbers_the_columns(texts: list[str]) -> bool:
    return len(texts) > 2 and texts == [f"({number})" for number in range(1, len(texts) + 1)]


def _is_units_row(texts: list[str]) -> bool:
    said = [text for text in texts if not means_no_unit(text) and text != "1"]
    # A 1 is the unit of a ratio only in the company of plain units.
    if not said or any(map(parse_number, said)) or ("1" in texts and sum(map(is_unit, said)) < 2):
        return False
    units = [text for text in said if _looks_like_unit(text)]
    # One letter proves nothing: M and S are soils too.
    return 3 * len(units) >= len(said) and any(len(unit) > 1 or not unit.isupper() for unit in units)


def _has_units_below(texts: list[str], following: Sequence[Row]) -> bool:
    """Symbols such as w and N spell units too, but fewer than the true units under them do."""
    return any(
        _is_units_row(below) and sum(map(_looks_like_unit, below)) > sum(map(_looks_like_unit, texts))
        for below in map(_texts, following)
    )


def _looks_like_unit(text: str) -> bool:
    return is_unit(text) or bool(_BRACKETS.fullmatch(text))


def _unit(text: str) -> str | None:
    """None where nothing is said, and "" for a quantity that is said to have no unit."""
    bracketed = _BRACKETS.fullmatch(text)
    unit = bracketed[1].strip() if bracketed else text
    if not unit or unit.casefold().rstrip("s:") == "unit":
        return None
    return "" if means_no_unit(unit) or unit == "1" else unit


def _is_lower_line(upper: list[str], texts: list[str]) -> bool:
    """As LL and PL are, under a name that spans them both."""
    said = [text for text in texts if text]
    spanned = any(text and not name for name, text in zip(upper[1:], texts[1:], strict=False))
    is_data = any(parse_number(text) or text.casefold() in NO_VALUE for text in said)
    return spanned and len(said) > 1 and not is_data


def _is_symbols_line(texts: list[str], following: Sequence[Row]) -> bool:
    """Between the names and their units."""
    return not any(map(parse_number, texts)) and any(_is_units_row(_texts(row)) for row in following)


def _headers(
    head: Sequence[Row], lines: list[int], units: list[str | None], merged: Sequence[MergedCells]
) -> list[Header]:
    """A column's lowest name, with those above it in front where it would not do alone."""
    texts = [_texts(head[line]) for line in lines]
    width = max(map(len, texts))
    texts = [line + [""] * (width - len(line)) for line in texts]
    stacks = _stacks(texts)
    counts = Counter(stack[-1] for stack in stacks if stack)
    bands = _bands(head, lines[0], merged, width) if len(lines) == 1 else []
    headers = []
    for stack, unit, band in zip_longest(stacks, units[:width], bands):
        own = stack[-1] if stack else ""
        will_do = len(lines) < _MOST_LINES and counts[own] < 2 and not own.isdigit()
        name = own if will_do else " ".join(stack)
        headers.append(Header(name, unit, band=stack[-2] if stack[1:] else band, short_name=own))
    return headers


def _stacks(lines: list[list[str]]) -> list[list[str]]:
    """Each column's names from the top down. A name spans the blanks to its right with names below."""
    stacks: list[list[str]] = []
    spanning = [""] * len(lines)
    for column in zip(*lines, strict=True):
        said = [level for level, text in enumerate(column) if text]
        if not said:
            stacks.append([])
            continue
        spanning[said[0] :] = column[said[0] :]
        stack = [text for text, _ in groupby(filter(None, spanning))]
        if len(said) > 1 and len(stack) > 1 and _looks_like_unit(stack[-1]):
            unit = _unit(stack.pop())
            stack[-1] += f" ({unit})" if unit else ""
        stacks.append(stack)
    return stacks


def _bands(head: Sequence[Row], row: int, merged: Sequence[MergedCells], width: int) -> list[str | None]:
    """Words such as Input and Output over the names, each for a run of columns. A title has no such runs."""
    texts = _texts(head[row - 1])[:width] if row else []
    if any(re.search(r"[:\d]", text) for text in texts):
        return []
    ends = {left: right for (top, left), (_, right) in merged if top == row - 1}
    bands: list[str | None] = []
    band, end = None, 0
    for column, text in zip_longest(range(width), texts):
        if text:
            band = text
            end = ends.get(column, column if ends else width)
        bands.append(band if column <= end else None)
    runs = [band for band, count in Counter(bands).items() if band and count > 1]
    is_marked = bool(ends) or len(set(filter(None, texts))) < len(list(filter(None, texts)))
    return bands if len(runs) > 1 or (runs and is_marked and len(set(bands)) > 1) else []
