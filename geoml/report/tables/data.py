"""The rows and columns of the study."""

from collections.abc import Iterator

import pandas as pd

from geoml.columns import Column
from geoml.errors import listed
from geoml.report import answer
from geoml.report.report_data import ReportData
from geoml.report.table import Heading, ReportTable, count, filled, text
from geoml.wording import as_measured, joined

EXTRAPOLATION = (
    "Outside these ranges a prediction is extrapolation. Inside them, an untested combination can be too."
)
_MOST_LEVELS = 20
_MOST_NAMED = 6  # of the rows that one rule left out


def validity(report: ReportData) -> Iterator[ReportTable]:
    rows = [
        {"column": column.label, "range": tested_range(report, column)}
        for column in (*report.inputs, report.target)
    ]
    rows[-1]["column"] += ", measured"
    yield ReportTable(
        "Summary",
        "Range of validity",
        pd.DataFrame(rows),
        [text("column", "Column"), text("range", "In the training rows")],
        EXTRAPOLATION,
    )


def tested_range(report: ReportData, column: Column) -> str:
    cells = pd.Series(report.cells(column)[report.train]).dropna()
    if column.levels is not None:
        levels = [level or "(blank)" for level in sorted(set(cells))]
        hides_where_each_ends = any("," in level or " and " in level for level in levels)
        if hides_where_each_ends:
            levels = [f"“{level}”" for level in levels]
        return joined(levels, _MOST_LEVELS)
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
    """Rows that one rule left out are one line."""
    excluded = report.table("excluded").fillna("")
    lines = [
        {
            "where": _places(list(rows["where"])),
            "name": listed(filter(None, rows["name"]), _MOST_NAMED),
            "reason": reason,
        }
        for reason, rows in excluded[excluded["what"] == "row"].groupby("reason", sort=False)
    ]
    lines += [line for line in report.records("excluded") if line["what"] != "row"]
    frame = pd.DataFrame(lines, columns=["where", "name", "reason"])
    headings = [text("where", "Where"), text("name", "Name"), text("reason", "Why")]
    note = "tables/excluded.csv lists every row." if len(frame) < len(excluded) else ""
    yield ReportTable("Left out", "Rows and columns left out", frame, filled(frame, headings), note)


def _places(places: list[str]) -> str:
    """As in "3 rows: lab.csv, row 4, 9, 12". A file or a sheet is named when it changes."""
    if len(places) == 1:
        return places[0]
    origins = [place.rpartition(" ")[0] for place in places]
    short = [
        place.removeprefix(f"{before} ") if origin == before else place
        for place, origin, before in zip(places, origins, [None, *origins], strict=False)
    ]
    return f"{len(places):,} rows: {listed(short, _MOST_NAMED)}"


def notes(report: ReportData) -> Iterator[ReportTable]:
    """The notices that the opening shortens or leaves out, in full."""
    opening = answer.client_notices(report)
    frame = pd.DataFrame({"note": [notice for notice in answer.notices(report) if notice not in opening]})
    yield ReportTable(
        "Notes", "Notes for the analyst", frame, [text("note", "What was found, and what to do")], keys=0
    )
