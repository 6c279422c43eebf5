"""The opening of the report, in plain words."""

from collections.abc import Iterator
from typing import NamedTuple

from geoml.evaluation.bootstrap import LEAST_BLOCKS
from geoml.evaluation.diagnostics import model_factor
from geoml.report.report_data import ReportData
from geoml.report.tables.accuracy import class_scores
from geoml.runs.model import LEVEL
from geoml.runs.synthetic import SYNTHETIC
from geoml.wording import counted, fixed, joined, percent, rounded

# How the report's own notices begin. They describe one drawing, and so the next does not repeat them.
OWN_NOTICE = "Report: "
_FEWEST_IN_CLASS = 5


class KeyFigure(NamedTuple):
    label: str
    value: str
    remark: str


def _with_unit(f: ReportData, value: float | None) -> str:
    return f"{rounded(value, 3)} {f.target.unit or ''}".strip() if value is not None else rounded(value)


def error_of(f: ReportData, label: str) -> str:
    return _with_unit(
        f, next(row[f"{f.part}_rmse"] for row in f.records("leaderboard") if row["model"] == label)
    )


def _model(f: ReportData) -> str:
    if f.selected in f.info.kinds:
        return f"The selected model is {f.selected}: {f.described(f.selected)}."
    way = {"weighted": "a weighted average", "mean": "the plain average", "stacking": "a linear combination"}
    members = f.table("weights").query("weight != 0")["model"]
    return f"The selected model is the {f.selected}: {way[f.ensemble.method]} of {joined(members)}."


def _rows(f: ReportData) -> str:
    count = f"{f.headline.rows:,}"
    if f.part == "train":
        return f"the {count} rows of the study, none of which was held out"
    if f.spec.split.outer:
        return f"all {count} rows, each predicted by a study that never saw it"
    rows = (
        f"{count} rows predicted out of fold" if f.part == "cv" else counted(f.headline.rows, f"{f.part} row")
    )
    if f.headline.used_for_choosing:
        return f"{rows}, which also helped to choose it"
    return rows if f.part == "cv" else f"{rows} that had no part in fitting or choosing it"


def _interval(f: ReportData) -> str:
    low, high = f.headline.rmse_low, f.headline.rmse_high
    return "" if low is None else f"95 % interval {rounded(low, 3)} to {_with_unit(f, high)}"


def sentences(f: ReportData) -> Iterator[str]:
    headline, interval = f.headline, _interval(f)
    yield _model(f)
    yield (
        f"On {_rows(f)}, its typical error in {f.target.name} (RMSE) is {_with_unit(f, headline.rmse)}"
        + f" ({interval})" * bool(interval)
        + f". Always predicting the mean would err by {_with_unit(f, headline.baseline_rmse)}."
    )
    if not interval and f.part != "train" and headline.rmse is not None:
        yield f"The RMSE has no interval, as it rests on fewer than {LEAST_BLOCKS} {f.unit_of_chance}."
    if headline.rmse_sd is not None:
        yield (
            f"Over {f.spec.split.repeats} shuffles of the folds its RMSE averages "
            f"{_with_unit(f, headline.rmse_mean)}, with an SD of {rounded(headline.rmse_sd, 2)}."
        )
    if f.by:
        yield from _within_classes(f)


def _within_classes(f: ReportData) -> Iterator[str]:
    classes = list(class_scores(f, f.selected, f.part))
    rows = [row for row in classes if row["rows"] >= _FEWEST_IN_CLASS and row["r2"] == row["r2"]]
    if len(rows) > 1:
        worst, *_, best = sorted(rows, key=lambda row: row["r2"])
        which = f"the classes of {f.by}"
        if len(rows) < len(classes):
            which = f"the {len(rows)} of {len(classes)} classes of {f.by} that have enough of those rows"
        yield (
            f"Within {which}, R² runs from "
            f"{fixed(worst['r2'], 2)} ({worst['class']}) to {fixed(best['r2'], 2)} ({best['class']}); "
            f"pooled, it is {fixed(f.headline.r2, 2)}."
        )


def key_figures(f: ReportData) -> Iterator[KeyFigure]:
    headline, each = f.headline, f.of(f.selected)
    part = "in-sample" if f.part == "train" else f.part + ", used for choosing" * headline.used_for_choosing
    yield KeyFigure(f"RMSE, {part}", _with_unit(f, headline.rmse), _interval(f))
    yield KeyFigure(f"R², {part}", fixed(headline.r2), f"on {counted(headline.rows, 'row')}")
    if headline.coverage is not None:
        width = f"on average {_with_unit(f, headline.width)} wide"
        yield KeyFigure(f"Inside {percent(LEVEL)} intervals", percent(headline.coverage), width)
    if (factor := model_factor(each.measured, each.predicted)).rows > max(1, 0.9 * len(each.rows)):
        yield KeyFigure(
            "Model factor", fixed(factor.mean, 2), f"COV {fixed(factor.cov, 2)}; measured / predicted"
        )


def notices(f: ReportData) -> list[str]:
    found = [
        *[SYNTHETIC] * f.synthetic,
        *(text for text in f.info.notices if not text.startswith(OWN_NOTICE)),
    ]
    if choosing := f.info.choosing_parts:
        found.append(
            f"Scores marked * are of {joined(choosing)} rows, which were used for choosing the model. "
            "That flatters them."
        )
    for verdict in f.info.checks:
        outcome = "passed" if verdict.passed else "FAILED"
        found.append(f"The check {verdict.check} {outcome}: the value is {rounded(verdict.value, 6)}.")
    return list(dict.fromkeys(found))
