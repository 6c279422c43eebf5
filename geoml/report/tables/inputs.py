"""How much each input matters, and in which way."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from geoml.report.report_data import ReportData
from geoml.report.table import Heading, ReportTable, text
from geoml.report.tables.data import specimens


def sensitivity(f: ReportData) -> Iterator[ReportTable]:
    frame = f.table("sensitivity").sort_values("permutation_importance", ascending=False, kind="stable")
    part = frame["part"].iloc[0]
    headings = [
        text("feature", "Input"),
        Heading("cosine_amplitude", "Cosine amplitude", "fixed"),
        Heading("pearson", "Pearson's r", "fixed"),
        Heading("permutation_importance", f.in_units("Permutation importance"), "rounded"),
    ]
    note = (
        f"Permutation importance is the rise in the RMSE of {f.selected} on the {f.starred(part)} rows when "
        f"one input is shuffled. {f.star_note([part])}"
    )
    yield ReportTable("Sensitivity", "Sensitivity to each input", frame, headings, note, paper=True)


def shapley(f: ReportData) -> Iterator[ReportTable]:
    found = f.explanation
    frame, headings = specimens(f, found.rows, ())
    values = pd.DataFrame(found.shapley, columns=[f"shapley: {column.name}" for column in f.inputs])
    frame = pd.concat([frame.assign(predicted=found.predicted, base=found.base), values], axis=1)
    headings += [Heading("predicted", f.in_units("Predicted")), Heading("base", f.in_units("Base"))]
    group = f.in_units("Shapley value")
    headings += [
        Heading(str(key), each.name, group=group) for key, each in zip(values, f.inputs, strict=True)
    ]
    note = "The base and a row's Shapley values add up to its prediction."
    yield ReportTable(
        "Shapley", f"Shapley values of {f.selected}", frame, headings, note, shown=0, csv="shapley"
    )


def responses(f: ReportData) -> Iterator[ReportTable]:
    pieces = []
    for each in f.explanation.responses:
        columns = {
            "feature": each.column.name,
            "value": np.nan if each.column.levels else each.values,
            "category": each.categories,
        }
        pieces.append(pd.DataFrame(columns | {"mean": each.mean, "low": each.low, "high": each.high}))
    group = f"Predicted {f.target.label}"
    headings = [
        text("feature", "Input"),
        Heading("value", "Value", "measured"),
        text("category", "Category"),
        Heading("mean", "mean", group=group),
        Heading("low", "10th percentile", group=group),
        Heading("high", "90th percentile", group=group),
    ]
    title = f"Response of {f.selected} to each input"
    yield ReportTable("Response", title, pd.concat(pieces), headings, shown=0, csv="response")
