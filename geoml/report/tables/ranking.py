"""FRM tables, weights, and the comparison of the selected model with the rest."""

import re
from collections.abc import Iterator

import pandas as pd

from geoml.evaluation.metrics import METRICS
from geoml.report.report_data import ReportData
from geoml.report.table import CellFormat, Heading, ReportTable, filled, text

VERDICT = text("verdict", "It is")
_SHADING = "A darker cell has a higher rate, and FRM is the sum of the rates."
_BEST_SHOWN = 15
_MODELS_SHOWN = 50
_PARAMETER_NAME = r"(?:^|; )(\w+)="  # in a setting such as "depth=3; trees=50"


def metric_format(name: str) -> CellFormat:
    is_about_one = METRICS[name].best == "high" and name != "vaf"
    return "fixed" if is_about_one else "aligned"


def rated(frame: pd.DataFrame) -> list[tuple[str, str]]:
    """The part and the metric of each criterion of FRM."""
    names = [name.removesuffix("_rate") for name in frame.columns if name.endswith("_rate")]
    return [(part, metric) for part, _, metric in (name.partition("_") for name in names)]


def with_fallbacks(frame: pd.DataFrame, key: str = "model") -> pd.DataFrame:
    """Says where the reference optimum stands in for an optimizer's answer."""
    return frame.assign(**{key: frame[key].where(~frame["fallback"], frame[key] + " (fallback)")})


def baseline_note(report: ReportData) -> str:
    mean = "geometric mean" if report.scale.log else "mean"
    return f"(mean) always predicts the {mean} of the training rows."


def _frm_table(
    report: ReportData, sheet: str, title: str, frame: pd.DataFrame, name: Heading, bold: str
) -> ReportTable:
    headings = [name, Heading("frm", "FRM", "measured", rates="frm")]
    for part, metric in rated(frame):
        key = f"{part}_{metric}"
        label = report.metric_label(metric)
        headings.append(Heading(key, label, metric_format(metric), report.starred(part), rates=f"{key}_rate"))
    frame = with_fallbacks(frame, name.key).sort_values(["frm", "selected"], ascending=False, kind="stable")
    note = f"{_SHADING} {bold} is in bold. {report.star_note(part for part, _ in rated(frame))}".strip()
    shown = _MODELS_SHOWN if name.key == "model" else _BEST_SHOWN
    return ReportTable(sheet, title, frame, headings, note, keys=2, shown=shown, paper=True)


def leaderboard(report: ReportData) -> Iterator[ReportTable]:
    board = report.table("leaderboard")
    name = text("model", "Model")
    yield _frm_table(report, "Leaderboard", "Leaderboard", board, name, "The selected model")


def candidates(report: ReportData) -> Iterator[ReportTable]:
    frame = report.table("candidates")
    for label, entry in frame[frame["status"] == "ok"].groupby("model", sort=False):
        if len(entry) > 1:
            # The parameters' names head the column, and its cells keep only their values.
            name = text("setting", ", ".join(re.findall(_PARAMETER_NAME, entry["setting"].iloc[0])))
            values = entry["setting"].str.replace(_PARAMETER_NAME, ", ", regex=True)
            entry = entry.assign(setting=values.str.removeprefix(", "))
            yield _frm_table(report, "Candidates", f"Candidates of {label}", entry, name, "The winner")


def failures(report: ReportData) -> Iterator[ReportTable]:
    frame = report.table("candidates").query("status != 'ok'")
    headings = [text("model", "Model"), text("setting", "Candidate"), text("status", "Cause")]
    yield ReportTable("Candidates", "Candidates that failed", frame, filled(frame, headings), shown=10)


def weights(report: ReportData) -> Iterator[ReportTable]:
    frame = report.table("weights")
    if frame.empty:
        return
    ensemble = report.ensemble
    first = frame.iloc[0]
    note = "" if ensemble.method == "mean" else f"Fitted on the {ensemble.part} predictions."
    if first["fallback"]:
        note += " Fallback: these are the reference optimum's."
    frame = frame.sort_values("weight", ascending=False, kind="stable")
    if first["intercept"]:
        frame = pd.concat([frame, pd.DataFrame([{"model": "(intercept)", "weight": first["intercept"]}])])
    headings = [text("model", "Model"), Heading("weight", "Weight", "fixed")]
    yield ReportTable("Summary", "Weights of the ensemble", frame, headings, note, paper=True)


def difference_headings(report: ReportData, label: str = "Difference in RMSE") -> list[Heading]:
    return [
        Heading("rmse_difference", report.with_unit(label)),
        Heading("low", "from", group="95 % interval"),
        Heading("high", "to", group="95 % interval"),
    ]


def comparisons(report: ReportData) -> Iterator[ReportTable]:
    headings = [text("other", "Against"), *difference_headings(report), VERDICT]
    note = f"A negative difference favours the selected model. {baseline_note(report)}"
    title = f"The selected model against the others, on the same {report.starred(report.part)} rows"
    yield ReportTable(
        "Leaderboard",
        title,
        report.table("comparisons"),
        headings,
        f"{note} {report.star_note([report.part])}",
    )
