"""The opening of the report, in plain words."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from geoml.evaluation.diagnostics import model_factor
from geoml.evaluation.metrics import METRICS
from geoml.report import plain_words
from geoml.report.report_data import ReportData
from geoml.report.tables.accuracy import class_scores
from geoml.runs.model import LEVEL
from geoml.runs.synthetic import SYNTHETIC
from geoml.wording import as_factor, counted, fixed, joined, percent, rounded

# How the report's own notices begin. They describe one drawing, and so the next does not repeat them.
OWN_NOTICE = "Report: "
_FEWEST_IN_CLASS = 5
FRACTILE = 0.05
_USUAL_TESTS = 5  # of a site
_LEAST_SHARE_WITH_FACTOR = 0.9  # of the rows, for the model factor to speak for them


class KeyFigure(NamedTuple):
    label: str
    value: str
    remark: str


def _amount(report: ReportData, value: float | None) -> str:
    if value is None or report.scale.log or not report.target.unit:
        return rounded(value, 3)
    return f"{rounded(value, 3)} {report.target.unit}"


def error_words(report: ReportData, rmse: float) -> str:
    if report.scale.log:
        return f"{rounded(rmse, 3)} in {report.scale.name_of(report.target.title)}, or {as_factor(rmse)}"
    return _amount(report, rmse)


def error_of(report: ReportData, label: str) -> str:
    return error_words(report, report.scores_of(label)[f"{report.part}_rmse"])


def beside_selected(report: ReportData, label: str) -> str:
    """How another model's error compares, on the same rows."""
    return (
        f"It is not the selected model. Its typical error (RMSE) is {error_of(report, label)}. "
        f"That of the selected model, {plain_words.model(report, report.selected)}, "
        f"is {error_of(report, report.selected)}."
    )


def _rows(report: ReportData) -> str:
    count = f"{report.headline.rows:,}"
    if report.part == "train":
        return f"the {count} rows of the study, none of which was held out"
    if report.spec.split.outer:
        return f"all {count} rows, each predicted by a model that was fitted and chosen without it"
    if report.part == "cv":
        rows = f"{count} rows predicted out of fold"
    else:
        rows = counted(report.headline.rows, f"{report.part} row")
    if report.headline.used_for_choosing:
        return f"{rows}, which also helped to choose it"
    if report.part == "cv":
        return rows
    return f"{rows} that had no part in fitting or choosing it"


def _cv_error(report: ReportData) -> str:
    headline = report.headline
    interval = _interval(report, headline.cv_rmse_low, headline.cv_rmse_high)
    return f"{_amount(report, headline.cv_rmse)} ({interval})"


def _interval(report: ReportData, low: float | None, high: float | None) -> str:
    return "" if low is None else f"95 % interval {rounded(low, 3)} to {_amount(report, high)}"


def sentences(report: ReportData) -> Iterator[str]:
    headline = report.headline
    interval = _interval(report, headline.rmse_low, headline.rmse_high)
    error = _amount(report, headline.rmse)
    if interval:
        error += f" ({interval})"
    scored = report.scale.name_of(report.target.title)
    yield from _updates(report)
    yield f"The selected model is {plain_words.model(report, report.selected)}."
    yield (
        f"On {_rows(report)}, its typical error in {scored} (RMSE) is {error}. "
        f"Always predicting the mean would err by {_amount(report, headline.baseline_rmse)}."
    )
    if report.scale.log and headline.rmse is not None:
        yield f"The model typically predicts {report.target.title} within {as_factor(headline.rmse)}."
    if report.question:
        yield f"Related rows were held out together, so this is the error {report.question}."
    if headline.cv_rmse is not None:
        yield (
            f"On the {report.info.parts['cv']:,} rows predicted out of fold, the model's RMSE is "
            f"{_cv_error(report)}. The two differ by more than chance, so neither should be quoted alone."
        )
    if not interval and report.part != "train" and headline.rmse is not None:
        yield f"The RMSE has no interval, as it rests on too few {report.resampled_unit}."
    if headline.rmse_sd is not None:
        yield (
            f"Over {report.spec.split.repeats} shuffles of the folds its RMSE averages "
            f"{_amount(report, headline.rmse_mean)}, with an SD of {rounded(headline.rmse_sd, 2)}."
        )
    if report.by:
        yield from _within_classes(report)
    if not report.inputs:
        yield from _characteristic_values(report)
    yield from _sites(report)
    yield from _best_addition(report)


def _updates(report: ReportData) -> Iterator[str]:
    for update in report.info.updates:
        yield f"The run {update.run} was updated with {counted(update.tests, 'test')} from {update.file}."
        before = _amount(report, update.rmse_before)
        error = f"On them, the RMSE of {report.scale.name_of(report.target.title)} was {before} before"
        if update.rmse_after != update.rmse_before:
            after = _amount(report, update.rmse_after)
            yield f"{error}, and is {after} with each left out of its own correction."
        elif update.rmse_before is not None:
            yield f"{error}. A score after it takes two different tests of a site."
    if report.info.updates:
        yield "The rest, equations included, describes the first study, without that correction."


