"""The dynamic arithmetic optimization algorithm: divide, multiply, subtract from or add to the best point."""

import numpy as np
from pydantic import Field

from geoml.optimizers.algorithm import Algorithm
from geoml.optimizers.settings import OptimizerSettings
from geoml.optimizers.state import SearchState


class ArithmeticSettings(OptimizerSettings):
    name: str = Field("daoa", description="The dynamic arithmetic optimization algorithm.")
    mu: float = Field(0.499, gt=0, le=1000, description="The scale of every move.")
    alpha: float = Field(25.0, ge=0, le=1000, description="How fast dividing and multiplying die out.")


def search(arena: SearchState, settings: ArithmeticSettings) -> None:
    x = arena.per_coordinate()
    values = arena.evaluate(x)
    mu, eps = settings.mu, np.finfo(float).eps
    for done, progress in enumerate(arena.rounds(), 1):
        accelerator = (1 + progress) ** -settings.alpha  # DAF
        scale = (1 - np.sqrt(progress)) * 0.99**done  # DCS
        heads = arena.per_coordinate() < 0.5
        explore = arena.best * np.where(heads, mu / (scale + eps), mu * scale)
        exploit = arena.best + np.where(heads, -mu * scale, mu * scale)
        arena.keep_better(x, values, np.where(arena.per_coordinate() < accelerator, explore, exploit))


ALGORITHM = Algorithm(
    "the dynamic arithmetic optimization algorithm (Khodadadi, Snasel and Mirjalili 2022)",
    ArithmeticSettings,
    search,
    population=30,
    iterations=500,
)
