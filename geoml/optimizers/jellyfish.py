"""Jellyfish search: drift with the ocean current early, move within the swarm later."""

import numpy as np
from pydantic import Field

from geoml.arrays import Floats
from geoml.optimizers.algorithm import Algorithm
from geoml.optimizers.settings import OptimizerSettings
from geoml.optimizers.state import SearchState


class JellyfishSettings(OptimizerSettings):
    name: str = Field("js", description="Jellyfish search.")
    beta: float = Field(3.0, gt=0, le=1000, description="The swarm's spread in the ocean current.")
    gamma: float = Field(0.1, gt=0, le=1000, description="The length of a passive move.")


def search(arena: SearchState, settings: JellyfishSettings) -> None:
    x = _logistic_start(arena)
    values = arena.evaluate(x)
    size = arena.population
    for progress in arena.rounds():
        control = np.abs((1 - progress) * (2 * arena.per_member() - 1))
        current = arena.best - settings.beta * arena.per_member() * x.mean(axis=1, keepdims=True)
        other = (np.arange(size) + 1 + arena.integers(size - 1, size)) % size
        towards = np.where(arena.pick(values, other) <= values, 1.0, -1.0)[..., None]
        active = towards * (arena.pick(x, other) - x)

        drifts = control >= 0.5
        passive = ~drifts & (arena.per_member() > 1 - control)
        step = arena.per_coordinate() * np.where(drifts, current, active)
        moved = x + np.where(passive, settings.gamma * arena.per_member(), step)
        arena.keep_better(x, values, moved - np.floor(moved))  # wrapped round the box


def _logistic_start(arena: SearchState) -> Floats:
    """Each jellyfish is 4z(1 - z) of the last. A 53-bit draw all but never hits the map's fixed points."""
    chain = [arena.uniform(arena.dimensions)]
    for _ in range(arena.population - 1):
        chain.append(4 * chain[-1] * (1 - chain[-1]))
    return np.stack(chain, axis=1)


ALGORITHM = Algorithm(
    "jellyfish search (Chou and Truong 2021)", JellyfishSettings, search, population=50, iterations=500
)
