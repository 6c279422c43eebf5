"""Which way the selected model moves with each input."""

from collections.abc import Iterator

import pandas as pd

from geoml.columns import TRENDS
from geoml.evaluation.trends import LEVEL_STEP, STEPS, trend_shares
from geoml.report.report_data import ReportData
from geoml.report.table import Heading, ReportTable, text

_GROUP = "Share of the domain in which the prediction"


def check(report: ReportData) -> Iterator[ReportTable]:
    predictor = report.models.predictors[report.selected]
    domain = report.models.domain_of(report.selected)
    X = report.X[report.train]
    target_sd = float(report.y[report.train].std())
    words = {sign: word for word, sign in TRENDS.items()}
    rows = [
        {"feature": column.title, "trend": words.get(column.trend, "")}
        | trend_shares(predictor.predict, domain, X, index, target_sd)._asdict()
        for index, column in enumerate(report.inputs)
        if column.levels is None
    ]
    if not rows:
        return
    headings = [text("feature", "Input")]
    note = (
        f"From tested rows, each input crosses its range in {STEPS} steps while the others stay. Steps far "
        f"from the tests are not counted, and a change under {100 * LEVEL_STEP:g} % of the target's standard "
        "deviation counts as level. "
    )
    if report.spec.dataset.trends:
        headings.append(text("trend", "Held to"))
    else:
        note += "If you know which way an input acts, declare it under dataset.trends."
    labels = {"rises": "rises", "falls": "falls", "level": "is level"}
    headings += [Heading(key, label, "percent", _GROUP) for key, label in labels.items()]
    title = f"Check of the trends of {report.selected}"
    yield ReportTable("Trends", title, pd.DataFrame(rows), headings, note.strip(), csv="trends")
