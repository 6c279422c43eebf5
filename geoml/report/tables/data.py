"""The rows and columns of the study."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from geoml.arrays import Ints
from geoml.columns import Column
from geoml.report.report_data import ReportData
from geoml.report.table import Heading, ReportTable, count, filled, text
from geoml.wording import as_measured, joined


def validity(f: ReportData) -> Iterator[ReportTable]:
    rows = [{"column": column.label, "range": _range(f, column)} for column in (*f.inputs, f.target)]
    rows[-1]["column"] += ", measured"
    yield ReportTable(
        "Summary",
        "Range of validity",
        pd.DataFrame(rows),
        [text("column", "Column"), text("range", "In the training rows")],
        "Outside these ranges a prediction is extrapolation. Inside them, an untested combination can be "
        "too: geoml predict flags both.",
    )


def _range(f: ReportData, column: Column) -> str:
    cells = pd.Series(f.cells(column)[f.train]).dropna()
    if column.levels is not None:
        return joined(sorted(set(cells)), 20)
    return " to ".join(dict.fromkeys(map(as_measured, (cells.min(), cells.max())))) if len(cells) else "blank"


def statistics(f: ReportData) -> Iterator[ReportTable]:
    frame = f.table("summary")
    frame["column"] = frame["column"].map({each.name: each.label for each in (*f.inputs, f.target)})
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
    name, whole = text("column", "Column"), frame["part"] == "all"
    title = "Statistics of the data"
    yield ReportTable("Statistics", title, frame[whole], [name, *headings], paper=True)
    by_part = [name, text("part", "Part"), *headings]
    yield ReportTable("Statistics", f"{title}, by part", frame[~whole], by_part, shown=0)


def left_out(f: ReportData) -> Iterator[ReportTable]:
    frame = f.table("excluded")
    headings = [text("where", "Where"), text("name", "Name"), text("reason", "Why")]
    yield ReportTable("Left out", "Rows and columns left out", frame, filled(frame, headings))


def specimens(f: ReportData, rows: Ints, inputs: Sequence[Column]) -> tuple[pd.DataFrame, list[Heading]]:
    """These rows' places, names and classes, and then their inputs."""
    frame = f.table("rows").iloc[rows][["row", "file_row", "name"]].reset_index(drop=True)
    headings = filled(frame, [count("file_row", "File row"), text("name", "Specimen")])
    if f.by and f.by not in (column.name for column in inputs):
        frame["class"] = np.asarray(f.classes)[rows]
        headings.append(text("class", f.by))
    # The keys are ours, so that no user's column can clash with another of the table.
    cells = {f"input: {column.name}": f.cells(column)[rows] for column in inputs}
    for key, column in zip(cells, inputs, strict=True):
        headings.append(Heading(key, column.label, "text" if column.levels else "measured"))
    return pd.concat([frame, pd.DataFrame(cells)], axis=1), headings


def rows_used(f: ReportData) -> Iterator[ReportTable]:
    frame, headings = specimens(f, np.arange(len(f.y)), f.inputs)
    frame = frame.assign(measured=f.y, part=f.table("rows")["part"])
    headings += [Heading("measured", f.target.label, "measured"), text("part", "Part")]
    yield ReportTable("Data", "The rows used", frame, headings, shown=0)
