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
from geoml.report.tables.ranking import metric_style, with_fallbacks
from geoml.wording import counted, rounded

_WORST = 10
_INPUTS_SHOWN = 10
_MODEL, _PART = text("model", "Model"), text("part", "Part")
_FACTOR = [
    Heading("model_factor_mean", "mean", "fixed", "Model factor"),
    Heading("model_factor_cov", "COV", "fixed", "Model factor"),
]
_FACTOR_NOTE = "The model factor is measured over predicted: above 1, the model predicts too little."


def _metrics(f: ReportData, names: list[str], prefix: str = "") -> list[Heading]:
    return [Heading(prefix + name, f.metric_label(name), metric_style(name)) for name in dict.fromkeys(names)]


def _factor(measured: Any, predicted: Any) -> dict[str, float]:
    factor = model_factor(measured, predicted)
    return {f"model_factor_{name}": value for name, value in factor._asdict().items()}


def scores(f: ReportData) -> Iterator[ReportTable]:
    frame = pd.concat([with_fallbacks(f.table("leaderboard")), f.table("baseline").assign(selected=False)])
    for part in dict.fromkeys([f.part, *reversed(f.parts)]):
        extra = [
            Heading(f"{part}_rmse_low", "from", group="RMSE, 95 % interval"),
            Heading(f"{part}_rmse_high", "to", group="RMSE, 95 % interval"),
            Heading(f"{part}_rmse_mean", "mean", group="RMSE over shuffles"),
            Heading(f"{part}_rmse_sd", "SD", group="RMSE over shuffles"),
            Heading(f"{part}_coverage", "coverage", "percent", "90 % prediction intervals"),
            Heading(f"{part}_width", f.in_units("width"), group="90 % prediction intervals"),
        ]
        headings = [_MODEL, *_metrics(f, [*f.metrics, "r2", "rmse"], f"{part}_"), *filled(frame, extra)]
        title = f"Scores on {counted(f.info.parts[part], f.starred(part) + ' row')}"
        meaning = {
            "train": "In-sample: new rows will do worse. ",
            "cv": "Each row is predicted out of fold. ",
        }
        note = f"{meaning.get(part, '')}(mean) always predicts the training mean. {f.star_note([part])}"
        yield ReportTable("Scores", title, frame, headings, note.strip(), paper=True)


def diagnostics_frame(f: ReportData, part: str) -> pd.DataFrame:
    """The numbers behind the Taylor diagram and the REC curves, and the model factor."""
    known = {label: each for label in f.labels if len((each := f.of(label, part).known()).rows)}
    limit = max((np.abs(each.errors).max() for each in known.values()), default=0)
    rows = [
        {"model": label, "part": part, "rows": len(each.rows), "selected": label == f.selected}
        | _factor(each.measured, each.predicted)
        | taylor(each.measured, each.predicted)._asdict()
        | {"measured_sd": each.measured.std(), "rec_area": rec_area(each.errors, limit), "rec_limit": limit}
        for label, each in known.items()
    ]
    return pd.DataFrame(rows)


def diagnostics(f: ReportData) -> Iterator[ReportTable]:
    frame = pd.concat([diagnostics_frame(f, part) for part in f.parts])
    headings = [
        *_FACTOR,
        Heading("model_factor_rows", "rows", "measured", "Model factor"),
        Heading("sd", f.in_units("SD"), group="Taylor diagram"),
        Heading("correlation", "correlation", "fixed", "Taylor diagram"),
        Heading("centred_rms", f.in_units("centred RMS"), group="Taylor diagram"),
        Heading("rec_area", f.in_units("REC area")),
    ]
    own = frame[frame["part"] == f.part]
    title = "Model factor, Taylor statistics and REC area"
    note = (
        f"{_FACTOR_NOTE} Negative values and predictions of 0 are left out. "
        f"REC areas end at {rounded(own['rec_limit'].max())}. {f.star_note([f.part])}"
    )
    yield ReportTable(
        "Model factor", f"{title}, {f.starred(f.part)} rows", own, [_MODEL, *headings], note, paper=True
    )
    whole = [_MODEL, _PART, *headings, Heading("rec_limit", f.in_units("REC limit"))]
    note = f.star_note(f.parts)
    yield ReportTable("Model factor", f"{title}, all parts", frame, whole, note, shown=0, csv="model_factor")


