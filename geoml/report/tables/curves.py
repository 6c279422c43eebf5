"""Fitted and published equations."""

from collections.abc import Iterator

from geoml.report.report_data import ReportData
from geoml.report.table import Heading, ReportTable, count, filled, text
from geoml.report.tables.ranking import with_fallbacks

_MODEL = text("model", "Model")
_FORM = text("formula", "Form")


def equations(report: ReportData) -> Iterator[ReportTable]:
    frame = report.table("equations")
    if frame.empty:
        return
    candidates = report.table("candidates")
    # Under `outer` only the winners have a test score.
    part = next(part for part in (report.part, *reversed(report.parts)) if f"{part}_rmse" in candidates)
    scores = candidates[["model", "candidate", f"{part}_r2", f"{part}_rmse"]]
    frame = with_fallbacks(frame.merge(scores, on=["model", "candidate"]))
    group = f"{report.starred(part)} rows"
    headings = [
        _MODEL,
        text("equation", "Equation"),
        Heading(f"{part}_r2", "R²", "fixed", group),
        Heading(f"{part}_rmse", report.metric_label("rmse"), group=group),
        count("size", "Size"),
        Heading("aicc", "AICc"),
        text("citation", "Source"),
        text("published", "Its authors report"),
    ]
    note = "Each entry's winner is in bold."
    if frame["simplest"].any() and frame["aicc"].count() > 1:
        simplest = frame[frame["simplest"]].iloc[0]
        note += (
            f" The simplest within noise of the best, by AICc: {simplest['model']}, {simplest['formula']}."
        )
    yield ReportTable(
        "Equations", "Equations", frame, filled(frame, headings), f"{note} {report.star_note([part])}"
    )


def front(report: ReportData) -> Iterator[ReportTable]:
    frame = report.table("front")
    if frame.empty:
        return
    frame = frame[frame["selected"]]
    frame = frame.assign(selected=frame["delivered"])
    part = frame["part"].iloc[0] if len(frame) else "train"
    rmse = report.metric_label("rmse")
    headings = [_MODEL, count("size", "Size"), text("equation", "Equation")]
    headings.append(Heading("train_rmse", "train", group=rmse))
    note = "The delivered one is in bold: on the training rows, it is the simplest within noise of the best."
    if part != "train":
        headings.append(Heading("rmse", part, group=rmse))
    if part == "cv":
        note += " For the cv error, the search was repeated without each fold."
    yield ReportTable("Equations", "The best equation of each size", frame, headings, note, keys=2)


def chosen_inputs(report: ReportData) -> Iterator[ReportTable]:
    frame = report.table("equation_inputs")
    if frame.empty:
        return
    frame = frame[frame["selected"] & (frame["used"] | (frame["chosen"] > 0))]
    frame = frame.assign(
        selected=frame["used"],
        used=frame["used"].map({True: "yes", False: "no"}),
        share=[
            f"{chosen} of {folds}" if folds else "" for chosen, folds in frame[["chosen", "folds"]].values
        ],
    )
    headings = [
        _MODEL,
        text("column", "Input"),
        text("used", "In the equation"),
        text("share", "Chosen in folds"),
        Heading("vif", "VIF"),
    ]
    note = (
        "An input that few folds choose may be there by chance. With a variance inflation factor (VIF) over "
        "5, it moves with the equation's other inputs, and its term says little by itself."
    )
    yield ReportTable("Equations", "The equation's inputs", frame, filled(frame, headings), note, keys=2)


def coefficients(report: ReportData) -> Iterator[ReportTable]:
    frame = report.table("coefficients")
    if frame.empty:
        return
    headings = [
        _MODEL,
        _FORM,
        text("coefficient", "Coefficient"),
        Heading("value", "Value", "measured"),
        Heading("standard_error", "Standard error", "rounded"),
        Heading("lower", "from", "rounded", "95 % interval"),
        Heading("upper", "to", "rounded", "95 % interval"),
        text("note", "Note"),
    ]
    frame = with_fallbacks(frame)
    yield ReportTable("Equations", "Coefficients", frame, filled(frame, headings), keys=3, paper=True)


def robustness(report: ReportData) -> Iterator[ReportTable]:
    headings = [_MODEL, _FORM, text("fit", "Fit"), count("rows", "Rows fitted")]
    headings += [Heading(name, report.metric_label(name)) for name in ("rmse", "mae", "bias")]
    title = "Errors with and without 20 % of the rows"
    note = "Both fits are scored on all training rows."
    yield ReportTable("Equations", title, report.table("robustness"), headings, note, shown=0)
