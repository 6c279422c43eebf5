"""The rows and columns of the study."""

from collections.abc import Iterator

import pandas as pd

from geoml.columns import Column
from geoml.report.report_data import ReportData
from geoml.report.table import Heading, ReportTable, count, filled, text
from geoml.wording import as_measured, joined

_MOST_LEVELS = 20


def validity(report: ReportData) -> Iterator[ReportTable]:
    rows = [
        {"column": column.label, "range": _range(report, column)}
        for column in (*report.inputs, report.target)
    ]
    rows[-1]["column"] += ", measured"
    yield ReportTable(
        "Summary",
        "Range of validity",
        pd.DataFrame(rows),
        [text("column", "Column"), text("range", "In the training rows")],
        "Outside these ranges a prediction is extrapolation. Inside them, an untested combination can be "
        "too: geoml predict flags both.",
    )


def _range(report: ReportData, column: Column) -> str:
    cells = pd.Series(report.cells(column)[report.train]).dropna()
    if column.levels is not None:
        return joined([level or "(blank)" for level in sorted(set(cells))], _MOST_LEVELS)
    if cells.empty:
        return "blank"
    low, high = as_measured(cells.min()), as_measured(cells.max())
    return low if low == high else f"{low} to {high}"


def statistics(report: ReportData) -> Iterator[ReportTable]:
    frame = report.table("summary")
    frame["column"] = frame["column"].map({each.name: each.label for each in (*report.inputs, report.target)})
    headings = [
        count("count", "Rows"),
        count("distinct", "Distinct"),
        Heading("min", "Least", "measured"),
        Heading("median", "Median", "measured"),
        Heading("max", "Greatest", "measured"),
        Heading("mean", "Mean", "rounded"),
        Heading("sd", "SD", "rounded"),
        Heading("skewness", "Skewness", "fixed"),
        Heading("kurtosis", "Excess kurtosis", "fixed"),
    ]
    name = text("column", "Column")
    whole = frame["part"] == "all"
    title = "Statistics of the data"
    yield ReportTable("Statistics", title, frame[whole], [name, *headings], paper=True)
    by_part = [name, text("part", "Part"), *headings]
    yield ReportTable("Statistics", f"{title}, by part", frame[~whole], by_part, shown=0)


def left_out(report: ReportData) -> Iterator[ReportTable]:
    frame = report.table("excluded")
    headings = [text("where", "Where"), text("name", "Name"), text("reason", "Why")]
    yield ReportTable("Left out", "Rows and columns left out", frame, filled(frame, headings))
