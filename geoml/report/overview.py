"""What a report of several targets says of them together, before it turns to each."""

from collections.abc import Sequence

import pandas as pd

from geoml.report import answer, plain_words
from geoml.report.report_data import CHOOSING, ReportData
from geoml.report.table import Heading, ReportTable, count, filled, text
from geoml.runs.model import LEVEL
from geoml.wording import joined, percent

SHEET = "Overview"


def title(reports: Sequence[ReportData]) -> str:
    return joined([report.target.label for report in reports])


def lead(reports: Sequence[ReportData]) -> str:
    return (
        f"Each of the {len(reports)} targets has a study of its own, on the rows that have a result for it. "
        "No target is an input for another. All share one split, so a row that is held out for one target "
        "is held out for all."
    )


def tables(reports: Sequence[ReportData]) -> list[ReportTable]:
    return [_scores(reports), *_unshared_inputs(reports)]


def _scores(reports: Sequence[ReportData]) -> ReportTable:
    rows = [
        {
            "target": report.target.label,
            "rows": len(report.y),
            "model": plain_words.model(report, report.selected),
            "part": " ".join([report.starred(report.part), report.question]).strip(),
            "rmse": answer.error_of(report, report.selected),
            "r2": report.headline.r2,
            "coverage": report.headline.coverage,
            "checks": _checks(report),
        }
        for report in reports
    ]
    frame = pd.DataFrame(rows)
    headings = [
        text("target", "Target"),
        count("rows", "Rows"),
        text("model", "Selected model"),
        text("part", "Scored on"),
        text("rmse", "RMSE"),
        Heading("r2", "R²", "fixed"),
        Heading("coverage", f"Inside {percent(LEVEL)} intervals", "percent"),
        text("checks", "Checks"),
    ]
    note = "Each target's own part opens with what you should know before using it."
    if any(report.headline.used_for_choosing for report in reports):
        note += f" {CHOOSING}"
    return ReportTable(SHEET, "The targets", frame, filled(frame, headings), note)


def _checks(report: ReportData) -> str:
    checks = report.info.checks
    if failed := sum(not check.passed for check in checks):
        return f"{failed} of {len(checks)} FAILED"
    return "passed" if checks else ""


def _unshared_inputs(reports: Sequence[ReportData]) -> list[ReportTable]:
    labels = {column.name: column.label for report in reports for column in report.inputs}
    rows = []
    for report in reports:
        reasons = {
            row["name"]: row["reason"] for row in report.records("excluded") if row["what"] == "column"
        }
        own = {column.name for column in report.inputs}
        rows += [
            {"target": report.target.label, "input": label, "reason": reasons.get(name, "not in its table")}
            for name, label in labels.items()
            if name not in own
        ]
    if not rows:
        return []
    headings = [text("target", "Target"), text("input", "Does without"), text("reason", "Why")]
    return [ReportTable(SHEET, "Inputs that not every target has", pd.DataFrame(rows), headings)]
