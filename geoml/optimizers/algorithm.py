"""What an algorithm declares, and the budget that follows from it and the user's keys."""

from collections.abc import Callable
from dataclasses import dataclass
from math import isqrt
from typing import Generic, TypeVar

from geoml.optimizers.settings import OptimizerSettings
from geoml.optimizers.state import Budget, SearchState

S = TypeVar("S", bound=OptimizerSettings)

_SMALLEST_POPULATION = 4
_ROUNDS_A_MEMBER = 3  # under a small cap, there are about this many times more rounds than members


@dataclass(frozen=True)
class Algorithm(Generic[S]):
    title: str  # as a methods paragraph names it
    Settings: type[S]
    search: Callable[[SearchState, S], None]
    population: int  # the defaults
    iterations: int
    moves: int = 1  # evaluations of each member in a round

    def budget(self, settings: OptimizerSettings) -> Budget:
        """A first population and `iterations` rounds; or `evaluations`, if that is less or stands alone."""
        cap = settings.evaluations
        population = settings.population or self._population_for(cap, settings.iterations)
        if cap and not settings.iterations:
            return Budget(population, cap)
        iterations = settings.iterations or self.iterations
        full = population * (1 + self.moves * iterations)
        return Budget(population, min(full, cap or full))

    def _population_for(self, cap: int | None, iterations: int | None) -> int:
        """The default, made smaller where the cap would leave it few rounds to learn from."""
        if cap is None:
            return self.population
        if iterations:
            affordable = cap // (1 + self.moves * iterations)
        else:
            affordable = isqrt(cap // (_ROUNDS_A_MEMBER * self.moves))
        return min(self.population, max(_SMALLEST_POPULATION, affordable))
