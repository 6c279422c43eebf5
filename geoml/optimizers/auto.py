"""The default where a problem has no method of its own: whichever suits the budget."""

from pydantic import Field

from geoml.optimizers import adaptive_evolution, surrogate
from geoml.optimizers.algorithm import Algorithm
from geoml.optimizers.settings import OptimizerSettings
from geoml.optimizers.state import SearchState

# The surrogate's own cost grows with the cube of the evaluations.
_SURROGATE_BUDGET = 300


class AutoSettings(OptimizerSettings):
    name: str = Field("auto", description="The best known method for the problem at hand.")


def search(state: SearchState, settings: AutoSettings) -> None:
    if state.budget <= _SURROGATE_BUDGET:
        surrogate.search(state)
    else:
        adaptive_evolution.search(state)


ALGORITHM = Algorithm(
    "the default solver (an exact programme for weights, multi-start least squares for coefficients, "
    "Bayesian optimization for tuning)",
    AutoSettings,
    search,
    population=40,
    iterations=300,
)
