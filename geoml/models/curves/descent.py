"""Levenberg-Marquardt from many starts at once, inside bounds."""

import numpy as np

from geoml.arrays import Floats, Mask
from geoml.models.curves.projection import LocalModel, Projection

_FIRST_DAMPING = 1e-2
_LEAST_DAMPING = 1e-13
_UNDAMPED = 1e-7  # below this, a step is as good as Gauss-Newton's
# The damping is multiplied by one of these after a step, by the share of its promised gain that it kept.
_GOOD_SHARE = 0.6
_FAIR_SHARE = 0.25
_AFTER_GOOD = 0.15
_AFTER_FAIR = 0.7
_AFTER_POOR = 2.0
_AFTER_FAILED = 6.0


def descend(projection: Projection, starts: Floats, steps: int, tolerance: float) -> tuple[Floats, Floats]:
    """Where each start gets to, and its cost. One stops when it can gain under `tolerance` of its cost."""
    searched = projection.searched
    lower = projection.problem.lower[searched]
    upper = projection.problem.upper[searched]
    state = projection.at(starts)
    damping = np.full(len(starts), _FIRST_DAMPING)
    typical = np.abs(starts[:, searched])
    moving = np.flatnonzero(np.isfinite(state.cost) & searched.any())
    for _ in range(steps):
        if not len(moving):
            break
        here = LocalModel(*(field[moving] for field in state))
        position = here.values[:, searched]
        held_by_bound = np.where(here.downhill < 0, position <= lower, position >= upper)
        step = _step(here, ~held_by_bound, np.abs(position) + typical[moving], damping[moving])
        here.values[:, searched] = (position + step).clip(lower, upper)
        trial = projection.at(here.values)
        better = trial.cost < here.cost
        for field, new in zip(state, trial, strict=True):
            field[moving[better]] = new[better]
        promised = np.vecdot(step, 2 * here.downhill - np.vecdot(here.curvature, step[:, None]))
        settled = ~(promised > tolerance * here.cost) & (~better | (damping[moving] < _UNDAMPED))
        kept_share = (here.cost - trial.cost) / promised
        change = np.select(
            [~better, kept_share > _GOOD_SHARE, kept_share > _FAIR_SHARE],
            [_AFTER_FAILED, _AFTER_GOOD, _AFTER_FAIR],
            _AFTER_POOR,
        )
        damping[moving] = np.maximum(damping[moving] * change, _LEAST_DAMPING)
        moving = moving[~settled]
    return state.values, state.cost


def _step(here: LocalModel, free: Mask, size: Floats, damping: Floats) -> Floats:
    """Solves (J'J + damping * D) step = J'e for the free coefficients (Marquardt 1963).

    D is the diagonal of J'J plus cost / size², which keeps a coefficient with little effect from leaping
    out of reach.
    """
    ridge = np.where(size > 0, here.cost[:, None] / size**2, 0)
    scale = np.nan_to_num(free / np.sqrt(here.curvature.diagonal(axis1=1, axis2=2) + ridge), posinf=0)
    system = np.nan_to_num(here.curvature * scale[:, None] * scale[..., None], posinf=0, neginf=0)
    system += damping[:, None, None] * np.eye(scale.shape[1])
    return scale * np.linalg.solve(system, (here.downhill * scale)[..., None])[..., 0]
