"""Simulated annealing: a chain of ever smaller steps, ever less willing to go uphill.

Steps are Gaussian. Their size and the temperature both fall geometrically. A step that raises the value by d
is accepted with probability exp(-d / temperature), which is Metropolis's rule.
"""

import numpy as np
from pydantic import Field

from geoml.optimizers.algorithm import Algorithm
from geoml.optimizers.settings import OptimizerSettings
from geoml.optimizers.state import SearchState

_FIRST_STEP = 0.3
_LAST_STEP = 3e-5
_FIRST_VALUE_TO_TEMPERATURE = 10
_COOLING = 1e-8  # the last temperature, as a share of the first
# A short chain, as in tuning, would otherwise spend most of its steps on the spot.
_FASTEST_SHRINKING = 0.98


class AnnealingSettings(OptimizerSettings):
    name: str = Field("sa", description="Simulated annealing; `population` is the number of chains.")


def search(state: SearchState, settings: AnnealingSettings) -> None:
    x = state.per_coordinate()
    values = state.evaluate(x)
    first_values = values
    for done, progress in enumerate(state.rounds()):
        # Until a chain has a finite value it has no temperature, and starts afresh at every step.
        first_values = np.where(np.isinf(first_values), values, first_values)
        lost = np.isinf(values)

        step = _FIRST_STEP * max((_LAST_STEP / _FIRST_STEP) ** progress, _FASTEST_SHRINKING**done)
        trials = x + step * state.normal(state.population, state.dimensions)
        trials = np.where(lost[..., None], state.per_coordinate(), trials)
        trial_values = state.evaluate(trials)

        temperature = np.abs(first_values) / _FIRST_VALUE_TO_TEMPERATURE * _COOLING**progress
        allowed_rise = -temperature * np.log(state.uniform(state.population))
        accepted = lost | (trial_values <= values + allowed_rise)
        x = np.where(accepted[..., None], trials, x)
        values = np.where(accepted, trial_values, values)


ALGORITHM = Algorithm(
    "simulated annealing (Kirkpatrick, Gelatt and Vecchi 1983)",
    AnnealingSettings,
    search,
    population=1,
    iterations=4000,
)
