"""A plugin's function as an algorithm.

The function makes one search, and calls the objective when it likes, whereas a `SearchState` scores all its
runs in one batch. So each run has a thread, which waits in the objective until its points are scored.
"""

import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack, redirect_stdout, suppress
from queue import SimpleQueue
from threading import Thread
from typing import Any

import numpy as np

from geoml.arrays import SIGNED_SEEDS, Floats
from geoml.errors import UserError
from geoml.optimizers.algorithm import Algorithm
from geoml.optimizers.settings import OptimizerSettings
from geoml.optimizers.state import SearchState
from geoml.plugins import registry


class _Stopped(BaseException):
    """Ends the user's function, even through an `except Exception`."""


class _Run:
    """One call of the function. `waiting` holds the points that it has asked for and that have no value."""

    def __init__(self, name: str, state: SearchState, seed: int) -> None:
        self._name = name
        self._function: Callable[..., Any] = registry.optimizers()[name]
        self._dimensions = state.dimensions
        self._requests: SimpleQueue[Floats | BaseException] = SimpleQueue()
        self._answers: SimpleQueue[Floats | None] = SimpleQueue()
        self._values: list[float] = []
        self.waiting: Floats = np.empty((0, state.dimensions))
        arguments = (state.dimensions, state.population, state.budget, np.random.default_rng(seed))
        Thread(target=self._search, args=arguments, daemon=True).start()

    def await_request(self) -> None:
        request = self._requests.get()
        if isinstance(request, BaseException):
            file = getattr(getattr(self._function, "__code__", None), "co_filename", None)
            cause = registry.described(request, file)
            raise UserError(f"The plugin's optimizer {self._name} failed: {cause}") from request
        self.waiting = request

    def take_values(self, values: Floats) -> None:
        self._values.extend(values)
        self.waiting = self.waiting[len(values) :]
        if not len(self.waiting):
            self._answers.put(np.array(self._values))
            self._values = []
            self.await_request()

    def stop(self) -> None:
        self._answers.put(None)

    def _search(self, *arguments: Any) -> None:
        try:
            with suppress(_Stopped):
                self._function(self._objective, *arguments)
        except BaseException as error:
            self._requests.put(error)
        else:
            self._requests.put(np.empty((0, self._dimensions)))

    def _objective(self, asked: Any) -> Floats | float:
        points = np.array(asked, dtype=float, ndmin=2)
        if points.shape[1:] != (self._dimensions,) or not len(points) or np.isnan(points).any():
            raise ValueError(f"the objective takes rows of {self._dimensions} numbers, none of them NaN")
        self._requests.put(points)
        values = self._answers.get()
        if values is None:
            raise _Stopped
        return values if np.ndim(asked) > 1 else float(values[0])


def search(state: SearchState, settings: OptimizerSettings) -> None:
    with redirect_stdout(sys.stderr), ExitStack() as stack:  # standard output is for the run's path
        runs = []
        for seed in state.integers(SIGNED_SEEDS, 1)[:, 0]:
            run = _Run(settings.name, state, int(seed))
            stack.callback(run.stop)
            run.await_request()
            runs.append(run)
        if not any(len(run.waiting) for run in runs):
            raise UserError(f"The plugin's optimizer {settings.name} never called its objective.")
        for _ in state.rounds():
            end = min(state.spent + state.population, state.budget)
            while state.spent < end and any(len(run.waiting) for run in runs):
                _score_waiting(state, runs, most=end - state.spent)


def _score_waiting(state: SearchState, runs: Sequence[_Run], most: int) -> None:
    """As many points of each run as all have asked for. One that has returned stays at its best point."""
    live = {index: run for index, run in enumerate(runs) if len(run.waiting)}
    state.retire(~np.isin(state.runs, list(live)))
    count = min(most, *(len(run.waiting) for run in live.values()))
    points = state.best.repeat(count, axis=1)
    for index, run in live.items():
        points[index] = run.waiting[:count]
    values = state.evaluate(points)
    for index, run in live.items():
        run.take_values(values[index])


def plugin_algorithm(name: str) -> Algorithm[OptimizerSettings]:
    """Only its search needs the plugin, so a saved run can be described without it."""
    return Algorithm(f"{name} (from a plugin)", OptimizerSettings, search, population=30, iterations=300)
