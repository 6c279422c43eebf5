"""Whale optimization: encircle the best point, spiral in on it, or follow another whale.

With a falling from 2 to 0, each whale x draws A = a (2r - 1) and C = 2r. Half the time it moves to
q - A |C q - x|, where q is the best point if |A| < 1 and otherwise a random whale. The other half it
spirals to best + |best - x| exp(b l) cos(2 pi l), with l uniform on [-1, 1].

As in the paper's equations, A and C are vectors. So is l here: with one number for all coordinates, as in the
authors' program, a whale can move only along a diagonal, and stalls where the optimum lies across it.
"""

import numpy as np
from pydantic import Field

from geoml.optimizers.algorithm import Algorithm
from geoml.optimizers.settings import OptimizerSettings
from geoml.optimizers.state import SearchState


class WhaleSettings(OptimizerSettings):
    name: str = Field("woa", description="The whale optimization algorithm.")
    b: float = Field(1, ge=0, le=10, description="How fast the spiral widens.")


def search(state: SearchState, settings: WhaleSettings) -> None:
    x = state.per_coordinate()
    state.evaluate(x)
    for progress in state.rounds():
        a = 2 * (1 - progress)
        A = a * (2 * state.per_coordinate() - 1)
        C = 2 * state.per_coordinate()
        other = state.pick(x, state.integers(state.population, state.population))
        q = np.where(np.abs(A) < 1, state.best, other)
        encircling = q - A * np.abs(C * q - x)

        turn = 2 * state.per_coordinate() - 1  # l
        radius = np.abs(state.best - x) * np.exp(settings.b * turn)
        spiralling = state.best + radius * np.cos(2 * np.pi * turn)

        x = np.where(state.per_member() < 0.5, encircling, spiralling)
        state.evaluate(x)


ALGORITHM = Algorithm(
    "the whale optimization algorithm (Mirjalili and Lewis 2016)",
    WhaleSettings,
    search,
    population=30,
    iterations=500,
)
