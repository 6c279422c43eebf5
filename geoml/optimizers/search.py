"""The one way to run an optimizer, and what comes of it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from geoml.arrays import Floats, Ints
from geoml.errors import FitError
from geoml.optimizers import ALGORITHMS
from geoml.optimizers.record import SearchRecord, reaches, rounding_noise
from geoml.optimizers.settings import OptimizerSettings
from geoml.optimizers.state import Objective, SearchState


@dataclass(frozen=True)
class SearchResult:
    """Every run of one call of `minimize`. A problem is one seed, and its repeats are adjacent."""

    settings: OptimizerSettings
    points: Floats  # (runs, dimensions) the best of each run
    values: Floats  # (runs,)
    evaluations: Ints  # (runs,)
    history_evaluations: Ints  # (marks,)
    history: Floats  # (runs, marks) the best value so far

    def best(self, problem_index: int) -> Floats:
        """The best point of a problem's repeats."""
        runs = self._runs(problem_index)
        return self.points[runs][self.values[runs].argmin()]

    def best_value(self, problem_index: int) -> float:
        return float(self.values[self._runs(problem_index)].min())

    def falls_back(self, problem_index: int, reference: float | None) -> bool:
        """Whether the reference optimum is to be delivered in place of `best`."""
        if reference is None or not self.settings.fallback:
            return False
        noise = rounding_noise(self.history[self._runs(problem_index)])
        return not reaches(self.best_value(problem_index) - noise, reference)

    def record(self, problem_index: int, problem: str, reference: float | None) -> SearchRecord:
        runs = self._runs(problem_index)
        found = self.best_value(problem_index)
        return SearchRecord(
            problem=problem,
            optimizer=self.settings.name,
            objectives=self.values[runs],
            evaluations=self.evaluations[runs],
            best_known=found if reference is None else min(found, reference),
            history_evaluations=self.history_evaluations,
            history=self.history[runs],
            fell_back=self.falls_back(problem_index, reference),
        )

    def _runs(self, problem_index: int) -> slice:
        return slice(problem_index * self.settings.repeats, (problem_index + 1) * self.settings.repeats)


def minimize(
    objective: Objective, dimensions: int, settings: OptimizerSettings, seeds: Sequence[int]
) -> SearchResult:
    """Search the unit box, `settings.repeats` times for each seed, all in one batch.

    `objective` takes (runs, points, dimensions), which it must not change, and returns (runs, points).
    The number of points varies from call to call.
    """
    algorithm = ALGORITHMS[settings.name]
    own_settings = algorithm.Settings.model_validate(settings.model_dump())
    state = SearchState(
        objective, dimensions, algorithm.budget(settings), seeds, settings.repeats, settings.tolerance
    )
    with np.errstate(all="ignore"):
        algorithm.search(state, own_settings)
    if np.isinf(state.best_values).reshape(len(seeds), -1).all(axis=1).any():
        raise FitError(f"the optimizer {settings.name} found no finite value in {state.spent} evaluations")
    history = state.history | {state.spent: state.best_values}
    return SearchResult(
        settings=settings,
        points=state.best[:, 0],
        values=state.best_values,
        evaluations=state.evaluations,
        history_evaluations=np.array(list(history)),
        history=np.column_stack(list(history.values())),
    )
