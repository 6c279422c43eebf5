"""A real-coded genetic algorithm.

Each child has two parents, each the better of two members drawn at random. With the probability
`crossover`, each of its coordinates is uniform on the parents' interval, widened by half at each end
(BLX-0.5, Eshelman and Schaffer 1993). Each coordinate then mutates with the probability `mutation`, by a
normal step that shrinks over the search. The best of the parents and the children survive.
"""

import numpy as np
from pydantic import Field

from geoml.arrays import Floats
from geoml.optimizers.algorithm import Algorithm
from geoml.optimizers.settings import OptimizerSettings
from geoml.optimizers.state import SearchState

_WIDENING = 0.5
_FIRST_STEP = 0.2  # of the box


class GeneticSettings(OptimizerSettings):
    name: str = Field("ga", description="A real-coded genetic algorithm.")
    crossover: float = Field(0.9, ge=0, le=1, description="The share of children that blend two parents.")
    mutation: float = Field(0.2, ge=0, le=1, description="The share of coordinates that mutate.")


def search(state: SearchState, settings: GeneticSettings) -> None:
    x = state.per_coordinate()
    values = state.evaluate(x)
    for progress in state.rounds():
        mother = _tournament(state, x, values)
        father = _tournament(state, x, values)
        blend = (1 + 2 * _WIDENING) * state.per_coordinate() - _WIDENING
        crosses = state.per_member() < settings.crossover
        children = mother + crosses * blend * (father - mother)

        mutates = state.per_coordinate() < settings.mutation
        step = _FIRST_STEP * (1 - progress) ** 2
        children += mutates * step * state.normal(state.population, state.dimensions)

        values = np.concatenate([values, state.evaluate(children)], axis=1)
        survivors = values.argsort(axis=1, kind="stable")[:, : state.population]
        x = state.pick(np.concatenate([x, children], axis=1), survivors)
        values = state.pick(values, survivors)


def _tournament(state: SearchState, x: Floats, values: Floats) -> Floats:
    first = state.integers(state.population, state.population)
    second = state.integers(state.population, state.population)
    return state.pick(x, np.where(state.pick(values, first) <= state.pick(values, second), first, second))


ALGORITHM = Algorithm(
    "a real-coded genetic algorithm (Eshelman and Schaffer 1993)",
    GeneticSettings,
    search,
    population=30,
    iterations=300,
)
