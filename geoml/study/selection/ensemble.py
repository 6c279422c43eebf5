"""Blending the entries' winners."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from geoml.arrays import Floats, derive_seed
from geoml.models.linear.ridge_path import RidgePath
from geoml.optimizers.record import SearchRecord
from geoml.optimizers.weights import fit_weights
from geoml.predictors.blend import Blend
from geoml.spec.schema import EnsembleSettings
from geoml.study.fitting.candidates import Candidate
from geoml.study.fitting.planning import SplitPlan
from geoml.study.selection.blend_weights import error_gram

_RIDGE_PENALTIES = np.logspace(-4, 2, 25)


@dataclass(frozen=True)
class FittedEnsemble:
    blend: Blend
    fold_blends: list[Blend]  # of the members without each fold, if the study keeps those
    fold_weights: list[Blend]  # what combines the members' predictions of each fold
    predictions: Mapping[str, Floats]  # by part
    search: SearchRecord | None  # for its weights


def fit_ensemble(winners: Sequence[Candidate], settings: EnsembleSettings, plan: SplitPlan) -> FittedEnsemble:
    """Each fold of `cv` is predicted with weights that were fitted without it."""
    study = plan.study
    split = plan.split
    members = {part: np.column_stack([each.predictions[part] for each in winners]) for part in split.parts}
    fitted, search = _fit_weights(members[str(settings.part)], settings, plan)
    predictors = tuple(winner.predictor for winner in winners)
    floored = any(study.spec.entries[winner.label].transform.nonnegative for winner in winners)
    scale = study.table.schema.scale
    nonnegative = floored and not scale.log and bool(study.table.y[split.train].min() >= 0)
    blend, *without_fold = (Blend(predictors, *each, nonnegative, scale) for each in fitted)
    predictions = {part: _combine(blend, columns) for part, columns in members.items()}
    for fold, fold_blend in enumerate(without_fold):
        held = np.flatnonzero(split.folds == fold)
        predictions["cv"][held] = _combine(fold_blend, members["cv"][held])
    fold_members = zip(*(winner.fold_predictors for winner in winners), strict=False)
    fold_weights = without_fold or [blend] * split.fold_count
    fold_blends = [replace(fold_weights[fold], members=own) for fold, own in enumerate(fold_members)]
    return FittedEnsemble(blend, fold_blends, fold_weights, predictions, search)


def _fit_weights(
    predicted: Floats, settings: EnsembleSettings, plan: SplitPlan
) -> tuple[list[tuple[Floats, float]], SearchRecord | None]:
    """Weights and an intercept for the whole part, and then for the part without each fold."""
    study = plan.study
    split = plan.split
    if settings.method == "mean":
        count = predicted.shape[1]
        return [(np.full(count, 1 / count), 0.0)], None
    rows = split.parts[str(settings.part)]
    y = study.table.y[rows]
    subsets = [np.arange(len(rows))]
    if settings.part != "validation":
        subsets += [np.flatnonzero(split.folds != fold) for fold in range(split.fold_count)]
    if settings.method == "stacking":
        return [ridge_stack(predicted[subset], y[subset]) for subset in subsets], None
    errors = predicted - y[:, None]
    blocks = study.partition.blocks[rows]
    grams = np.array([error_gram(errors[subset], blocks[subset], settings.shrink) for subset in subsets])
    optimizer = settings.optimizer or study.spec.optimizer
    weights, search = fit_weights(grams, optimizer, derive_seed(study.spec.seed, "weights"))
    return [(each, 0.0) for each in weights], search


def _combine(blend: Blend, columns: Floats) -> Floats:
    return blend.combine(lambda member: columns[:, member], len(columns))


def ridge_stack(predicted: Floats, y: Floats) -> tuple[Floats, float]:
    """Coefficients and intercept of a ridge regression, with the penalty that does best leaving one out."""
    centre = predicted.mean(axis=0)
    path = RidgePath(predicted - centre, y - y.mean())
    # In units of the target's spread, so that the result does not depend on its units.
    penalties = _RIDGE_PENALTIES * (len(y) * y.var() or 1.0)
    weights = path.coefficients(min(penalties, key=path.left_out_error))
    return weights, float(y.mean() - centre @ weights)
