"""Grey wolves: the pack closes in on the three best points so far.

Each leader q proposes q - A |C q - x| for a wolf x, with A = a (2r - 1) and C = 2r drawn for each coordinate,
while a falls from 2 to 0. The wolf moves to the mean of the three.
"""

import numpy as np
from pydantic import Field

from geoml.optimizers.algorithm import Algorithm
from geoml.optimizers.settings import OptimizerSettings
from geoml.optimizers.state import SearchState

_LEADERS = 3


class GreyWolfSettings(OptimizerSettings):
    name: str = Field("gwo", description="The grey wolf optimizer.")


def search(state: SearchState, settings: GreyWolfSettings) -> None:
    x = state.per_coordinate()
    known = x
    known_values = state.evaluate(x)
    for progress in state.rounds():
        top = known_values.argsort(axis=1, kind="stable")[:, :_LEADERS]
        leaders = state.pick(known, top)
        leader_values = state.pick(known_values, top)

        a = 2 * (1 - progress)
        # Leaders on the second axis, wolves on the third. Repeating is faster than broadcasting here.
        q = leaders[:, :, None].repeat(state.population, axis=2)
        C = 2 * state.uniform(*q.shape[1:])
        A = a * (2 * state.uniform(*q.shape[1:]) - 1)
        x = (q - A * np.abs(C * q - x[:, None])).mean(axis=1)

        known_values = np.concatenate([leader_values, state.evaluate(x)], axis=1)
        known = np.concatenate([leaders, x], axis=1)


ALGORITHM = Algorithm(
    "the grey wolf optimizer (Mirjalili, Mirjalili and Lewis 2014)",
    GreyWolfSettings,
    search,
    population=20,
    iterations=500,
)
