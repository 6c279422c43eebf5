"""Uniform random points: the baseline that any other optimizer must beat."""

from pydantic import Field

from geoml.optimizers.algorithm import Algorithm
from geoml.optimizers.settings import OptimizerSettings
from geoml.optimizers.state import SearchState


class RandomSettings(OptimizerSettings):
    name: str = Field("random", description="Random search.")


def search(state: SearchState, settings: RandomSettings) -> None:
    for _ in state.rounds():
        state.evaluate(state.per_coordinate())


ALGORITHM = Algorithm("random search", RandomSettings, search, population=30, iterations=300)
