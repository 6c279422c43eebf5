"""The best models of one split, with the domain and the intervals that they are saved with."""

from dataclasses import replace
from functools import cache

import numpy as np

from geoml.arrays import Floats
from geoml.evaluation.blanks import fit_widening
from geoml.evaluation.domain import Domain, fit_domain
from geoml.evaluation.error_scale import Forecast
from geoml.evaluation.formula_bounds import Correction, FormulaCalibration, needs_student
from geoml.evaluation.intervals import Calibration, calibrate
from geoml.evaluation.linearised import LinearisedFit
from geoml.evaluation.mean_error import Agreement, lasting_share, mean_leverage
from geoml.evaluation.trends import TrendSettings
from geoml.models.preprocessing import fit_joint_encoding
from geoml.predictors.blend import Blend
from geoml.predictors.inputs_read import inputs_read
from geoml.predictors.prepared import Encoding
from geoml.runs.model import SavedModels, blend_forecast
from geoml.spec.rules import out_of_sample_part
from geoml.spec.schema import ENSEMBLE
from geoml.study.fitting.candidates import Candidate
from geoml.study.selection.model_selection import BestModel, ModelSelection


def calibrated_models(selection: ModelSelection) -> SavedModels:
    table = selection.plan.study.table
    train = selection.plan.split.train
    groups = None if table.groups is None else table.groups[train]
    every_input = frozenset(range(len(table.schema.inputs)))
    law = None
    if table.schema.filled_by("median", "model"):
        law = fit_joint_encoding(table.X[train], table.y[train], table.schema.inputs, groups)

    @cache
    def domain_without(unused: frozenset[int]) -> Domain:
        return fit_domain(table.X[train], table.schema.inputs, groups, unused, law)

    whole = domain_without(frozenset())
    predictors = {label: model.predictor for label, model in selection.best_models.items()}
    domains = {}
    for label, predictor in predictors.items():
        # A constant reads nothing, yet stands only for rows like those tested.
        read = inputs_read(predictor, len(every_input)) or every_input
        unused = every_input - read
        if unused and not _has_given_inputs(selection, label):
            domains[label] = replace(whole, unused=tuple(sorted(unused)), judges_unused=True)
        else:
            domains[label] = domain_without(unused)
    return SavedModels(
        schema=table.schema,
        domain=whole,
        predictors=predictors,
        calibrations={label: _calibrate(selection, label, domain, law) for label, domain in domains.items()},
        selected=selection.selected,
        own_domains={label: domain for label, domain in domains.items() if domain is not whole},
        curves={
            label: tuple(map(_curve_of, entry.candidates))
            for label, entry in selection.entries.items()
            if any(map(_curve_of, entry.candidates))
        },
    )


def _has_given_inputs(selection: ModelSelection, label: str) -> bool:
    """A user's formula says that other inputs do not matter. A search only saw no effect in its rows."""
    entries = selection.plan.study.spec.entries
    members = entries.values() if label == ENSEMBLE else [entries[label]]
    return all(entry.kind == "curve" for entry in members)


def _curve_of(candidate: Candidate) -> LinearisedFit | None:
    """What has standard errors in `coefficients.csv` gets bands from the same covariance."""
    fit = candidate.whole
    return fit.linearised if fit and fit.tables.get("coefficients") else None


def _calibrate(selection: ModelSelection, label: str, domain: Domain, law: Encoding | None) -> Calibration:
    """A formula also keeps its covariance, which gives it bounds where its errors are too few to rank."""
    study = selection.plan.study
    scale = study.table.schema.scale
    uncorrected = Correction(scale, scale.log)
    winner = None if label == ENSEMBLE else selection.entries[label].winner
    if not (winner and winner.whole and (fit := winner.whole.linearised)):
        return _from_errors(selection, label, domain, law, uncorrected)[0]
    published = not winner.parameters
    own = Correction(scale, fit.linearisation.log, fit.bias)
    ranked, agreement = _from_errors(selection, label, domain, law, own if published else uncorrected)
    correction = own if published or needs_student(ranked, fit, published) else uncorrected
    # The covariance of a form that was searched for leaves out the doubt about the form.
    trusted = study.spec.entries[label].kind == "curve" and not agreement.shows_misfit
    calibration = FormulaCalibration.of(ranked, fit, correction, published, trusted)
    tested = study.table.X[selection.plan.split.train]
    return replace(calibration, trend_settings=TrendSettings.of(tested, study.table.schema.inputs))


def _out_of_sample(model: BestModel, part: str) -> Floats:
    """Where no rows are held out, each row as predicted without its block, if the kind gives that."""
    if part != "train":
        return model.predictions[part]
    return np.full(len(model.predictions[part]), np.nan) if model.left_out is None else model.left_out


def _from_errors(
    selection: ModelSelection, label: str, domain: Domain, law: Encoding | None, correction: Correction
) -> tuple[Calibration, Agreement]:
    """Intervals from a model's out-of-sample errors, and how far the errors of like rows agree."""
    table = selection.plan.study.table
    split = selection.plan.split
    model = selection.best_models[label]
    part = out_of_sample_part(split.parts)
    rows = split.parts[part]
    predicted = _out_of_sample(model, part)
    y = correction.to_errors(table.y[rows])
    centres = np.where(np.isnan(y), np.nan, correction.centre(predicted))
    forecast = Forecast(domain.used_part(table.X[rows]), centres)
    if label == ENSEMBLE and isinstance(model.predictor, Blend):
        members = [each.predictions[part] for name, each in selection.best_models.items() if name != ENSEMBLE]
        disagreeing = blend_forecast(model.predictor, forecast.X, members.__getitem__)
        forecast = disagreeing._replace(predicted=predicted)
    groups = None if table.groups is None else selection.plan.study.partition.blocks[rows]
    nonnegative = table.schema.scale.nonnegative and not correction.log
    blanks = None
    if law:
        units = len(rows) if groups is None else len(np.unique(groups))
        blanks = fit_widening(
            law, domain.unused, model.predictor, table.X[rows], table.y[rows] - predicted, units
        )
    calibration = calibrate(
        domain.space,
        forecast,
        y,
        folds=split.folds,
        groups=groups,
        nonnegative=nonnegative,
        blanks=blanks,
        trended=tuple(index for index, column in enumerate(table.schema.inputs) if column.trend),
    )
    errors = y - forecast.predicted
    if correction.log and calibration.scale:
        calibration = replace(calibration, scale=calibration.scale.for_logarithms(domain.space, y, errors))
    agreement = Agreement.of(domain.space.place(forecast.X), errors, groups)
    leverage = 0.0  # the rows of a group are held out together, and so are not predicted from each other
    if groups is None:
        fitted = correction.to_errors(table.y[split.train]) - correction.centre(model.predictions["train"])
        leverage = mean_leverage(fitted, errors)
    return replace(calibration, lasting_share=lasting_share(agreement, leverage)), agreement
