"""Scores by part and by class, and the model factor."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from geoml.arrays import Floats
from geoml.evaluation.diagnostics import model_factor, rec_area, taylor
from geoml.evaluation.metrics import score
from geoml.report.report_data import ReportData
from geoml.report.table import Heading, ReportTable, count, filled, text
from geoml.report.tables.ranking import baseline_note, metric_format, with_fallbacks
from geoml.runs.model import LEVEL
from geoml.wording import counted, percent, rounded

_MODEL = text("model", "Model")
_PART = text("part", "Part")
_INTERVALS = f"{percent(LEVEL)} prediction intervals"
_FACTOR = [
    Heading("model_factor_mean", "mean", "fixed", "Model factor"),
    Heading("model_factor_cov", "COV", "fixed", "Model factor"),
]
_FACTOR_NOTE = "The model factor is measured over predicted: above 1, the model predicts too little."


def _metrics(report: ReportData, names: list[str], prefix: str = "") -> list[Heading]:
    return [
        Heading(prefix + name, report.metric_label(name), metric_format(name))
        for name in dict.fromkeys(names)
    ]


def _factor(report: ReportData, measured: Floats, predicted: Floats) -> dict[str, float]:
    factor = model_factor(report.scale.units(measured), report.scale.units(predicted))
    return {f"model_factor_{name}": value for name, value in factor._asdict().items()}


def _meaning(report: ReportData, part: str) -> str:
    """The sentences that say what a part's scores are."""
    if part == "train":
        return "In-sample: new rows will do worse. "
    words = ""
    if part == "cv":
        words = "Each row is predicted out of fold. "
    elif report.spec.split.outer and part == "test":
        words = "Each row is predicted by models that were fitted, ranked and blended without it. "
        if report.headline.other_choices:
            words += f"The scores of {report.selected} are those of the model that each fold selected. "
    if report.question:
        words += f"These are errors {report.question}. "
    return words


def scores(report: ReportData) -> Iterator[ReportTable]:
    frame = pd.concat(
        [with_fallbacks(report.table("leaderboard")), report.table("baseline").assign(selected=False)]
    )
    for part in dict.fromkeys([report.part, *reversed(report.parts)]):
        extra = [
            Heading(f"{part}_rmse_low", "from", group="RMSE, 95 % interval"),
            Heading(f"{part}_rmse_high", "to", group="RMSE, 95 % interval"),
            Heading(f"{part}_rmse_mean", "mean", group="RMSE over shuffles"),
            Heading(f"{part}_rmse_sd", "SD", group="RMSE over shuffles"),
            Heading(f"{part}_coverage", "coverage", "percent", _INTERVALS),
            Heading(f"{part}_width", report.with_unit("width"), group=_INTERVALS),
        ]
        headings = [
            _MODEL,
            *_metrics(report, [*report.metrics, "r2", "rmse"], f"{part}_"),
            *filled(frame, extra),
        ]
        title = f"Scores on {counted(report.info.parts[part], report.starred(part) + ' row')}"
        note = f"{_meaning(report, part)}{baseline_note(report)} {report.star_note([part])}"
        yield ReportTable("Scores", title, frame, headings, note.strip(), paper=True)


def diagnostics_frame(report: ReportData, part: str) -> pd.DataFrame:
    """The numbers behind the Taylor diagram and the REC curves, and the model factor."""
    every = {label: report.predictions(label, part).known() for label in report.labels}
    known = {label: each for label, each in every.items() if len(each.rows)}
    limit = max((np.abs(each.errors).max() for each in known.values()), default=0)
    rows = [
        {"model": label, "part": part, "rows": len(each.rows), "selected": label == report.selected}
        | _factor(report, each.measured, each.predicted)
        | taylor(each.measured, each.predicted)._asdict()
        | {"measured_sd": each.measured.std(), "rec_area": rec_area(each.errors, limit), "rec_limit": limit}
        for label, each in known.items()
    ]
    return pd.DataFrame(rows)


def diagnostics(report: ReportData) -> Iterator[ReportTable]:
    frame = pd.concat([diagnostics_frame(report, part) for part in report.parts])
    headings = [
        *_FACTOR,
        Heading("model_factor_rows", "rows", "measured", "Model factor"),
        Heading("sd", report.with_unit("SD"), group="Taylor diagram"),
        Heading("correlation", "correlation", "fixed", "Taylor diagram"),
        Heading("centred_rms", report.with_unit("centred RMS"), group="Taylor diagram"),
        Heading("rec_area", report.with_unit("REC area")),
    ]
    own = frame[frame["part"] == report.part]
    title = "Model factor, Taylor statistics and REC area"
    note = (
        f"{_FACTOR_NOTE} Negative values and predictions of 0 are left out. "
        f"REC areas end at {rounded(own['rec_limit'].max())}. {report.star_note([report.part])}"
    )
    yield ReportTable(
        "Model factor",
        f"{title}, {report.starred(report.part)} rows",
        own,
        [_MODEL, *headings],
        note,
        paper=True,
    )
    whole = [_MODEL, _PART, *headings, Heading("rec_limit", report.with_unit("REC limit"))]
    note = report.star_note(report.parts)
    yield ReportTable("Model factor", f"{title}, all parts", frame, whole, note, shown=0, csv="model_factor")


def class_scores(report: ReportData, label: str, part: str) -> Iterator[dict[str, Any]]:
    scored = report.predictions(label, part)
    codes = report.classes.codes[scored.rows]
    for code in np.unique(codes):
        measured, predicted = scored.measured[codes == code], scored.predicted[codes == code]
        row = {"model": label, "part": part, "class": report.classes.categories[code], "rows": len(measured)}
        yield (
            row
            | score(_class_metrics(report), measured, predicted, report.scale, len(report.inputs))
            | _factor(report, measured, predicted)
        )


def _class_metrics(report: ReportData) -> list[str]:
    return ["r2", "rmse", "mae", "bias", *report.metrics]


def by_class(report: ReportData) -> Iterator[ReportTable]:
    if not report.by:
        return
    frame = pd.DataFrame(
        [row for label in report.labels for part in report.parts for row in class_scores(report, label, part)]
    )
    headings = [
        text("class", report.by),
        count("rows", "Rows"),
        *_metrics(report, _class_metrics(report)),
        *_FACTOR,
    ]
    note = "R² is against each class's own mean: below 0, the model does worse than knowing that mean."
    for part in [part for part in reversed(report.parts) if part != "train"] or ["train"]:
        own = frame[(frame["model"] == report.selected) & (frame["part"] == part)]
        title = f"Errors of {report.selected} by {report.by}, {report.starred(part)} rows"
        yield ReportTable("By class", title, own, headings, f"{note} {report.star_note([part])}", paper=True)
    whole = [_MODEL, _PART, *headings]
    title = f"Errors of every model by {report.by}"
    yield ReportTable(
        "By class", title, frame, whole, report.star_note(report.parts), shown=0, csv="by_class"
    )
