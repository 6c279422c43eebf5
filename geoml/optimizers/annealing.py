"""Simulated annealing: a chain of ever smaller steps, ever less willing to go uphill."""

import numpy as np
from pydantic import Field

from geoml.optimizers.algorithm import Algorithm
from geoml.optimizers.settings import OptimizerSettings
from geoml.optimizers.state import SearchState

_FIRST_STEP, _LAST_STEP = 0.3, 3e-5
_COOLING = 1e-8
# A short chain, as in tuning, would otherwise spend most of its steps on the spot.
_FASTEST_SHRINKING = 0.98


class AnnealingSettings(OptimizerSettings):
    name: str = Field("sa", description="Simulated annealing; `population` is the number of chains.")


def search(arena: SearchState, settings: AnnealingSettings) -> None:
    x = arena.per_coordinate()
    values = first = arena.evaluate(x)
    for done, progress in enumerate(arena.rounds()):
        # Until a chain has a finite value it has no temperature, and starts afresh at every step.
        first = np.where(np.isinf(first), values, first)
        lost = np.isinf(values)
        step = _FIRST_STEP * max((_LAST_STEP / _FIRST_STEP) ** progress, _FASTEST_SHRINKING**done)
        trials = x + step * arena.normal(arena.population, arena.dimensions)
        trials = np.where(lost[..., None], arena.per_coordinate(), trials)
        trial_values = arena.evaluate(trials)
        temperature = np.abs(first) / 10 * _COOLING**progress
        accepted = lost | (trial_values <= values - temperature * np.log(arena.uniform(arena.population)))
        x = np.where(accepted[..., None], trials, x)
        values = np.where(accepted, trial_values, values)


ALGORITHM = Algorithm(
    "simulated annealing (Kirkpatrick, Gelatt and Vecchi 1983)",
    AnnealingSettings,
    search,
    population=1,
    iterations=4000,
)
