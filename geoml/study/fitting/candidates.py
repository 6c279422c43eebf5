"""Fitting candidates, and gathering each one's folds into predictions for every part."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from geoml.arrays import Floats
from geoml.errors import listed
from geoml.evaluation.metrics import score
from geoml.models.base import Fit
from geoml.predictors.base import Predictor
from geoml.predictors.blend import Blend
from geoml.settings import Settings
from geoml.study.fitting.planning import Planner
from geoml.study.fitting.tasks import Fold, Outcome, Task
from geoml.study.fitting.workers import Workers

Scores = dict[str, dict[str, float]]  # by part, then metric

_LARGEST_PREDICTION = 1e150  # its square is still a float


@dataclass
class Candidate:
    label: str
    params: Settings
    outcomes: list[tuple[Task, Fold, Outcome]] = field(default_factory=list)
    predictions: dict[str, Floats] = field(default_factory=dict)  # by part
    scores: Scores = field(default_factory=dict)
    failure: str | None = None
    test_fault: str | None = None

    @property
    def fits(self) -> list[Fit]:
        """Those that make up its model: the one on the whole training part, or each fold's."""
        return [outcome.fit for _, fold, outcome in self.outcomes if fold.delivered and outcome.fit]

    @property
    def whole(self) -> Fit | None:
        return next((outcome.fit for _, fold, outcome in self.outcomes if fold.number is None), None)

    @property
    def parameters(self) -> float:
        return float(np.mean([fit.parameters for fit in self.fits]))

    @property
    def fell_back(self) -> bool:
        return any(record.fell_back for fit in self.fits for record in fit.searches)

    @property
    def predictor(self) -> Predictor:
        return _average([fit.predictor for fit in self.fits])


def fit_candidates(
    wanted: Mapping[str, Sequence[Settings]], planner: Planner, workers: Workers
) -> list[Candidate]:
    """Fit and score the distinct candidates of several entries, in one parallel batch."""
    candidates: dict[tuple[str, str], Candidate] = {}
    tasks = []
    for label, group in wanted.items():
        distinct = {params.model_dump_json(): params for params in group}
        candidates |= {(label, text): Candidate(label, params) for text, params in distinct.items()}
        tasks += planner.tasks(label, list(distinct.values()))
    for task, result in zip(tasks, workers.run(tasks), strict=True):
        for params, outcomes in zip(task.group, result.outcomes, strict=True):
            by_fold = zip(task.folds, outcomes, strict=True)
            candidates[task.label, params.model_dump_json()].outcomes += [(task, *each) for each in by_fold]
    for candidate in candidates.values():
        _gather(candidate, planner)
    return list(candidates.values())


def recover_predictors(winners: Sequence[Candidate], workers: Workers) -> None:
    """Do again the fits whose predictors were too large to hold for every candidate."""
    owners = {
        task.key: (task, winner)
        for winner in winners
        for task, fold, outcome in winner.outcomes
        if fold.delivered and not outcome.kept
    }
    again = [
        replace(
            task,
            key=f"{task.key}-keep{task.group.index(winner.params)}",
            keep_bytes=tuple(np.inf if params == winner.params else 0 for params in task.group),
        )
        for task, winner in owners.values()
    ]
    for (task, winner), result in zip(owners.values(), workers.run(again), strict=True):
        fresh = iter(result.outcomes[task.group.index(winner.params)])
        winner.outcomes = [(t, fold, next(fresh) if t is task else old) for t, fold, old in winner.outcomes]


def score_parts(predictions: Mapping[str, Floats], planner: Planner) -> Scores:
    y, metrics = planner.study.table.y, planner.study.spec.scored_metrics
    scale = planner.study.table.schema.scale
    return {
        part: score(metrics, y[rows], predictions[part], scale) for part, rows in planner.split.parts.items()
    }


def _average(members: Sequence[Predictor]) -> Predictor:
    return members[0] if len(members) == 1 else Blend(tuple(members), np.full(len(members), 1 / len(members)))


def _gather(candidate: Candidate, planner: Planner) -> None:
    split, table = planner.split, planner.study.table
    final, out_of_fold = np.zeros(len(table.y)), np.zeros(len(table.y))
    share = 1 / sum(fold.delivered for _, fold, _ in candidate.outcomes)
    for _, fold, outcome in candidate.outcomes:
        if outcome.predicted is None:
            candidate.failure = outcome.failure
            return
        if fold.delivered:
            final += share * outcome.predicted
        if fold.number is not None:
            held = split.train[split.folds == fold.number]
            out_of_fold[held] = outcome.predicted[held] if fold.delivered else outcome.predicted
    predictions: dict[str, Floats] = {
        part: (out_of_fold if part == "cv" else final)[rows] for part, rows in split.parts.items()
    }
    # A test row that it cannot predict leaves the test scores undefined, but must not decide who wins.
    for part, predicted in predictions.items():
        if (lost := ~(np.abs(predicted) < _LARGEST_PREDICTION)).any():
            rows = listed(table.file_rows[split.parts[part][lost]])
            cause = f"no finite prediction for the {part} rows {rows}"
            if part != "test":
                candidate.failure = cause
                return
            candidate.test_fault = cause
    candidate.predictions = predictions
    candidate.scores = score_parts(predictions, planner)
