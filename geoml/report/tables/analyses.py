"""Scores by fold, the tests between models, the ablation and the learning curve."""

from collections.abc import Iterator

import pandas as pd

from geoml.report.report_data import ReportData
from geoml.report.table import Heading, ReportTable, count, filled, text
from geoml.report.tables.ranking import VERDICT, difference_headings, metric_format
from geoml.wording import percent

_MOST_FOLDS_ACROSS = 10
_PAIRS_SHOWN = 60
_TEST = "Nadeau and Bengio's corrected t test, which allows for the rows that the folds' fits share"


def fold_scores(report: ReportData) -> Iterator[ReportTable]:
    frame = report.table("folds")
    if frame.empty:
        return
    part = frame["part"].iloc[0]
    by_fold = frame.pivot(index="model", columns=["repeat", "fold"], values="rmse").loc[report.labels]
    columns = {f"fold {number}": by_fold[key] for number, key in enumerate(by_fold.columns, start=1)}
    if len(columns) > _MOST_FOLDS_ACROSS or frame["repeat"].any():
        columns = {"least": by_fold.min(axis=1), "most": by_fold.max(axis=1)}
    columns |= {"mean": by_fold.mean(axis=1, skipna=False), "SD": by_fold.std(axis=1, skipna=False)}
    table = pd.DataFrame(columns).sort_values("mean").reset_index()
    table["selected"] = table["model"] == report.selected
    group = report.metric_label("rmse")
    headings = [text("model", "Model"), *(Heading(key, key, group=group) for key in columns)]
    title = f"The error in each of {by_fold.shape[1]} folds of the {report.starred(part)} rows"
    note = f"The selected model is in bold. {report.star_note([part])}".strip()
    yield ReportTable("Tests", title, table, headings, note, paper=True)


def model_tests(report: ReportData) -> Iterator[ReportTable]:
    frame = report.table("model_tests")
    if frame.empty:
        return
    part = frame["part"].iloc[0]
    headings = [
        text("model", "Model"),
        text("other", "Against"),
        *difference_headings(report),
        Heading("t", "t", "fixed"),
        Heading("p", "alone", "fixed", "p"),
        Heading("p_holm", "Holm", "fixed", "p"),
        VERDICT,
    ]
    note = (
        f"By {_TEST}. The verdict is at 5 %, after Holm's correction for all pairs; the interval is for one "
        "pair alone. It asks whether a method would win again on other training rows, and so is stricter "
        f"than a comparison of the fitted models. {report.star_note([part])}"
    )
    title = f"Every pair of models, on the folds of the {report.starred(part)} rows"
    yield ReportTable("Tests", title, frame, headings, note.strip(), keys=2, shown=_PAIRS_SHOWN, paper=True)


def _scores(report: ReportData, frame: pd.DataFrame) -> list[Heading]:
    names = dict.fromkeys([*report.metrics, "rmse"])
    return filled(frame, [Heading(name, report.metric_label(name), metric_format(name)) for name in names])


def _failures(frame: pd.DataFrame, key: str) -> str:
    failed = frame[frame["status"] != "ok"]
    return "".join(f" {name} {status}." for name, status in zip(failed[key], failed["status"], strict=True))


def by_loss(report: ReportData) -> pd.DataFrame:
    """The ablation's rows under the inputs' titles: all inputs first, and then the greatest loss."""
    frame = report.table("ablation")
    if frame.empty:
        return frame
    frame["left_out"] = frame["left_out"].replace({column.name: column.title for column in report.inputs})
    trials = frame.iloc[1:].sort_values("rmse_difference", ascending=False, kind="stable")
    return pd.concat([frame.iloc[:1], trials])


def ablation(report: ReportData) -> Iterator[ReportTable]:
    frame = by_loss(report)
    if frame.empty:
        return
    headings = [
        text("left_out", "Left out"),
        *_scores(report, frame),
        *difference_headings(report, "Rise in RMSE"),
        Heading("p_holm", "p (Holm)", "fixed"),
        VERDICT,
    ]
    note = (
        f"Fitted again on the same folds, with the same parameters, and judged by {_TEST}. An input takes "
        f"those derived from it along.{_failures(frame, 'left_out')}"
    )
    yield ReportTable("Analyses", f"{report.selected} without some inputs", frame, headings, note, paper=True)


def more_rows_text(report: ReportData) -> str:
    """Whether more specimens would help, and by how much."""
    frame = report.table("learning_curve").query("status == 'ok'")
    ahead = frame[frame["extrapolated"]]
    if ahead.empty:
        return "Too few sizes could be fitted to tell what more specimens would gain."
    now, doubled = ahead.to_dict("records")
    *smaller, whole = frame[~frame["extrapolated"]].to_dict("records")
    half = min(smaller, key=lambda row: abs(2 * row["rows"] - whole["rows"]))
    gain = 1 - doubled["rmse"] / now["rmse"] if now["rmse"] else 0.0
    change = "a clear fall" if half["verdict"] == "worse" else "within noise, so the forecast is rough"
    return (
        f"If the curve holds, twice as many specimens, {doubled['rows']:,.0f} in place of "
        f"{now['rows']:,.0f}, would lower the RMSE by about {percent(gain)}, from "
        f"{report.amount(now['rmse'])} to {report.amount(doubled['rmse'])}. "
        f"From {half['rows']:,.0f} rows to {whole['rows']:,.0f} it was "
        f"measured to go from {report.amount(half['rmse'])} to {report.amount(whole['rmse'])}, which is "
        f"{change}."
    )


def learning_curve(report: ReportData) -> Iterator[ReportTable]:
    frame = report.table("learning_curve")
    if frame.empty:
        return
    note = more_rows_text(report)
    frame = frame.assign(
        rows=frame["rows"].round().astype(int),
        how=frame["extrapolated"].map({True: "extrapolated", False: "measured"}),
    )
    headings = [
        count("rows", "Rows fitted"),
        *_scores(report, frame),
        Heading("train_rmse", report.with_unit("RMSE of the fitted rows")),
        *filled(frame, difference_headings(report, "RMSE above the largest fit")),
        text("how", "It is"),
    ]
    title = f"Learning curve of {report.selected}"
    yield ReportTable("Analyses", title, frame, headings, note + _failures(frame, "rows"), paper=True)