def class_scores(f: ReportData, label: str, part: str) -> Iterator[dict[str, Any]]:
    each = f.of(label, part)
    codes = f.classes.codes[each.rows]
    for code in np.unique(codes):
        measured, predicted = each.measured[codes == code], each.predicted[codes == code]
        row = {"model": label, "part": part, "class": f.classes.categories[code], "rows": len(measured)}
        yield row | score(_class_metrics(f), measured, predicted) | _factor(measured, predicted)


def _class_metrics(f: ReportData) -> list[str]:
    return ["r2", "rmse", "mae", "bias", *f.metrics]


def by_class(f: ReportData) -> Iterator[ReportTable]:
    if not f.by:
        return
    frame = pd.DataFrame(
        [row for label in f.labels for part in f.parts for row in class_scores(f, label, part)]
    )
    headings = [text("class", f.by), count("rows", "Rows"), *_metrics(f, _class_metrics(f)), *_FACTOR]
    note = "R² is against each class's own mean: below 0, the model does worse than knowing that mean."
    for part in [part for part in reversed(f.parts) if part != "train"] or ["train"]:
        own = frame[(frame["model"] == f.selected) & (frame["part"] == part)]
        title = f"Errors of {f.selected} by {f.by}, {f.starred(part)} rows"
        yield ReportTable("By class", title, own, headings, f"{note} {f.star_note([part])}", paper=True)
    whole, title = [_MODEL, _PART, *headings], f"Errors of every model by {f.by}"
    yield ReportTable("By class", title, frame, whole, f.star_note(f.parts), shown=0, csv="by_class")


def _specimen_table(f: ReportData, sheet: str, title: str, part: str, order: Ints) -> Iterator[ReportTable]:
    """For the page with the leading inputs, and then, if it has others, for the workbook with all."""
    each = f.of(f.selected, part)
    frame, headings = specimens(f, each.rows[order], f.inputs)
    figures = {name: getattr(each, name)[order] for name in ("measured", "predicted", "lower", "upper")}
    frame = frame.assign(**figures, error=each.errors[order])
    results = [
        Heading("measured", "measured", "measured", f.target.label),
        *(Heading(key, key, group=f.target.label) for key in ("predicted", "error")),
        *filled(frame, [Heading(key, key, group="90 % interval") for key in ("lower", "upper")]),
    ]
    keys = len(headings) - len(f.inputs)
    headings[keys:keys] = results
    csv = f"{sheet.lower().replace(' ', '_')}_{part}"
    table = ReportTable(
        sheet,
        title,
        frame,
        headings,
        f.star_note([part]),
        keys=keys,
        shown=60 if len(frame) <= 60 else 25,
        csv=csv,
    )
    if len(f.inputs) > _INPUTS_SHOWN:
        dropped = {f"input: {each.name}" for each in set(f.inputs) - set(f.leading(_INPUTS_SHOWN))}
        brief = [heading for heading in headings if heading.key not in dropped]
        note = f.cut_note(_INPUTS_SHOWN).strip() + " " + table.note
        yield replace(table, sheet="", headings=brief, note=note, csv=None)
        table = replace(table, shown=0)
    yield table


def worst(f: ReportData) -> Iterator[ReportTable]:
    """With folds, a training row that is badly predicted is worth a second look too."""
    for part in [part for part in reversed(f.parts) if part in (f.part, "cv")]:
        order = np.argsort(-np.nan_to_num(np.abs(f.of(f.selected, part).errors), nan=np.inf), kind="stable")
        title = f"The {f.starred(part)} specimens that {f.selected} predicts worst"
        yield from _specimen_table(f, "Worst", title, part, order[:_WORST])


def held_out(f: ReportData) -> Iterator[ReportTable]:
    for part in (part for part in ("test", "validation") if part in f.parts):
        title = f"The {f.starred(part)} specimens, as {f.selected} predicts them"
        yield from _specimen_table(f, "Held out", title, part, np.arange(f.info.parts[part]))


def predictions(f: ReportData) -> Iterator[ReportTable]:
    pieces = []
    for part in reversed(f.parts):
        frame, headings = specimens(f, f.of(f.selected, part).rows, ())
        predicted = {f"model: {label}": f.of(label, part).predicted for label in f.labels}
        pieces.append(
            frame.assign(part=f.starred(part), measured=f.of(f.selected, part).measured, **predicted)
        )
    headings += [_PART, Heading("measured", f.target.label, "measured", "Measured")]
    headings += [Heading(f"model: {label}", label, group="Predicted") for label in f.labels]
    title = "Every model's predictions"
    yield ReportTable("Predictions", title, pd.concat(pieces), headings, f.star_note(f.parts), shown=0)
