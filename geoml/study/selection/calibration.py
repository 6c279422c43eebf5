"""The finalists of one split, with the domain and the intervals that they are saved with."""

import numpy as np

from geoml.evaluation.domain import Domain, fit_domain
from geoml.evaluation.error_scale import Forecast
from geoml.evaluation.intervals import Calibration, calibrate
from geoml.predictors.blend import Blend
from geoml.runs.model import SavedModels, blend_forecast
from geoml.spec.rules import out_of_sample_part
from geoml.spec.schema import ENSEMBLE
from geoml.study.fitting.planning import Planner
from geoml.study.selection.model_selection import ModelSelection


def calibrated_models(contest: ModelSelection, planner: Planner) -> SavedModels:
    table = planner.study.table
    domain = fit_domain(table.X[planner.split.train], table.schema.inputs)
    return SavedModels(
        schema=table.schema,
        domain=domain,
        predictors={label: finalist.predictor for label, finalist in contest.finalists.items()},
        calibrations={label: _calibrate(contest, label, domain, planner) for label in contest.finalists},
        selected=contest.selected,
    )


def _calibrate(contest: ModelSelection, label: str, domain: Domain, planner: Planner) -> Calibration:
    table, split, finalist = planner.study.table, planner.split, contest.finalists[label]
    part = out_of_sample_part(split.parts)
    rows, predicted = split.parts[part], finalist.predictions[part]
    if part == "train":
        predicted = np.full(len(rows), np.nan) if finalist.left_out is None else finalist.left_out
    forecast = Forecast(table.X[rows], predicted)
    if label == ENSEMBLE and isinstance(finalist.predictor, Blend):
        members = [each.predictions[part] for name, each in contest.finalists.items() if name != ENSEMBLE]
        forecast = blend_forecast(finalist.predictor, forecast.X, members.__getitem__)._replace(
            predicted=predicted
        )
    return calibrate(
        domain.space,
        forecast,
        table.y[rows],
        folds=split.folds,
        groups=None if table.groups is None else planner.study.partition.blocks[rows],
        nonnegative=table.schema.scale.nonnegative,
    )
