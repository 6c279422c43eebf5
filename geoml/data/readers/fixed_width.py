"""Columns that are aligned by spaces. Only a cell's position shows which of a row's cells are blank."""

import re

import numpy as np

from geoml.data.parsing.numbers import mostly_numbers


def as_tabbed(text: str, header_row: int, start: int) -> str | None:
    """The same lines with a tab between columns, or None if they do not line up.

    `header_row` and `start` are the positions of the header and of the first row of data.
    """
    lines = text.split("\n")
    data = [line for line in lines[start:] if len(words := line.split()) > 1 and _has_numbers(words)]
    if not data:
        return None
    header = lines[header_row]
    starts = _column_starts(header, data)
    if len(starts) < 2 or not all(_cut(header, starts)):
        return None
    # In a row that is out of line, two numbers fall into one column.
    if any(_has_two_numbers(cell) for line in data for cell in _cut(line, starts)):
        return None
    tabbed = ["\t".join(_cut(line, starts)) if _fits(line, starts) else line for line in lines[header_row:]]
    return "\n".join([*lines[:header_row], *tabbed])


def _has_numbers(words: list[str]) -> bool:
    return mostly_numbers(words[-4:])


def _has_two_numbers(cell: str) -> bool:
    return " " in cell and all(mostly_numbers([word]) for word in cell.split())


def _column_starts(header: str, data: list[str]) -> list[int]:
    """A column is a stretch of positions that some line uses. A name may hold single spaces."""
    used = np.zeros(max(map(len, [header, *data])) + 1, bool)
    for line in data:
        used[: len(line)] |= np.frombuffer(line.encode("utf-32-le"), np.uint32) != ord(" ")
    holds_data = used.copy()
    for word in re.finditer(r"\S+", header):
        used[word.start() : word.end()] = True
    edges = np.flatnonzero(np.diff(used, prepend=False)).reshape(-1, 2).tolist()
    starts: list[int] = []
    previous_end, previous_has_data = -2, False
    for first, end in edges:
        has_data = bool(holds_data[first:end].any())
        continues_name = first == previous_end + 1 and not (has_data and previous_has_data)
        if not continues_name:
            starts.append(first)
        previous_has_data = has_data or (continues_name and previous_has_data)
        previous_end = end
    return [0, *starts[1:]]


def _cut(line: str, starts: list[int]) -> list[str]:
    """A cell that begins just before its column, as a long unit may, is kept whole."""
    cuts = [
        line.rfind(" ", 0, start + 1) + 1 if line[start : start + 1].strip() else start for start in starts
    ]
    return [line[first:end].strip() for first, end in zip([0, *cuts[1:]], [*cuts[1:], None], strict=True)]


def _fits(line: str, starts: list[int]) -> bool:
    """A note runs across the columns, and stays one cell."""
    return "  " in line or _has_numbers(line.split()) or len(line.split()) == len(starts)
