"""How much each input matters, and in which way."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from geoml.report.report_data import ReportData
from geoml.report.table import Heading, ReportTable, text
from geoml.report.tables.specimens import specimen_columns


def by_importance(report: ReportData) -> pd.DataFrame:
    frame = report.table("sensitivity").assign(feature=[column.title for column in report.inputs])
    return frame.sort_values("permutation_importance", ascending=False, kind="stable")


def sensitivity(report: ReportData) -> Iterator[ReportTable]:
    frame = by_importance(report)
    part = report.importance_part
    headings = [
        text("feature", "Input"),
        Heading("cosine_amplitude", "Cosine amplitude", "fixed"),
        Heading("pearson", "Pearson's r", "fixed"),
        Heading("permutation_importance", report.with_unit("Permutation importance"), "rounded"),
    ]
    if part:
        note = (
            f"Permutation importance is the rise in the RMSE of {report.selected} on the "
            f"{report.starred(part)} rows when an input is shuffled. "
        )
        if report.info.format > 1:  # earlier runs shuffled every input alone
            note += "Inputs that are strongly correlated with it follow, so that theirs is a joint effect. "
        note += report.star_note([part])
    else:
        note = "No rows were held out, so there is no permutation importance."
    yield ReportTable("Sensitivity", "Sensitivity to each input", frame, headings, note, paper=True)


def shapley(report: ReportData) -> Iterator[ReportTable]:
    found = report.explanation.shapley
    frame, headings = specimen_columns(report, found.rows, ())
    values = pd.DataFrame(found.values, columns=[f"shapley: {column.name}" for column in report.inputs])
    frame = pd.concat(
        [frame.assign(predicted=found.predicted, base=found.base, model=report.explained), values], axis=1
    )
    headings += [
        Heading("predicted", report.with_unit("Predicted")),
        Heading("base", report.with_unit("Base")),
    ]
    group = report.with_unit("Shapley value")
    headings += [
        Heading(str(key), each.title, group=group) for key, each in zip(values, report.inputs, strict=True)
    ]
    note = "The base and a row's Shapley values add up to its prediction."
    yield ReportTable(
        "Shapley", f"Shapley values of {report.explained}", frame, headings, note, shown=0, csv="shapley"
    )


def responses(report: ReportData) -> Iterator[ReportTable]:
    pieces = []
    for each in report.explanation.responses:
        columns = {
            "feature": each.column.title,
            "value": np.nan if each.column.levels else each.values,
            "category": each.categories,
        }
        predicted = {name: report.scale.back(getattr(each, name)) for name in ("mean", "low", "high")}
        pieces.append(pd.DataFrame(columns | predicted))
    group = f"Predicted {report.target.label}"
    headings = [
        text("feature", "Input"),
        Heading("value", "Value", "measured"),
        text("category", "Category"),
        Heading("mean", "geometric mean" if report.scale.log else "mean", report.target_format, group),
        Heading("low", "10th percentile", report.target_format, group),
        Heading("high", "90th percentile", report.target_format, group),
    ]
    title = f"Response of {report.explained} to each input"
    yield ReportTable("Response", title, pd.concat(pieces), headings, shown=0, csv="response")
