"""FRM tables, weights, and the comparison of the selected model with the rest."""

import re
from collections.abc import Iterator

import pandas as pd

from geoml.evaluation.metrics import METRICS
from geoml.report.report_data import ReportData
from geoml.report.table import Heading, ReportTable, Style, filled, text

_SHADING = "A darker cell has a higher rate, and FRM is the sum of the rates."
_BEST_SHOWN = 15
_KEY = r"(?:^|; )(\w+)="


def metric_style(name: str) -> Style:
    return "fixed" if METRICS[name].best == "high" and name != "vaf" else "aligned"


def rated(frame: pd.DataFrame) -> list[tuple[str, str]]:
    """The part and the metric of each criterion of FRM."""
    names = [name.removesuffix("_rate") for name in frame.columns if name.endswith("_rate")]
    return [(part, metric) for part, _, metric in (name.partition("_") for name in names)]


def with_fallbacks(frame: pd.DataFrame, key: str = "model") -> pd.DataFrame:
    """Says where the reference optimum stands in for an optimizer's answer."""
    return frame.assign(**{key: frame[key].where(~frame["fallback"], frame[key] + " (fallback)")})


def _frm_table(
    f: ReportData, sheet: str, title: str, frame: pd.DataFrame, name: Heading, bold: str
) -> ReportTable:
    headings = [name, Heading("frm", "FRM", "measured", rates="frm")]
    for part, metric in rated(frame):
        key = f"{part}_{metric}"
        label, style = f.metric_label(metric), metric_style(metric)
        headings.append(Heading(key, label, style, f.starred(part), f"{key}_rate"))
    frame = with_fallbacks(frame, name.key).sort_values(["frm", "selected"], ascending=False, kind="stable")
    note = f"{_SHADING} {bold} is in bold. {f.star_note(part for part, _ in rated(frame))}".strip()
    shown = 50 if name.key == "model" else _BEST_SHOWN
    return ReportTable(sheet, title, frame, headings, note, keys=2, shown=shown, paper=True)


def leaderboard(f: ReportData) -> Iterator[ReportTable]:
    board, name = f.table("leaderboard"), text("model", "Model")
    yield _frm_table(f, "Leaderboard", "Leaderboard", board, name, "The selected model")


def candidates(f: ReportData) -> Iterator[ReportTable]:
    frame = f.table("candidates")

    for label, entry in frame[frame["status"] == "ok"].groupby("model", sort=False):
        if len(entry) > 1:
            # The parameters' names head the column, and its cells keep only their values.
            name = text("setting", ", ".join(re.findall(_KEY, entry["setting"].iloc[0])))
            entry = entry.assign(setting=entry["setting"].str.replace(_KEY, ", ", regex=True).str[2:])
            yield _frm_table(f, "Candidates", f"Candidates of {label}", entry, name, "The winner")


def failures(f: ReportData) -> Iterator[ReportTable]:
    frame = f.table("candidates").query("status != 'ok'")
    headings = [text("model", "Model"), text("setting", "Candidate"), text("status", "Cause")]
    yield ReportTable("Candidates", "Candidates that failed", frame, filled(frame, headings), shown=10)


def weights(f: ReportData) -> Iterator[ReportTable]:
    if (frame := f.table("weights")).empty:
        return
    ensemble, first = f.ensemble, frame.iloc[0]
    note = "" if ensemble.method == "mean" else f"Fitted on the {ensemble.part} predictions."
    note += " Fallback: these are the reference optimum's." * bool(first["fallback"])
    frame = frame.sort_values("weight", ascending=False, kind="stable")
    if first["intercept"]:
        frame = pd.concat([frame, pd.DataFrame([{"model": "(intercept)", "weight": first["intercept"]}])])
    headings = [text("model", "Model"), Heading("weight", "Weight", "fixed")]
    yield ReportTable("Summary", "Weights of the ensemble", frame, headings, note, paper=True)


def comparisons(f: ReportData) -> Iterator[ReportTable]:
    headings = [
        text("other", "Against"),
        Heading("rmse_difference", f.in_units("Difference in RMSE")),
        Heading("low", "from", group="95 % interval"),
        Heading("high", "to", group="95 % interval"),
        text("verdict", "It is"),
    ]
    note = "A negative difference favours the selected model. (mean) always predicts the training mean."
    title = f"The selected model against the others, on the same {f.starred(f.part)} rows"
    yield ReportTable(
        "Leaderboard", title, f.table("comparisons"), headings, f"{note} {f.star_note([f.part])}"
    )
