"""A table of the report, which the page, the workbook, LaTeX and a figure each write in their own way."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from geoml.arrays import Floats
from geoml.report.palette import tint
from geoml.wording import as_measured, decimals, fixed, percent, rounded

# `aligned` gives a whole column the same places; `rounded` gives each cell four digits.
CellFormat = Literal["text", "aligned", "rounded", "fixed", "measured", "percent"]
_FIXED_PLACES = 3
_SHADE = "#7DB9E0"  # of the highest rate
_FADING = 0.94  # how much of it the lowest rate loses


@dataclass(frozen=True)
class Heading:
    key: str  # a column of the frame
    label: str
    format: CellFormat = "aligned"
    group: str = ""  # a heading above several
    rates: str | None = None  # the column by which its cells are shaded


class Cell(NamedTuple):
    value: Any  # text, a number, or None
    format: CellFormat
    places: int | None  # None for a power of ten
    shade: str | None
    rate: int | None
    bold: bool

    @property
    def text(self) -> str:
        if self.format == "text":
            return self.value or ""
        if self.value is None:
            return "–"
        if self.format == "measured":
            return as_measured(self.value)
        if self.format == "percent":
            return percent(self.value)
        return rounded(self.value) if self.places is None else fixed(self.value, self.places)

    @property
    def rate_suffix(self) -> str:
        """What follows the text where the rate has no place of its own."""
        return "" if self.rate is None else f" ({self.rate})"


@dataclass(frozen=True)
class ReportTable:
    sheet: str  # of the workbook, or "" for none; tables that share one stand below each other
    title: str
    frame: pd.DataFrame  # rows that are true in its column `selected` are set in bold
    headings: Sequence[Heading]
    note: str = ""
    keys: int = 1  # the columns that name a row
    shown: int = 50  # the rows that the page shows; 0 keeps the table for the workbook
    csv: str | None = None  # its file's name, for a table that the study has not written
    paper: bool = False  # whether report.tex has it

    def rows(self, most: int) -> list[list[Cell]]:
        frame = self.frame.head(most)
        bold = list(frame["selected"]) if "selected" in frame else [False] * len(frame)
        columns = [self._cells(heading, bold) for heading in self.headings]
        return [list(row) for row in zip(*columns, strict=True)]

    def _cells(self, heading: Heading, bold: list[bool]) -> Iterator[Cell]:
        """The first cells of a column: one for each of `bold`."""
        column = self.frame[heading.key]
        rates = self.frame[heading.rates].to_numpy(float, na_value=np.nan) if heading.rates else None
        common_places = _common_places(column) if heading.format == "aligned" else _FIXED_PLACES
        for row, value in enumerate(_plain(column.iloc[: len(bold)], heading.format)):
            places = common_places
            if heading.format == "rounded" and value is not None:
                places = decimals(value)
            shade = rate = None
            if rates is not None and not np.isnan(rates[row]):
                shade = _shade(rates[row], rates)
                if heading.rates != heading.key:
                    rate = int(rates[row])
            yield Cell(value, heading.format, places, shade, rate, bold[row])

    def groups(self) -> list[tuple[str, int]]:
        """The upper headings and their spans; none if no column has one."""
        spans = [(name, len(list(run))) for name, run in groupby(each.group for each in self.headings)]
        has_groups = any(heading.group for heading in self.headings)
        return spans if has_groups else []

    def pieces(self, most: int) -> list["ReportTable"]:
        """Side by side, in even pieces of at most `most` columns besides the keys, which each repeats."""
        keys = self.headings[: self.keys]
        rest = self.headings[self.keys :]
        pieces = math.ceil(len(rest) / most)
        size = math.ceil(len(rest) / pieces)
        starts = range(0, len(rest), size)
        return [replace(self, headings=[*keys, *rest[start : start + size]]) for start in starts]


def text(key: str, label: str) -> Heading:
    return Heading(key, label, "text")


def count(key: str, label: str) -> Heading:
    return Heading(key, label, "measured")


def filled(frame: pd.DataFrame, headings: Sequence[Heading]) -> list[Heading]:
    """The headings of the columns that this run has something in."""

    def has_value(key: str) -> bool:
        return key in frame and bool((frame[key].notna() & (frame[key] != "")).any())

    return [heading for heading in headings if has_value(heading.key)]


def _shade(rate: float, rates: Floats) -> str:
    return tint(_SHADE, 1 - _FADING * (rates.max() - rate) / (np.ptp(rates) or 1))


def _common_places(column: "pd.Series[Any]") -> int | None:
    sizes = np.abs(column.to_numpy(float, na_value=np.nan))
    sizes = sizes[np.isfinite(sizes)]
    if not len(sizes):
        return 0
    # Four digits of the smaller values, unless that makes more than five of the larger.
    larger = decimals(float(np.quantile(sizes, 0.75, method="higher")), 5)
    smaller = decimals(float(np.quantile(sizes, 0.25, method="lower") or sizes.max()))
    if larger is None or smaller is None:
        return larger
    return min(smaller, larger)


def _plain(column: "pd.Series[Any]", cell_format: CellFormat) -> list[Any]:
    """Each cell as text or a finite number, or else None."""
    cells = zip(column.tolist(), column.notna().tolist(), strict=True)
    if cell_format == "text":
        return [str(value) if known else None for value, known in cells]
    return [value if known and math.isfinite(value) else None for value, known in cells]
