"""The finalists of one split, with the domain and the intervals that they are saved with."""

import numpy as np

from geoml.evaluation.domain import Domain, fit_domain
from geoml.evaluation.intervals import Calibration, calibrate
from geoml.runs.model import SavedModels
from geoml.spec.rules import out_of_sample_part
from geoml.study.contest import Contest, Finalist
from geoml.study.planning import Planner


def calibrated_models(contest: Contest, planner: Planner) -> SavedModels:
    table = planner.study.table
    domain = fit_domain(table.X[planner.split.train], table.schema.inputs)
    return SavedModels(
        schema=table.schema,
        domain=domain,
        predictors={label: finalist.predictor for label, finalist in contest.finalists.items()},
        calibrations={label: _calibrate(each, domain, planner) for label, each in contest.finalists.items()},
        selected=contest.selected,
    )


def _calibrate(finalist: Finalist, domain: Domain, planner: Planner) -> Calibration:
    table, split = planner.study.table, planner.split
    part = out_of_sample_part(split.parts)
    rows, predicted = split.parts[part], finalist.predictions[part]
    if part == "train":
        predicted = np.full(len(rows), np.nan) if finalist.left_out is None else finalist.left_out
    return calibrate(
        domain,
        table.X[rows],
        table.y[rows],
        predicted,
        folds=split.folds,
        groups=None if table.groups is None else planner.study.partition.blocks[rows],
        nonnegative=bool(table.y[split.train].min() >= 0),
    )