def _characteristic_values(report: ReportData) -> Iterator[str]:
    """Of a constant."""
    for design_of, what in (("single", "one new result"), ("mean", "the mean of many")):
        columns, _ = report.models.answer(report.X[:1], report.selected, LEVEL, FRACTILE, design_of)
        if not math.isnan(value := float(columns["design"][0])):
            yield f"With a probability of {percent(FRACTILE)}, {what} lies below {rounded(value, 3)}."


def _sites(report: ReportData) -> Iterator[str]:
    for row in report.records("site_scatter"):
        if row["model"] == report.selected and not math.isnan(row["between_share"]):
            yield f"Of the error's variance, {percent(row['between_share'])} lies between sites."
    if rows := [row for row in report.records("site_tests") if row["tests"] <= _USUAL_TESTS]:
        before, after = rows[0], rows[-1]
        yield (
            f"At the {counted(after['sites'], 'site')} with rows enough to try it, "
            f"{counted(after['tests'], 'test')} from the site took "
            f"the RMSE from {_amount(report, before['rmse'])} to {_amount(report, after['rmse'])}. "
            f"The plain mean of those tests, with no model, gives {_amount(report, after['site_mean_rmse'])}."
        )


def _best_addition(report: ReportData) -> Iterator[str]:
    """For the commonest set of tests that another would improve."""
    titles = {column.name: column.title for column in report.inputs}
    for row in report.records("input_sets"):
        if row.get("narrowing", 0) > 0 and isinstance(row["inputs"], str) and row["inputs"]:
            tests = joined(titles.get(name, name) for name in row["inputs"].split("; "))
            yield (
                f"For a sample with {tests}, the best further test is "
                f"{titles[row['best_addition']]}, which narrows the interval by {percent(row['narrowing'])}."
            )
            return


def _within_classes(report: ReportData) -> Iterator[str]:
    classes = list(class_scores(report, report.selected, report.part))
    rows = [row for row in classes if row["rows"] >= _FEWEST_IN_CLASS and not math.isnan(row["r2"])]
    if len(rows) > 1:
        worst, *_, best = sorted(rows, key=lambda row: row["r2"])
        which = f"the classes of {report.by}"
        if len(rows) < len(classes):
            which = f"the {len(rows)} of {len(classes)} classes of {report.by} that have enough of those rows"
        yield (
            f"Within {which}, R² runs from "
            f"{fixed(worst['r2'], 2)} ({worst['class']}) to {fixed(best['r2'], 2)} ({best['class']}); "
            f"pooled, it is {fixed(report.headline.r2, 2)}."
        )


def key_figures(report: ReportData) -> Iterator[KeyFigure]:
    headline = report.headline
    part = report.part
    if part == "train":
        part = "in-sample"
    elif headline.used_for_choosing:
        part += ", used for choosing"
    of_logarithm = ""
    if report.scale.log:
        of_logarithm = f" of {report.scale.name_of(report.target.title)}"
        if headline.rmse is not None:
            yield KeyFigure("Typical error", as_factor(headline.rmse, prefix="× "), "too high or too low")
    yield KeyFigure(
        f"RMSE{of_logarithm}, {part}",
        _amount(report, headline.rmse),
        _interval(report, headline.rmse_low, headline.rmse_high),
    )
    if headline.cv_rmse is not None:
        interval = _interval(report, headline.cv_rmse_low, headline.cv_rmse_high)
        yield KeyFigure(
            f"RMSE{of_logarithm}, {report.starred('cv')}", _amount(report, headline.cv_rmse), interval
        )
    metric = report.spec.quoted_r2
    remark = f"on {counted(headline.rows, 'row')}"
    if metric != "r2":
        remark = f"the squared correlation, {remark}; 1 − SSE/SST is {fixed(headline.r2)}"
    r2 = report.scores_of(report.selected)[f"{report.part}_{metric}"]
    yield KeyFigure(f"{METRICS[metric].label}{of_logarithm}, {part}", fixed(r2), remark)
    if headline.coverage is not None:
        width = f"on average {_amount(report, headline.width)} wide"
        if report.scale.log and headline.width is not None:
            width = f"{as_factor(headline.width)} from end to end"
        yield KeyFigure(f"Inside {percent(LEVEL)} intervals", percent(headline.coverage), width)
    if not report.scale.log:  # over decades, a few gross misses decide a mean of ratios
        yield from _model_factor(report)


def _model_factor(report: ReportData) -> Iterator[KeyFigure]:
    scored = report.predictions_in_units(report.selected)
    factor = model_factor(scored.measured, scored.predicted)
    if factor.rows > max(1, _LEAST_SHARE_WITH_FACTOR * len(scored.rows)):
        yield KeyFigure(
            "Model factor", fixed(factor.mean, 2), f"COV {fixed(factor.cov, 2)}; measured / predicted"
        )


def notices(report: ReportData) -> list[str]:
    found = [SYNTHETIC] if report.synthetic else []
    found += [text for text in report.info.notices if not text.startswith(OWN_NOTICE)]
    for result in report.info.checks:
        outcome = "passed" if result.passed else "FAILED"
        found.append(f"The check {result.check} {outcome}: the value is {result.value_text}.")
    return list(dict.fromkeys(found))


def client_notices(report: ReportData) -> list[str]:
    return plain_words.notices(report, notices(report))
