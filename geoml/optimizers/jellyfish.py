"""Jellyfish search: drift with the ocean current early, move within the swarm later.

With the time control c = |(1 - t/T)(2r - 1)| at 0.5 or more, it drifts by R (best - beta r mean). Otherwise,
if r > 1 - c, it moves passively by gamma r. Otherwise it swims R times its distance from another: towards it
if that one is no worse, else away. Each r is a fresh uniform number, and R one for each coordinate.
"""

import numpy as np
from pydantic import Field

from geoml.arrays import Floats
from geoml.optimizers.algorithm import Algorithm
from geoml.optimizers.settings import OptimizerSettings
from geoml.optimizers.state import SearchState


class JellyfishSettings(OptimizerSettings):
    name: str = Field("js", description="Jellyfish search.")
    beta: float = Field(3.0, gt=0, le=1000, description="The distribution coefficient of the ocean current.")
    gamma: float = Field(
        0.1, gt=0, le=1000, description="The length of a passive move, as a share of the range."
    )


def search(state: SearchState, settings: JellyfishSettings) -> None:
    x = _logistic_start(state)
    values = state.evaluate(x)
    size = state.population
    for progress in state.rounds():
        control = np.abs((1 - progress) * (2 * state.per_member() - 1))
        current = state.best - settings.beta * state.per_member() * x.mean(axis=1, keepdims=True)
        other = (np.arange(size) + 1 + state.integers(size - 1, size)) % size
        towards = np.where(state.pick(values, other) <= values, 1.0, -1.0)[..., None]
        active = towards * (state.pick(x, other) - x)

        drifts = control >= 0.5
        passive = ~drifts & (state.per_member() > 1 - control)
        step = state.per_coordinate() * np.where(drifts, current, active)
        moved = x + np.where(passive, settings.gamma * state.per_member(), step)
        state.keep_better(x, values, moved - np.floor(moved))  # wrapped round the box


def _logistic_start(state: SearchState) -> Floats:
    """Each jellyfish is 4z(1 - z) of the last. A 53-bit draw all but never hits the map's fixed points."""
    chain = [state.uniform(state.dimensions)]
    for _ in range(state.population - 1):
        chain.append(4 * chain[-1] * (1 - chain[-1]))
    return np.stack(chain, axis=1)


ALGORITHM = Algorithm(
    "jellyfish search (Chou and Truong 2021)", JellyfishSettings, search, population=50, iterations=500
)
