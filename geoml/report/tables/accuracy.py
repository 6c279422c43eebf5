"""Scores by part and by class, the model factor, and single specimens."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from geoml.arrays import Ints
from geoml.evaluation.diagnostics import model_factor, rec_area, taylor
from geoml.evaluation.metrics import score
from geoml.report.report_data import ReportData
from geoml.report.table import Heading, ReportTable, count, filled, text
from geoml.report.tables.data import specimens
from geoml.report.tables.ranking import metric_format, with_fallbacks
from geoml.wording import counted, rounded

_WORST = 10
_INPUTS_SHOWN = 10
_MODEL, _PART = text("model", "Model"), text("part", "Part")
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


def _factor(measured: Any, predicted: Any) -> dict[str, float]:
    factor = model_factor(measured, predicted)
    return {f"model_factor_{name}": value for name, value in factor._asdict().items()}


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
            Heading(f"{part}_coverage", "coverage", "percent", "90 % prediction intervals"),
            Heading(f"{part}_width", report.in_units("width"), group="90 % prediction intervals"),
        ]
        headings = [
            _MODEL,
            *_metrics(report, [*report.metrics, "r2", "rmse"], f"{part}_"),
            *filled(frame, extra),
        ]
        title = f"Scores on {counted(report.info.parts[part], report.starred(part) + ' row')}"
        meaning = {
            "train": "In-sample: new rows will do worse. ",
            "cv": "Each row is predicted out of fold. ",
        }
        note = f"{meaning.get(part, '')}(mean) always predicts the training mean. {report.star_note([part])}"
        yield ReportTable("Scores", title, frame, headings, note.strip(), paper=True)


def diagnostics_frame(report: ReportData, part: str) -> pd.DataFrame:
    """The numbers behind the Taylor diagram and the REC curves, and the model factor."""
    known = {label: each for label in report.labels if len((each := report.of(label, part).known()).rows)}
    limit = max((np.abs(each.errors).max() for each in known.values()), default=0)
    rows = [
        {"model": label, "part": part, "rows": len(each.rows), "selected": label == report.selected}
        | _factor(each.measured, each.predicted)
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
        Heading("sd", report.in_units("SD"), group="Taylor diagram"),
        Heading("correlation", "correlation", "fixed", "Taylor diagram"),
        Heading("centred_rms", report.in_units("centred RMS"), group="Taylor diagram"),
        Heading("rec_area", report.in_units("REC area")),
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
    whole = [_MODEL, _PART, *headings, Heading("rec_limit", report.in_units("REC limit"))]
    note = report.star_note(report.parts)
    yield ReportTable("Model factor", f"{title}, all parts", frame, whole, note, shown=0, csv="model_factor")


def class_scores(report: ReportData, label: str, part: str) -> Iterator[dict[str, Any]]:
    each = report.of(label, part)
    codes = report.classes.codes[each.rows]
    for code in np.unique(codes):
        measured, predicted = each.measured[codes == code], each.predicted[codes == code]
        row = {"model": label, "part": part, "class": report.classes.categories[code], "rows": len(measured)}
        yield row | score(_class_metrics(report), measured, predicted) | _factor(measured, predicted)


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
    whole, title = [_MODEL, _PART, *headings], f"Errors of every model by {report.by}"
    yield ReportTable(
        "By class", title, frame, whole, report.star_note(report.parts), shown=0, csv="by_class"
    )


def _specimen_table(
    report: ReportData, sheet: str, title: str, part: str, order: Ints
) -> Iterator[ReportTable]:
    """For the page with the leading inputs, and then, if it has others, for the workbook with all."""
    each = report.of(report.selected, part)
    frame, headings = specimens(report, each.rows[order], report.inputs)
    figures = {name: getattr(each, name)[order] for name in ("measured", "predicted", "lower", "upper")}
    frame = frame.assign(**figures, error=each.errors[order])
    results = [
        Heading("measured", "measured", "measured", report.target.label),
        *(Heading(key, key, group=report.target.label) for key in ("predicted", "error")),
        *filled(frame, [Heading(key, key, group="90 % interval") for key in ("lower", "upper")]),
    ]
    keys = len(headings) - len(report.inputs)
    headings[keys:keys] = results
    csv = f"{sheet.lower().replace(' ', '_')}_{part}"
    table = ReportTable(
        sheet,
        title,
        frame,
        headings,
        report.star_note([part]),
        keys=keys,
        shown=60 if len(frame) <= 60 else 25,
        csv=csv,
    )
    if len(report.inputs) > _INPUTS_SHOWN:
        dropped = {f"input: {each.name}" for each in set(report.inputs) - set(report.leading(_INPUTS_SHOWN))}
        brief = [heading for heading in headings if heading.key not in dropped]
        note = report.cut_note(_INPUTS_SHOWN).strip() + " " + table.note
        yield replace(table, sheet="", headings=brief, note=note, csv=None)
        table = replace(table, shown=0)
    yield table


def worst(report: ReportData) -> Iterator[ReportTable]:
    """With folds, a training row that is badly predicted is worth a second look too."""
    for part in [part for part in reversed(report.parts) if part in (report.part, "cv")]:
        order = np.argsort(
            -np.nan_to_num(np.abs(report.of(report.selected, part).errors), nan=np.inf), kind="stable"
        )
        title = f"The {report.starred(part)} specimens that {report.selected} predicts worst"
        yield from _specimen_table(report, "Worst", title, part, order[:_WORST])


def held_out(report: ReportData) -> Iterator[ReportTable]:
    for part in (part for part in ("test", "validation") if part in report.parts):
        title = f"The {report.starred(part)} specimens, as {report.selected} predicts them"
        yield from _specimen_table(report, "Held out", title, part, np.arange(report.info.parts[part]))


def predictions(report: ReportData) -> Iterator[ReportTable]:
    pieces = []
    for part in reversed(report.parts):
        frame, headings = specimens(report, report.of(report.selected, part).rows, ())
        predicted = {f"model: {label}": report.of(label, part).predicted for label in report.labels}
        pieces.append(
            frame.assign(
                part=report.starred(part), measured=report.of(report.selected, part).measured, **predicted
            )
        )
    headings += [_PART, Heading("measured", report.target.label, "measured", "Measured")]
    headings += [Heading(f"model: {label}", label, group="Predicted") for label in report.labels]
    title = "Every model's predictions"
    yield ReportTable(
        "Predictions", title, pd.concat(pieces), headings, report.star_note(report.parts), shown=0
    )
