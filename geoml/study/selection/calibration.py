"""The best models of one split, with the domain and the intervals that they are saved with."""

from functools import cache

import numpy as np

from geoml.evaluation.domain import Domain, fit_domain
from geoml.evaluation.error_scale import Forecast
from geoml.evaluation.intervals import Calibration, calibrate
from geoml.predictors.blend import Blend
from geoml.predictors.inputs_read import inputs_read
from geoml.runs.model import SavedModels, blend_forecast
from geoml.spec.rules import out_of_sample_part
from geoml.spec.schema import ENSEMBLE
from geoml.study.selection.model_selection import ModelSelection


def calibrated_models(selection: ModelSelection) -> SavedModels:
    table = selection.plan.study.table
    train = selection.plan.split.train
    groups = None if table.groups is None else table.groups[train]
    every_input = frozenset(range(len(table.schema.inputs)))

    @cache
    def domain_without(unused: frozenset[int]) -> Domain:
        return fit_domain(table.X[train], table.schema.inputs, groups, unused)

    whole = domain_without(frozenset())
    predictors = {label: model.predictor for label, model in selection.best_models.items()}
    domains = {}
    for label, predictor in predictors.items():
        # A constant reads nothing, yet stands only for rows like those tested.
        read = inputs_read(predictor, len(every_input)) or every_input
        domains[label] = domain_without(every_input - read)
    return SavedModels(
        schema=table.schema,
        domain=whole,
        predictors=predictors,
        calibrations={label: _calibrate(selection, label, domain) for label, domain in domains.items()},
        selected=selection.selected,
        own_domains={label: domain for label, domain in domains.items() if domain is not whole},
    )


def _calibrate(selection: ModelSelection, label: str, domain: Domain) -> Calibration:
    table, split, model = selection.plan.study.table, selection.plan.split, selection.best_models[label]
    part = out_of_sample_part(split.parts)
    rows, predicted = split.parts[part], model.predictions[part]
    if part == "train":
        predicted = np.full(len(rows), np.nan) if model.left_out is None else model.left_out
    forecast = Forecast(domain.used_part(table.X[rows]), predicted)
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
