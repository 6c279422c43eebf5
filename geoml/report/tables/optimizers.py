"""What the searches reached, and whether the optimizers differ."""

from collections.abc import Iterator

from geoml.report.report_data import ReportData
from geoml.report.table import Heading, ReportTable, count, filled, text
from geoml.report.tables.ranking import with_fallbacks

_PROBLEM = text("problem", "Problem")


def searches(report: ReportData) -> Iterator[ReportTable]:
    if report.table("convergence").empty:  # what was solved outright was not searched for
        return
    repeats = report.table("optimizers")
    frame = repeats.groupby(["model", "problem", "optimizer", "best_known"], sort=False, as_index=False).agg(
        repeats=("repeat", "size"),
        evaluations=("evaluations", "median"),
        best=("objective", "min"),
        median=("objective", "median"),
        worst=("objective", "max"),
        fallback=("fallback", "any"),
    )
    summary = report.table("optimizer_summary")
    if len(summary):
        keys = ["model", "problem", "best"]
        frame = frame.merge(summary[[*keys, "share_reached"]].drop_duplicates(keys), on=keys, how="left")
    ends = ("best", "median", "worst") if len(summary) else ("best",)
    headings = [
        text("model", "Model"),
        _PROBLEM,
        text("optimizer", "Optimizer"),
        count("repeats", "Repeats"),
        count("evaluations", "Evaluations"),
        *(Heading(key, key, "measured", "Objective") for key in ends),
        Heading("best_known", "best known", "measured", "Objective"),
        Heading("share_reached", "Within 0.1 %", "percent"),
    ]
    note = "For weights and coefficients the best known value is the reference optimum; tuning has none."
    frame = with_fallbacks(frame)
    yield ReportTable(
        "Optimizers", "What each search reached", frame, filled(frame, headings), note, keys=3, paper=True
    )


def tests(report: ReportData) -> Iterator[ReportTable]:
    frame = report.table("optimizer_tests")
    if frame.empty:
        return
    headings = [
        _PROBLEM,
        text("test", "Test"),
        text("models", "Of"),
        Heading("p_value", "p", "rounded"),
        Heading("p_holm", "p, after Holm", "rounded"),
        text("verdict", "Verdict"),
    ]
    overall = frame["test"] == "Friedman"
    with_difference = frame["problem"][overall & frame["differ"]]
    telling = frame[overall | frame["problem"].isin(with_difference)]
    note = "Pairs are listed where the Friedman test finds a difference; report.xlsx has them all."
    yield ReportTable("", "Do the optimizers differ?", telling, filled(telling, headings), note, keys=3)
    yield ReportTable("Optimizers", "Tests between the optimizers", frame, headings, shown=0)
