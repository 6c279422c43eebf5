"""Smell agent optimization: sniff about, follow the trail, and try elsewhere if it is lost.

A round has three moves, each kept if better. Sniffing is a small uniform step. Trailing is
x + olfaction (r (best - x) - r (worst - x)). Molecules that trailing did not improve then sniff again.
"""

import numpy as np
from pydantic import Field

from geoml.arrays import Floats
from geoml.optimizers.algorithm import Algorithm
from geoml.optimizers.settings import OptimizerSettings
from geoml.optimizers.state import SearchState

_MOVES = 3
_USUAL_STEP = 0.02


class SmellAgentSettings(OptimizerSettings):
    name: str = Field("sao", description="Smell agent optimization.")
    olfaction: float = Field(0.75, gt=0, le=1000, description="The strength of the trailing move.")
    step: float | None = Field(
        None,
        gt=0,
        le=1,
        description="The longest sniffing step, as a share of the range. Default: 0.02, or about 1 / "
        "iterations if that is more.",
    )


def search(state: SearchState, settings: SmellAgentSettings) -> None:
    x = state.per_coordinate()
    values = state.evaluate(x)
    # In a few rounds, as in tuning, the usual step would get nowhere.
    step = settings.step or max(_USUAL_STEP, _MOVES * state.population / state.budget)

    def sniff() -> Floats:
        return x + step * (2 * state.per_coordinate() - 1)

    for _ in state.rounds(_MOVES):
        state.keep_better(x, values, sniff())

        worst = state.pick(x, values.argmax(axis=1, keepdims=True))
        trail = state.per_coordinate() * (state.best - x) - state.per_coordinate() * (worst - x)
        lost = ~state.keep_better(x, values, x + settings.olfaction * trail)

        state.keep_better(x, values, np.where(lost[..., None], sniff(), x))


ALGORITHM = Algorithm(
    "smell agent optimization (Salawudeen et al. 2021)",
    SmellAgentSettings,
    search,
    population=30,
    iterations=300,
    moves=_MOVES,
)
