"""Differential evolution, rand/1/bin: a mutant is one other member plus the difference of two more.

The difference is scaled by F from (0.5, 1). The mutant is crossed with the member, and kept if better.
"""

import numpy as np
from pydantic import Field

from geoml.arrays import Floats
from geoml.optimizers.algorithm import Algorithm
from geoml.optimizers.settings import OptimizerSettings
from geoml.optimizers.state import SearchState


class EvolutionSettings(OptimizerSettings):
    name: str = Field("de", description="Differential evolution.")
    population: int | None = Field(
        None, ge=4, le=10_000, description="The number of trial solutions in each iteration."
    )
    crossover: float = Field(0.9, ge=0, le=1, description="The share of coordinates taken from the mutant.")


def search(state: SearchState, settings: EvolutionSettings) -> None:
    x = state.per_coordinate()
    values = state.evaluate(x)
    for _ in state.rounds():
        base, plus, minus = others(state, x, 3)
        step = 0.5 + 0.5 * state.per_member()  # F
        mutants = base + step * (plus - minus)
        state.keep_better(x, values, cross(state, x, mutants, settings.crossover))


def others(state: SearchState, x: Floats, count: int) -> list[Floats]:
    """For each member, `count` different other members: those that follow it in a random ring."""
    ring = state.uniform(state.population).argsort(axis=1)
    place = ring.argsort(axis=1)
    shuffled = state.pick(x, ring)
    return [state.pick(shuffled, (place + ahead) % state.population) for ahead in range(1, count + 1)]


def cross(state: SearchState, x: Floats, mutants: Floats, share: Floats | float) -> Floats:
    """Binomial crossover, with at least one coordinate from the mutant."""
    forced = state.integers(state.dimensions, state.population, 1) == np.arange(state.dimensions)
    return np.where(forced | (state.per_coordinate() < share), mutants, x)


ALGORITHM = Algorithm(
    "differential evolution (Storn and Price 1997)", EvolutionSettings, search, population=30, iterations=300
)
