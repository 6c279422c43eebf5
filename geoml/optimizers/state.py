"""All that the algorithms share: the box, the budget, random numbers, the best points and their history."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np

from geoml.arrays import Floats, Ints, Mask

# (runs, population, dimensions) in the unit box -> (runs, population)
Objective = Callable[[Floats], Floats]

_HISTORY_POINTS = 100
# `tolerance` looks back over this many evaluations a dimension, and this many rounds at least.
_STALL_PER_DIMENSION = 500
_STALL_ROUNDS = 10


@dataclass(frozen=True)
class Budget:
    population: int
    evaluations: int  # for each run


class SearchState:
    """Independent runs that advance in step. Every array has the runs on its first axis."""

    def __init__(
        self,
        objective: Objective,
        dimensions: int,
        budget: Budget,
        seeds: Sequence[int],
        repeats: int,
        tolerance: float | None,
    ) -> None:
        runs = len(seeds) * repeats
        self.dimensions = dimensions
        self.population = budget.population
        self.budget = budget.evaluations
        self.runs = np.arange(runs)
        self.best: Floats = np.full((runs, 1, dimensions), 0.5)
        self.best_values: Floats = np.full(runs, np.inf)
        self.spent = 0
        self.evaluations: Ints = np.zeros(runs, dtype=np.int64)  # less than `spent` once a run has stalled
        self.history: dict[int, Floats] = {}
        self._objective = objective
        self._repeats = repeats
        self._tolerance = tolerance
        # A stream for each problem, so that its result does not depend on what it is batched with.
        self._generators = [np.random.default_rng(seed) for seed in seeds]
        self._active: Mask = np.ones(runs, dtype=bool)
        self._recent: deque[tuple[int, Floats]] = deque()
        # The evaluations after which the history is noted: dense early, where the best changes fast.
        marks = np.linspace(0, 1, _HISTORY_POINTS - 1) ** 3 * self.budget
        self._marks = deque(marks.tolist())

    def uniform(self, *shape: int) -> Floats:
        """Numbers in [0, 1), of shape (runs, *shape)."""
        draws = np.empty((len(self._generators), self._repeats, *shape))
        for generator, block in zip(self._generators, draws, strict=True):
            generator.random(out=block)
        return draws.reshape(len(self.runs), *shape)

    def normal(self, *shape: int) -> Floats:
        """Standard normal numbers, of shape (runs, *shape)."""
        return np.concatenate([each.standard_normal((self._repeats, *shape)) for each in self._generators])

    def integers(self, below: int, *shape: int) -> Ints:
        return (self.uniform(*shape) * below).astype(np.intp)

    def per_coordinate(self) -> Floats:
        """A fresh uniform number for every coordinate of every member."""
        return self.uniform(self.population, self.dimensions)

    def per_member(self) -> Floats:
        """A fresh uniform number for every member, shared by its coordinates."""
        return self.uniform(self.population, 1)

    def pick(self, members: Floats, which: Ints) -> Floats:
        """`members[run, which[run]]` for every run."""
        flat = members.reshape(-1, *members.shape[2:])
        return flat.take(which + members.shape[1] * self.runs[:, None], axis=0)

    def rounds(self, moves: int = 1) -> Iterator[float]:
        """t / T for t = 1..T, with T such that a schedule runs its full course on what is left."""
        total = ceil((self.budget - self.spent) / (moves * self.population))
        for done in range(1, total + 1):
            if self._tolerance is not None and not self._still_improving(self._tolerance, moves):
                return
            yield done / total

    def evaluate(self, points: Floats) -> Floats:
        """Clip `points` to the box, in place, and score them. Non-finite or past the budget is infinite."""
        points.clip(0, 1, out=points)
        values = np.full(points.shape[:2], np.inf)
        count = min(points.shape[1], self.budget - self.spent)
        if count:
            found = self._objective(points[:, :count])
            np.copyto(values[:, :count], found, where=np.isfinite(found))
            self._record(points, values, count)
        return values

    def keep_better(self, points: Floats, values: Floats, trials: Floats) -> Mask:
        """Evaluate `trials`, move the members that they improve, and say which those are."""
        trial_values = self.evaluate(trials)
        better = trial_values < values
        np.copyto(points, trials, where=better[..., None])
        np.copyto(values, trial_values, where=better)
        return better

    def retire(self, runs: Mask) -> None:
        """Later evaluations count for nothing in these runs."""
        self._active &= ~runs

    def _record(self, points: Floats, values: Floats, count: int) -> None:
        """Update the best points, the evaluations spent and the history."""
        leaders = values.argmin(axis=1)
        least = values[self.runs, leaders]
        improved = (least < self.best_values) & self._active
        if improved.any():
            self.best_values = np.where(improved, least, self.best_values)
            self.best[improved, 0] = points[improved, leaders[improved]]
        self.spent += count
        self.evaluations[self._active] = self.spent
        while self._marks and self._marks[0] <= self.spent:
            self._marks.popleft()
            self.history[self.spent] = self.best_values

    def _still_improving(self, tolerance: float, moves: int) -> bool:
        """Retire the runs whose best has gained less than `tolerance` lately. False when none is left."""
        window = _STALL_PER_DIMENSION * self.dimensions
        if window >= self.budget:  # a short search, as in tuning, could otherwise never stop
            window = self.budget // 2
        window = max(window, _STALL_ROUNDS * moves * self.population)
        self._recent.append((self.spent, self.best_values))
        while self._recent[0][0] <= self.spent - window:
            _, earlier = self._recent.popleft()
            self.retire(earlier < self.best_values + tolerance)
        return bool(self._active.any())
