"""What the linearised fit says of the coefficients and of unseen rows."""

import math
from dataclasses import dataclass

import numpy as np

from geoml.arrays import Floats, Ints, Mask
from geoml.evaluation.covariance import CoefficientCovariance, Decomposition
from geoml.evaluation.left_out import can_spare_every_block, left_out_residuals
from geoml.models.curves.problem import Problem

_LEVEL = 0.95
# Residuals below this share of the results are rounding noise, on which exact fits are not to be ranked.
_ROUNDING = 1e-12
_LEAST_SQUARES_SUM = 1e-300  # has a logarithm


@dataclass(frozen=True)
class Inference:
    covariance: CoefficientCovariance
    standard_errors: Floats  # NaN where there is none
    margins: Floats  # half of each 95 % interval
    at_bound: Mask
    identifiable: Mask
    aicc: float
    left_out: Floats | None  # each row predicted without its block; None if some block cannot be spared


def infer(problem: Problem, values: Floats, blocks: Ints, grouped: bool) -> Inference:
    """For unweighted rows. A coefficient at its bound is held there; `grouped` makes the block the unit."""
    residuals = problem.y - problem.predict(values)
    at_bound = (values <= problem.lower) | (values >= problem.upper)
    fit = Decomposition.of(problem.jacobian(values) * ~at_bound)
    covariance = CoefficientCovariance.of(fit, residuals, blocks if grouped else None)
    each_alone = np.eye(len(values))
    left_out = None
    if can_spare_every_block(fit.basis, blocks):
        left_out = problem.y - left_out_residuals(fit.basis, residuals, blocks)
    return Inference(
        covariance=covariance,
        standard_errors=np.where(fit.identifiable, covariance.standard_errors(each_alone), np.nan),
        margins=np.where(fit.identifiable, covariance.confidence_margins(each_alone, _LEVEL), np.nan),
        at_bound=at_bound,
        identifiable=fit.identifiable | at_bound,
        aicc=_aicc(problem.y, residuals, covariance, held=int(at_bound.sum())),
        left_out=left_out,
    )


def _aicc(y: Floats, residuals: Floats, covariance: CoefficientCovariance, held: int) -> float:
    """n ln(RSS/n) + 2Kn/(n - K - 1), with K the coefficients and the variance (Hurvich and Tsai 1989).

    Rows of one group repeat each other, so a coefficient buys more fit by chance. With groups the
    coefficients therefore count as tr(V J'J) / s², if that is more than their number (Takeuchi 1976).
    """
    rows = len(y)
    rank = covariance.to_coefficients.shape[1]
    fitted = rank + held + 1
    if rows <= fitted + 1:
        return math.nan
    squares = max(float(residuals @ residuals), _ROUNDING**2 * float(y @ y), _LEAST_SQUARES_SUM)
    aicc = rows * math.log(squares / rows) + 2 * fitted * rows / (rows - fitted - 1)
    if covariance.group_leverages is None:
        return aicc
    effective = float((covariance.root**2).sum()) * (rows - rank) / squares
    return aicc + 2 * max(0.0, effective - rank)
