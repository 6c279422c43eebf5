"""Blending the entries' winners."""

from collections.abc import Mapping, Sequence

import numpy as np

from geoml.arrays import Floats, Ints, derive_seed
from geoml.optimizers.record import SearchRecord
from geoml.optimizers.weights import fit_weights
from geoml.predictors.blend import Blend
from geoml.spec.schema import EnsembleSettings
from geoml.study.fitting.candidates import Candidate
from geoml.study.fitting.planning import Planner
from geoml.study.selection.blend_weights import error_gram

_RIDGE_PENALTIES = np.logspace(-4, 2, 25)


def fit_ensemble(
    winners: Sequence[Candidate], settings: EnsembleSettings, planner: Planner
) -> tuple[Blend, Mapping[str, Floats], SearchRecord | None]:
    """The blend, its predictions for each part, and the record of the search for its weights."""
    study, split = planner.study, planner.split
    members = {part: np.column_stack([w.predictions[part] for w in winners]) for part in split.parts}
    rows = split.parts[str(settings.part)]
    # The whole part, and then the part without each fold, whose weights score that fold.
    subsets = [np.arange(len(rows))]
    if settings.part != "validation":
        subsets += [np.flatnonzero(split.folds != fold) for fold in range(split.fold_count)]
    predicted, y = members[str(settings.part)], study.table.y[rows]
    record = None
    if settings.method == "weighted":
        errors, blocks = predicted - y[:, None], study.partition.blocks[rows]
        grams = np.array([error_gram(errors[subset], blocks[subset], settings.shrink) for subset in subsets])
        optimizer = settings.optimizer or study.spec.optimizer
        weights, record = fit_weights(grams, optimizer, derive_seed(study.spec.seed, "weights"))
        fitted = [(each, 0.0) for each in weights]
    elif settings.method == "stacking":
        fitted = [ridge_stack(predicted[subset], y[subset]) for subset in subsets]
    else:
        fitted = [(np.full(len(winners), 1 / len(winners)), 0.0)]
    predictors = tuple(winner.predictor for winner in winners)
    floored = any(study.spec.entries[winner.label].transform.nonnegative for winner in winners)
    scale = study.table.schema.scale
    nonnegative = floored and not scale.log and bool(study.table.y[split.train].min() >= 0)
    blends = [Blend(predictors, weights, intercept, nonnegative, scale) for weights, intercept in fitted]
    predictions = {part: _combine(blends[0], columns) for part, columns in members.items()}
    for fold, blend in enumerate(blends[1:]):
        held: Ints = np.flatnonzero(split.folds == fold)
        predictions["cv"][held] = _combine(blend, members["cv"][held])
    return blends[0], predictions, record


def _combine(blend: Blend, columns: Floats) -> Floats:
    return blend.combine(lambda member: columns[:, member], len(columns))


def ridge_stack(predicted: Floats, y: Floats) -> tuple[Floats, float]:
    """Coefficients and intercept of a ridge regression, with the penalty that does best leaving one out."""
    centre = predicted.mean(axis=0)
    U, singular, Vt = np.linalg.svd(predicted - centre, full_matrices=False)
    projected = U.T @ (y - y.mean())
    # In units of the target's spread, so that the result does not depend on its units.
    penalties = _RIDGE_PENALTIES * (len(y) * y.var() or 1.0)

    def left_out_error(penalty: float) -> float:
        kept = singular**2 / (singular**2 + penalty)
        residuals = y - y.mean() - U @ (kept * projected)
        return float(np.sum((residuals / (1 - 1 / len(y) - U**2 @ kept)) ** 2))

    penalty = min(penalties, key=left_out_error)
    weights = Vt.T @ (singular / (singular**2 + penalty) * projected)
    return weights, float(y.mean() - centre @ weights)
