"""The best_models of one split, with the domain and the intervals that they are saved with."""

import numpy as np

from geoml.evaluation.domain import Domain, fit_domain
from geoml.evaluation.error_scale import Forecast
from geoml.evaluation.intervals import Calibration, calibrate
from geoml.predictors.blend import Blend
from geoml.runs.model import SavedModels, blend_forecast
from geoml.spec.rules import out_of_sample_part
from geoml.spec.schema import ENSEMBLE
from geoml.study.selection.model_selection import ModelSelection


def calibrated_models(selection: ModelSelection) -> SavedModels:
    table = selection.plan.study.table
    domain = fit_domain(table.X[selection.plan.split.train], table.schema.inputs)
    return SavedModels(
        schema=table.schema,
        domain=domain,
        predictors={label: model.predictor for label, model in selection.best_models.items()},
        calibrations={label: _calibrate(selection, label, domain) for label in selection.best_models},
        selected=selection.selected,
    )


def _calibrate(selection: ModelSelection, label: str, domain: Domain) -> Calibration:
    table, split, model = selection.plan.study.table, selection.plan.split, selection.best_models[label]
    part = out_of_sample_part(split.parts)
    rows, predicted = split.parts[part], model.predictions[part]
    if part == "train":
        predicted = np.full(len(rows), np.nan) if model.left_out is None else model.left_out
    forecast = Forecast(table.X[rows], predicted)
    if label == ENSEMBLE and isinstance(model.predictor, Blend):
        members = [each.predictions[part] for name, each in selection.best_models.items() if name != ENSEMBLE]
        forecast = blend_forecast(model.predictor, forecast.X, members.__getitem__)._replace(
            predicted=predicted
        )
    return calibrate(
        domain.space,
        forecast,
        table.y[rows],
        folds=split.folds,
        groups=None if table.groups is None else selection.plan.study.partition.blocks[rows],
        nonnegative=table.schema.scale.nonnegative,
    )
