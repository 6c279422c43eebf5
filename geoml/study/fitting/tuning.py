"""A tuned entry: an optimizer proposes a population, and the workers fit it."""

from contextlib import suppress
from functools import partial

import numpy as np

from geoml.arrays import Floats, derive_seed
from geoml.errors import FitError
from geoml.optimizers.record import SearchRecord
from geoml.optimizers.search import minimize
from geoml.spec.candidates import TuningBox, grid_points, params_at, tuning_optimizer
from geoml.spec.rules import out_of_sample_part
from geoml.study.fitting.candidates import Candidate, fit_candidates
from geoml.study.fitting.planning import SplitPlan
from geoml.study.fitting.workers import Workers


class Tuner:
    """Every point that the optimizer tries becomes a candidate; one met twice is fitted once."""

    def __init__(self, label: str, plan: SplitPlan, workers: Workers) -> None:
        self._label = label
        self._plan = plan
        self._workers = workers
        self._entry = plan.study.spec.entries[label]
        self._part = out_of_sample_part(plan.split.parts)
        self._tried: dict[str, Candidate] = {}

    def tune(self) -> tuple[list[Candidate], list[SearchRecord]]:
        spec = self._plan.study.spec
        optimizer = tuning_optimizer(self._entry, spec.optimizer)
        records = []
        for number, point in enumerate(grid_points(self._entry)):
            objective = partial(self._rmse, TuningBox(self._entry, point))
            seed = derive_seed(spec.seed, optimizer.name, number)  # two optimizers start from other points
            problem = f"tuning {self._entry.kind}"
            if self._entry.grid:
                problem += f", grid point {number}"
            # Where every candidate fails, each is recorded with its own cause.
            with suppress(FitError):
                search = minimize(objective, len(self._entry.tune), optimizer, [seed])
                records.append(search.record(0, problem, None))
        return list(self._tried.values()), records

    def _rmse(self, box: TuningBox, points: Floats) -> Floats:
        """The out-of-sample RMSE at each point of the unit box; infinite where the fit fails."""
        proposed = [
            params_at(self._entry, box.point_at(unit))
            for unit in points.reshape(-1, points.shape[2]).tolist()
        ]
        new = [params for params in proposed if params.model_dump_json() not in self._tried]
        (fitted,) = fit_candidates({self._label: new}, [self._plan], self._workers)
        for candidate in fitted:
            self._tried[candidate.params.model_dump_json()] = candidate
        scores = [self._tried[params.model_dump_json()].scores for params in proposed]
        rmse = [own[self._part]["rmse"] if own else np.inf for own in scores]
        return np.reshape(rmse, points.shape[:2])
