"""Levenberg-Marquardt from many starts at once, inside bounds."""

import numpy as np

from geoml.arrays import Floats
from geoml.models.curves.projection import Local, Projection

_FIRST_DAMPING, _LEAST_DAMPING, _UNDAMPED = 1e-2, 1e-13, 1e-7


def descend(projection: Projection, starts: Floats, steps: int, tolerance: float) -> tuple[Floats, Floats]:
    """Where each start gets to, and its cost. One stops when it can gain under `tolerance` of its cost."""
    problem, searched = projection.problem, projection.searched
    lower, upper = problem.lower[searched], problem.upper[searched]
    state = projection.at(starts)
    damping = np.full(len(starts), _FIRST_DAMPING)
    typical = np.abs(starts[:, searched])
    moving = np.flatnonzero(np.isfinite(state.cost) & searched.any())
    for _ in range(steps):
        if not len(moving):
            break
        here = Local(*(field[moving] for field in state))
        position = here.values[:, searched]
        held = np.where(here.downhill < 0, position <= lower, position >= upper)
        step = _step(here, ~held * 1.0, np.abs(position) + typical[moving], damping[moving])
        here.values[:, searched] = (position + step).clip(lower, upper)
        trial = projection.at(here.values)
        better = trial.cost < here.cost
        for field, new in zip(state, trial, strict=True):
            field[moving[better]] = new[better]
        promised = np.vecdot(step, 2 * here.downhill - np.vecdot(here.curvature, step[:, None]))
        settled = ~(promised > tolerance * here.cost) & (~better | (damping[moving] < _UNDAMPED))
        kept = (here.cost - trial.cost) / promised
        change = np.where(better, np.where(kept > 0.6, 0.15, np.where(kept > 0.25, 0.7, 2.0)), 6.0)
        damping[moving] = np.maximum(damping[moving] * change, _LEAST_DAMPING)
        moving = moving[~settled]
    return state.values, state.cost


def _step(here: Local, free: Floats, size: Floats, damping: Floats) -> Floats:
    # Marquardt's scaling, plus a term that keeps a coefficient with little effect from leaping out of reach.
    restraint = np.where(size > 0, here.cost[:, None] / size**2, 0)
    scale = np.nan_to_num(free / np.sqrt(here.curvature.diagonal(axis1=1, axis2=2) + restraint), posinf=0)
    system = np.nan_to_num(here.curvature * scale[:, None] * scale[..., None], posinf=0, neginf=0)
    system += damping[:, None, None] * np.eye(scale.shape[1])
    return scale * np.linalg.solve(system, (here.downhill * scale)[..., None])[..., 0]
