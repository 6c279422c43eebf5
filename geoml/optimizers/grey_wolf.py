"""Grey wolves: the pack closes in on the three best points so far."""

import numpy as np
from pydantic import Field

from geoml.optimizers.algorithm import Algorithm
from geoml.optimizers.settings import OptimizerSettings
from geoml.optimizers.state import SearchState

_LEADERS = 3


class GreyWolfSettings(OptimizerSettings):
    name: str = Field("gwo", description="The grey wolf optimizer.")


def search(arena: SearchState, settings: GreyWolfSettings) -> None:
    x = arena.per_coordinate()
    known, known_values = x, arena.evaluate(x)
    for progress in arena.rounds():
        top = known_values.argsort(axis=1, kind="stable")[:, :_LEADERS]
        leaders, leader_values = arena.pick(known, top), arena.pick(known_values, top)
        a = 2 * (1 - progress)
        # Leaders on the second axis, wolves on the third. Repeating is faster than broadcasting here.
        q = leaders[:, :, None].repeat(arena.population, axis=2)
        distance = np.abs(2 * arena.uniform(*q.shape[1:]) * q - x[:, None])
        x = (q - a * (2 * arena.uniform(*q.shape[1:]) - 1) * distance).mean(axis=1)
        known_values = np.concatenate([leader_values, arena.evaluate(x)], axis=1)
        known = np.concatenate([leaders, x], axis=1)


ALGORITHM = Algorithm(
    "the grey wolf optimizer (Mirjalili, Mirjalili and Lewis 2014)",
    GreyWolfSettings,
    search,
    population=20,
    iterations=500,
)
