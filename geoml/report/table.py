"""A table of the report, which the page, the workbook, LaTeX and a figure each write in their own way."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from geoml.report.palette import tint
from geoml.wording import as_measured, decimals, fixed, percent, rounded

# `aligned` gives a whole column the same places; `rounded` gives each cell four digits.
Style = Literal["text", "aligned", "rounded", "fixed", "measured", "percent"]
_SHADE = "#7DB9E0"


@dataclass(frozen=True)
class Heading:
    key: str  # a column of the frame
    label: str
    style: Style = "aligned"
    group: str = ""  # a heading above several
    rates: str | None = None  # the column by which its cells are shaded


class Cell(NamedTuple):
    value: Any  # text, a number, or None
    style: Style
    places: int | None  # None for a power of ten
    shade: str | None
    rate: int | None
    strong: bool

    @property
    def text(self) -> str:
        if self.style == "text":
            return self.value or ""
        if self.value is None:
            return "–"
        if self.style in ("measured", "percent"):
            return as_measured(self.value) if self.style == "measured" else percent(self.value)
        return rounded(self.value) if self.places is None else fixed(self.value, self.places)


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
        strong = list(frame["selected"]) if "selected" in frame else [False] * len(frame)
        columns = [self._cells(heading, strong) for heading in self.headings]
        return [list(row) for row in zip(*columns, strict=True)]

    def _cells(self, heading: Heading, strong: list[bool]) -> Iterator[Cell]:
        column, style = self.frame[heading.key], heading.style
        rates = self.frame[heading.rates].to_numpy(float, na_value=np.nan) if heading.rates else None
        places = _common_places(column) if style == "aligned" else 3
        for at, (value, bold) in enumerate(zip(column.head(len(strong)).tolist(), strong, strict=True)):
            value, shade, rate = _plain(value, style), None, None
            if rates is not None and not np.isnan(rates[at]):
                shade = tint(_SHADE, 1 - 0.94 * (rates.max() - rates[at]) / (np.ptp(rates) or 1))
                rate = None if heading.rates == heading.key else int(rates[at])
            own = decimals(value) if style == "rounded" and value is not None else places
            yield Cell(value, style, own, shade, rate, bold)

    def groups(self) -> list[tuple[str, int]]:
        """The upper headings and their spans; none if no column has one."""
        spans = [(name, len(list(run))) for name, run in groupby(each.group for each in self.headings)]
        return spans if any(name for name, _ in spans) else []

    def pieces(self, most: int) -> list["ReportTable"]:
        """Side by side, in even pieces of at most `most` columns besides the keys, which each repeats."""
        keys, rest = self.headings[: self.keys], self.headings[self.keys :]
        size = math.ceil(len(rest) / math.ceil(len(rest) / most))
        return [replace(self, headings=[*keys, *rest[at : at + size]]) for at in range(0, len(rest), size)]


def text(key: str, label: str) -> Heading:
    return Heading(key, label, "text")


def count(key: str, label: str) -> Heading:
    return Heading(key, label, "measured")


def filled(frame: pd.DataFrame, headings: Sequence[Heading]) -> list[Heading]:
    """The headings of the columns that this run has something in."""
    return [h for h in headings if h.key in frame and (frame[h.key].notna() & (frame[h.key] != "")).any()]


def _common_places(column: "pd.Series[Any]") -> int | None:
    sizes = column.astype(float).abs()
    sizes = sizes[np.isfinite(sizes)]
    if sizes.empty:
        return 0
    # Four digits of the smaller values, unless that makes more than five of the larger.
    larger = decimals(float(sizes.quantile(0.75, "higher")), 5)
    smaller = decimals(float(sizes.quantile(0.25, "lower") or sizes.max()))
    return larger if larger is None or smaller is None else min(smaller, larger)


def _plain(value: Any, style: Style) -> Any:
    if style == "text":
        return None if pd.isna(value) else str(value)
    return value if value is not pd.NA and value is not None and math.isfinite(value) else None
