"""The dynamic arithmetic optimization algorithm: divide, multiply, subtract from or add to the best point.

With DAF = (1 + t/T)^-alpha and DCS = (1 - sqrt(t/T)) 0.99^t, a coordinate of the best point b becomes
b mu / DCS or b mu DCS with probability DAF, and otherwise b - mu DCS or b + mu DCS. A move is kept if better.
"""

import numpy as np
from pydantic import Field

from geoml.optimizers.algorithm import Algorithm
from geoml.optimizers.settings import OptimizerSettings
from geoml.optimizers.state import SearchState

_DECAY_A_ROUND = 0.99
_EPSILON = np.finfo(float).eps  # DCS is 0 in the last round


class ArithmeticSettings(OptimizerSettings):
    name: str = Field("daoa", description="The dynamic arithmetic optimization algorithm.")
    mu: float = Field(0.499, gt=0, le=1000, description="The scale of every move.")
    alpha: float = Field(
        25.0,
        ge=0,
        le=1000,
        description="How quickly the exploring moves, division and multiplication, become rare.",
    )


def search(state: SearchState, settings: ArithmeticSettings) -> None:
    x = state.per_coordinate()
    values = state.evaluate(x)
    mu = settings.mu
    for done, progress in enumerate(state.rounds(), 1):
        accelerator = (1 + progress) ** -settings.alpha  # DAF
        scale = (1 - np.sqrt(progress)) * _DECAY_A_ROUND**done  # DCS
        heads = state.per_coordinate() < 0.5
        explore = state.best * np.where(heads, mu / (scale + _EPSILON), mu * scale)
        exploit = state.best + np.where(heads, -mu * scale, mu * scale)
        explores = state.per_coordinate() < accelerator
        state.keep_better(x, values, np.where(explores, explore, exploit))


ALGORITHM = Algorithm(
    "the dynamic arithmetic optimization algorithm (Khodadadi, Snasel and Mirjalili 2022)",
    ArithmeticSettings,
    search,
    population=30,
    iterations=500,
)
