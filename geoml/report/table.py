"""A table of the report, which the page, the workbook, LaTeX and a figure each write in their own way."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from geoml.report.palette import tint
from geoml.report.wording import as_measured, fixed, percent, rounded

Style = Literal["text", "rounded", "fixed", "measured", "percent"]
_SHADE = "#6FB1DC"


@dataclass(frozen=True)
class Heading:
    key: str  # a column of the frame
    label: str
    style: Style = "rounded"
    group: str = ""  # a heading above several
    rates: str | None = None  # the column by which its cells are shaded


class Cell(NamedTuple):
    value: Any  # text, a number, or None
    style: Style
    shade: str | None
    rate: int | None
    strong: bool

    @property
    def text(self) -> str:
        if self.value is None or self.style == "text":
            return "" if self.style == "text" and self.value is None else str(self.value or "–")
        formats = {"rounded": rounded, "fixed": fixed, "measured": as_measured, "percent": percent}
        return formats[self.style](self.value)  # type: ignore[operator]


@dataclass(frozen=True)
class Table:
    sheet: str  # of the workbook; tables that share one stand below each other
    title: str
    frame: pd.DataFrame  # rows that are true in its column `selected` are set in bold
    headings: Sequence[Heading]
    note: str = ""
    keys: int = 1  # the columns that name a row
    shown: int = 30  # the rows that the page shows; 0 keeps the table for the workbook
    csv: str | None = None  # its file's name, for a table that the study has not written
    paper: bool = False  # whether report.tex has it

    def rows(self, most: int) -> list[list[Cell]]:
        frame = self.frame.head(most)
        strong = list(frame["selected"]) if "selected" in frame else [False] * len(frame)
        columns = [self._cells(heading, frame, strong) for heading in self.headings]
        return [list(row) for row in zip(*columns, strict=True)]

    def _cells(self, heading: Heading, frame: pd.DataFrame, strong: list[bool]) -> Iterator[Cell]:
        rates = self.frame[heading.rates].astype(float) if heading.rates else pd.Series(np.nan, frame.index)
        least, span = rates.min(), rates.max() - rates.min()
        for value, rate, bold in zip(frame[heading.key].tolist(), rates, strong, strict=False):
            shade = tint(_SHADE, 0.06 + 0.94 * (rate - least) / span) if span > 0 and rate == rate else None
            shown = int(rate) if rate == rate and heading.rates != heading.key else None
            yield Cell(_plain(value, heading.style), heading.style, shade, shown, bold)

    def groups(self) -> list[tuple[str, int]]:
        """The upper headings and their spans; none if no column has one."""
        spans = [(name, len(list(run))) for name, run in groupby(each.group for each in self.headings)]
        return spans if any(name for name, _ in spans) else []

    def pieces(self, most: int) -> list["Table"]:
        """Side by side, in even pieces of at most `most` columns besides the keys, which each repeats."""
        keys, rest = self.headings[: self.keys], self.headings[self.keys :]
        size = -(-len(rest) // -(-len(rest) // most))
        return [replace(self, headings=[*keys, *rest[at : at + size]]) for at in range(0, len(rest), size)]


def text(key: str, label: str) -> Heading:
    return Heading(key, label, "text")


def count(key: str, label: str) -> Heading:
    return Heading(key, label, "measured")


def filled(frame: pd.DataFrame, headings: Sequence[Heading]) -> list[Heading]:
    """The headings of the columns that this run has something in."""
    return [
        each for each in headings if each.key in frame and frame[each.key].replace("", None).notna().any()
    ]


def _plain(value: Any, style: Style) -> Any:
    if pd.isna(value):
        return None
    if isinstance(value, bool):
        return "yes" if value else "no"
    if style == "text":
        return str(value)
    return value if np.isfinite(value) else None
