"""The methods section on what was done with the fitted models."""

from collections.abc import Iterator

from geoml.evaluation.formula_bounds import FormulaCalibration
from geoml.evaluation.intervals import tails
from geoml.report.report_data import ReportData
from geoml.runs.model import LEVEL
from geoml.wording import counted, exact_percent, joined, percent


def _prediction_intervals(report: ReportData) -> Iterator[str]:
    calibration = report.models.calibrations[report.selected]
    if isinstance(calibration, FormulaCalibration) and calibration.is_parametric:
        yield from calibration.assumptions(tails(LEVEL)[0])
    elif report.headline.coverage is not None:
        method = "conformal, from out-of-sample errors"
        if "cv" in report.parts:
            method = "cross-conformal (Vovk 2015)"
        yield f"The {percent(LEVEL)} prediction intervals are {method}."
        yield from calibration.assumptions(tails(LEVEL)[0])


def uncertainty(report: ReportData) -> Iterator[str]:
    known = report.table("leaderboard").dropna(axis="columns", how="all")
    if parts := [part for part in report.parts if f"{part}_rmse_low" in known]:
        yield (
            f"The {joined(parts)} scores have 95 % intervals from resampling {report.resampled_unit} "
            "(Efron and Tibshirani 1993)."
        )
    if len(report.table("model_tests")):
        yield (
            "Each two models were compared on their folds by the corrected resampled t test (Nadeau and "
            "Bengio 2003), with a correction for multiple pairs (Holm 1979)."
        )
    yield from _prediction_intervals(report)
    yield "Errors are also shown as REC curves (Bi and Bennett 2003) and in a Taylor diagram (Taylor 2001)."
    if len(report.table("optimizer_tests")):
        yield (
            "Optimizers were compared by the Friedman test (Friedman 1937) and by Wilcoxon tests (Wilcoxon "
            "1945) with a correction for multiple pairs (Holm 1979)."
        )


def sites_and_blanks(report: ReportData) -> Iterator[str]:
    if "model" in report.models.schema.missing.values():
        yield (
            "Blank inputs were filled with their expected values, given the row's other inputs, under a "
            "joint normal law of the transformed columns. Intervals were widened for what a row lacks."
        )
    if report.spec.dataset.site or report.info.updates:
        yield (
            "A site's own tests correct the predictions there through a Gaussian process on the model's "
            "errors (Rasmussen and Williams 2006)."
        )
    for update in report.info.updates:
        tests = counted(update.tests, "test")
        yield f"Added after the study, with no model fitted again: {tests} of {update.file}."


def inputs(report: ReportData) -> Iterator[str]:
    if not report.inputs:
        return
    if report.importance_part:
        yield "Inputs were judged by cosine amplitude and by permutation importance (Breiman 2001)."
    if explanation := report.finished_explanation:
        found = explanation.shapley
        how = "exactly" if found.exact else "from random orders of the inputs"
        background = f"the {len(report.train):,} training rows"
        if found.background < len(report.train):
            background = f"{found.background:,} of {background}, and centred on all of them"
        yield (
            f"Shapley values (Lundberg and Lee 2017) of {report.explained} were computed {how} for "
            f"{len(found.rows):,} rows, against a background of {background}."
        )
        if explanation.tied:
            yield f"In them and in the responses, tied inputs moved together: {explanation.tied_text}."


def fitted_again(report: ReportData) -> Iterator[str]:
    asked = report.spec.analyses
    if asked.ablation:
        yield (
            f"In an ablation, {report.selected} was fitted again on the same folds without an input or a set "
            "of inputs, and the change was tested on those folds (Nadeau and Bengio 2003; Holm 1979)."
        )
    if curve := asked.learning_curve:
        shares = joined(map(exact_percent, sorted(curve.shares)), len(curve.shares))
        yield (
            f"For a learning curve, {report.selected} was fitted on {shares} of "
            f"each fold's {report.resampled_unit}, in {counted(curve.draws, 'random draw')}."
        )
        extrapolated = report.table("learning_curve")["extrapolated"]
        smaller_sizes = (~extrapolated).sum() - 1
        if smaller_sizes < len(curve.shares):
            yield "Shares that left too few rows, or repeated a size, were passed over."
        if extrapolated.any():
            yield (
                "Its mean squared error was extrapolated as a constant plus a power of the rows "
                "(Cortes et al. 1994)."
            )
    if asked.ablation or asked.learning_curve:
        yield "These fits kept the parameters, and any weights, that the study had chosen."
