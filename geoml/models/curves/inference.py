"""What the linearised fit says of the coefficients and of unseen rows."""

import math
from dataclasses import dataclass

import numpy as np

from geoml.arrays import Floats, Ints, Mask
from geoml.evaluation.student import student_95
from geoml.models.curves.problem import Problem

# A combination of coefficients with less effect than this, relative to the strongest, has none.
_NO_EFFECT = 1e-11
# A block with a leverage this near 1 decides a coefficient alone.
_FULL_LEVERAGE = 1e-9


@dataclass(frozen=True)
class Inference:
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
    jacobian = problem.jacobian(values) * ~at_bound
    sizes = np.abs(jacobian).max(axis=0, initial=np.finfo(float).tiny)
    directions, inverse, determined = _decompose(jacobian / sizes)
    rows, rank = directions.shape
    left_out, scores = _without_blocks(directions, residuals, blocks)
    # Exact fits are not to be ranked on their rounding noise.
    squares = max(float(residuals @ residuals), 1e-24 * float(problem.y @ problem.y), 1e-300)
    if grouped:
        errors, freedom = np.linalg.norm(scores @ inverse.T, axis=0), len(scores) - 1
        # Rows of one group repeat each other, so a coefficient buys more fit by chance (Takeuchi 1976).
        excess = max(0.0, float((scores**2).sum()) * (rows - rank) / squares - rank)
    else:
        freedom, excess = rows - rank, 0.0
        errors = np.linalg.norm(inverse, axis=1) * np.linalg.norm(residuals) / math.sqrt(freedom)
    errors = np.where(determined & (not grouped or len(scores) > max(rank, 1)), errors / sizes, np.nan)
    return Inference(
        standard_errors=errors,
        margins=errors * student_95(max(freedom, 1)),
        at_bound=at_bound,
        identifiable=determined | at_bound,
        aicc=_aicc(squares, rows, rank + int(at_bound.sum())) + 2 * excess,
        left_out=None if np.isnan(left_out).any() else problem.y - left_out,
    )


def _decompose(jacobian: Floats) -> tuple[Floats, Floats, Mask]:
    """An orthonormal basis Q of J, the map from Q's coordinates to coefficients, and which those decide."""
    left, strengths, right = np.linalg.svd(jacobian, full_matrices=False)
    real = strengths > _NO_EFFECT * strengths.max(initial=0)
    determined = np.linalg.norm(right[~real], axis=0) < 1e-4
    return left[:, real], right[real].T / strengths[real], determined


def _without_blocks(directions: Floats, residuals: Floats, blocks: Ints) -> tuple[Floats, Floats]:
    """With H a block's own part of the hat matrix: (I - H)^-1 e, and each block's Q'(I - H)^-1/2 e.

    The first is the residual of a refit without the block. The second gives the CR2 sandwich
    (Bell and McCaffrey 2002), which is not biased low when groups are few.
    """
    _, codes, counts = np.unique(blocks, return_inverse=True, return_counts=True)
    by_block = codes.argsort(kind="stable")
    left_out, scores = residuals.copy(), []
    for size in np.unique(counts):
        members = by_block[counts[codes[by_block]] == size].reshape(-1, size)
        left, strengths, right = np.linalg.svd(directions[members], full_matrices=False)
        spare = np.where(1 - strengths**2 > _FULL_LEVERAGE, 1 - strengths**2, np.nan)
        along = np.vecdot(left.mT, residuals[members][:, None])
        left_out[members] += np.vecdot(left, (along * (1 / spare - 1))[:, None])
        scores.append(np.vecdot(right.mT, np.nan_to_num(along * strengths / np.sqrt(spare))[:, None]))
    return left_out, np.concatenate(scores)


def _aicc(squares: float, rows: int, coefficients: int) -> float:
    fitted = coefficients + 1  # with the variance
    if rows <= fitted + 1:
        return math.nan
    return rows * math.log(squares / rows) + 2 * fitted * rows / (rows - fitted - 1)
