"""Sites, updates, and the sets of tests in a table with blanks."""

from collections.abc import Iterator

import pandas as pd

from geoml.data.parsing.names import Header
from geoml.formula import quote
from geoml.report.report_data import ReportData
from geoml.report.table import Heading, ReportTable, count, filled, text
from geoml.runs.model import LEVEL
from geoml.wording import percent

_SHEET = "Sites and blanks"
_INSIDE = f"Inside {percent(LEVEL)} intervals"


def updates(report: ReportData) -> Iterator[ReportTable]:
    frame = report.table("update")
    if frame.empty:
        return
    origins = [report.info.updates[number - 1] for number in frame["update"]]
    frame = frame.assign(
        run=[origin.run for origin in origins],
        file=[origin.file for origin in origins],
        site=frame["site"].fillna("").replace("", "not named"),
    )
    error = report.metric_label("rmse")
    headings = [
        text("site", "Site"),
        count("tests", "Tests"),
        Heading("rmse_before", "before", "rounded", error),
        Heading("rmse_after", "after", "rounded", error),
        Heading("coverage_before", "before", "percent", _INSIDE),
        Heading("coverage_after", "after", "percent", _INSIDE),
        text("file", "From the table"),
        text("run", "Added to the run"),
    ]
    note = (
        "Each test is left out of its own correction, so a site's only test scores the same after as before."
    )
    yield ReportTable(_SHEET, "Updates with further tests", frame, filled(frame, headings), note, paper=True)


def scatter(report: ReportData) -> Iterator[ReportTable]:
    frame = report.table("site_scatter")
    if frame.empty:
        return
    spread = report.with_unit("SD of the error")
    headings = [
        text("model", "Model"),
        Heading("between_sd", "between sites", "rounded", spread),
        Heading("within_sd", "within a site", "rounded", spread),
        Heading("between_share", "Share of the variance between sites", "percent"),
    ]
    note = f"From the out-of-sample errors at {frame['sites'].iloc[0]:,} sites, each counted alike."
    frame = frame.assign(selected=frame["model"] == report.selected)
    yield ReportTable(_SHEET, "Scatter between and within sites", frame, headings, note, paper=True)


def own_tests(report: ReportData) -> Iterator[ReportTable]:
    frame = report.table("site_tests")
    if frame.empty:
        return
    error = report.metric_label("rmse")
    headings = [
        count("tests", "Tests from the site"),
        Heading("rmse", report.selected, "rounded", error),
        Heading("site_mean_rmse", "their mean alone", "rounded", error),
        Heading("coverage", _INSIDE, "percent"),
        Heading("width", report.with_unit("Mean width"), "rounded"),
    ]
    note = (
        f"Tests were drawn at random at {frame['sites'].iloc[0]:,} of the table's sites, each held out from "
        f"the model. Every line scores the same {frame['rows'].iloc[0]:,} other rows of those sites."
    )
    yield ReportTable(_SHEET, "What a site's own tests gain", frame, headings, note, paper=True)


def input_sets(report: ReportData) -> Iterator[ReportTable]:
    frame = _sets(report)
    if frame.empty:
        return
    part = f"{report.starred(report.part)} rows, by {report.selected}"
    headings = [
        text("inputs", "Inputs at hand"),
        count("rows", "Rows"),
        Heading("rmse", report.metric_label("rmse"), "rounded", part),
        Heading("coverage", _INSIDE, "percent", part),
        text("best_addition", "Best further test"),
        Heading("narrowing", "It narrows the interval by", "percent"),
    ]
    note = (
        f"The commonest sets, which hold {percent(frame['rows'].sum() / len(report.y))} of the rows. Each "
        "has its own materials, so a set with more inputs may yet err more. The narrowing is for one and the "
        f"same sample. {report.star_note([report.part])}"
    )
    yield ReportTable(_SHEET, "Error by the tests at hand", frame, filled(frame, headings), note, paper=True)


def input_set_equations(report: ReportData) -> Iterator[ReportTable]:
    frame = _sets(report)
    if "expression" not in frame:
        return
    frame = frame.dropna(subset="equation_rmse")
    frame["expression"] = [_without_units(report, expression) for expression in frame["expression"]]
    headings = [
        text("inputs", "Inputs at hand"),
        text("expression", "Equation"),
        count("equation_rows", "Rows fitted"),
        Heading("equation_rmse", report.metric_label("rmse"), "rounded"),
        text("validity", "Fitted for"),
    ]
    note = (
        "For hand calculation. Each is fitted to the training rows that have at least these inputs, with no "
        f"blank filled in. Its error is measured by leaving out {report.resampled_unit} one at a time. "
        "It gives a typical value, not a cautious one."
    )
    yield ReportTable(_SHEET, "An equation for each set of tests", frame, headings, note)


def _without_units(report: ReportData, expression: str) -> str:
    """`PI (%)^0.3` would read as a power of the unit. The units stand beside the ranges."""
    stems = [Header(column.name).stem if column.unit else column.name for column in report.inputs]
    for column, stem in zip(report.inputs, stems, strict=True):
        if stems.count(stem) == 1:
            expression = expression.replace(quote(column.name), quote(stem))
    return f"{report.target.name} = {expression.replace('`', '')}"


def _sets(report: ReportData) -> pd.DataFrame:
    frame = report.table("input_sets")
    if len(frame):
        frame["inputs"] = frame["inputs"].fillna("").replace("", "none")
    return frame
