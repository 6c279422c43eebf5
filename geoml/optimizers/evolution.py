"""Differential evolution, rand/1/bin: a mutant is one other member plus the difference of two more."""

import numpy as np
from pydantic import Field

from geoml.arrays import Floats
from geoml.optimizers.algorithm import Algorithm
from geoml.optimizers.settings import OptimizerSettings
from geoml.optimizers.state import SearchState


class EvolutionSettings(OptimizerSettings):
    name: str = Field("de", description="Differential evolution.")
    population: int | None = Field(None, ge=4, le=10_000, description="Points a round.")
    crossover: float = Field(0.9, ge=0, le=1, description="The share of coordinates taken from the mutant.")


def search(arena: SearchState, settings: EvolutionSettings) -> None:
    x = arena.per_coordinate()
    values = arena.evaluate(x)
    for _ in arena.rounds():
        base, plus, minus = others(arena, x, 3)
        mutants = base + (0.5 + 0.5 * arena.per_member()) * (plus - minus)
        arena.keep_better(x, values, cross(arena, x, mutants, settings.crossover))


def others(arena: SearchState, x: Floats, count: int) -> list[Floats]:
    """For each member, `count` different other members: those that follow it in a random ring."""
    ring = arena.uniform(arena.population).argsort(axis=1)
    place = ring.argsort(axis=1)
    shuffled = arena.pick(x, ring)
    return [arena.pick(shuffled, (place + ahead) % arena.population) for ahead in range(1, count + 1)]


def cross(arena: SearchState, x: Floats, mutants: Floats, share: Floats | float) -> Floats:
    """Binomial crossover, with at least one coordinate from the mutant."""
    forced = arena.integers(arena.dimensions, arena.population, 1) == np.arange(arena.dimensions)
    return np.where(forced | (arena.per_coordinate() < share), mutants, x)


ALGORITHM = Algorithm(
    "differential evolution (Storn and Price 1997)", EvolutionSettings, search, population=30, iterations=300
)
