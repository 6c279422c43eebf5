"""Fitting candidates, and gathering each one's folds into predictions for every part."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from geoml.arrays import Floats
from geoml.errors import listed
from geoml.evaluation.metrics import score
from geoml.models.base import Fit
from geoml.optimizers.record import reaches, rounding_noise
from geoml.predictors.base import Predictor
from geoml.predictors.blend import Blend
from geoml.settings import Settings
from geoml.spec.candidates import kind_of
from geoml.study.fitting.planning import SplitPlan, plan_tasks
from geoml.study.fitting.tasks import Fold, Outcome, Task
from geoml.study.fitting.workers import Workers

Scores = dict[str, dict[str, float]]  # by part, then metric

_LARGEST_PREDICTION = 1e150  # its square is still a float


@dataclass
class FoldResult:
    """One fit of a candidate, as one split uses it."""

    fold: Fold  # the split's own
    task: Task
    position: int  # among the task's folds, where the same fit may serve other splits too
    outcome: Outcome


@dataclass
class Candidate:
    label: str
    params: Settings
    results: list[FoldResult]
    predictions: dict[str, Floats] = field(default_factory=dict)  # by part
    scores: Scores = field(default_factory=dict)
    failure: str | None = None
    test_fault: str | None = None

    @property
    def fits(self) -> list[Fit]:
        """Those that make up its model: the one on the whole training part, or each fold's."""
        return [each.outcome.fit for each in self.results if each.fold.delivered and each.outcome.fit]

    @property
    def whole(self) -> Fit | None:
        return next((each.outcome.fit for each in self.results if each.fold.number is None), None)

    @property
    def parameters(self) -> float:
        return float(np.mean([fit.parameters for fit in self.fits]))

    @property
    def fell_back(self) -> bool:
        return any(record.fell_back for fit in self.fits for record in fit.searches)

    @property
    def at_optimum(self) -> bool:
        """Whether an optimizer fitted it, and what is delivered is the best fit known."""
        records = [record for fit in self.fits for record in fit.searches]
        return bool(records) and all(
            record.fell_back
            or reaches(record.objectives.min() - rounding_noise(record.history), record.best_known)
            for record in records
        )

    @property
    def predictor(self) -> Predictor:
        members = tuple(fit.predictor for fit in self.fits)
        return members[0] if len(members) == 1 else Blend(members, np.full(len(members), 1 / len(members)))

    @property
    def fold_predictors(self) -> list[Predictor]:
        """The model without each fold, if the study keeps those."""
        return [
            each.outcome.fit.predictor
            for each in self.results
            if each.fold.number is not None and each.fold.keep and each.outcome.fit
        ]


def fit_candidates(
    wanted: Mapping[str, Sequence[Settings]], plans: Sequence[SplitPlan], workers: Workers
) -> list[list[Candidate]]:
    """For each split, the distinct candidates of several entries, fitted and scored in one parallel batch."""
    distinct = {
        label: {params.model_dump_json(): params for params in group} for label, group in wanted.items()
    }
    tasks = [task for label, own in distinct.items() for task in plan_tasks(plans, label, list(own.values()))]
    done: dict[tuple[str, str, str], tuple[Task, int, Outcome]] = {}
    for task, result in zip(tasks, workers.run(tasks), strict=True):
        for params, outcomes in zip(task.group, result.outcomes, strict=True):
            text = params.model_dump_json()
            for position, fold in enumerate(task.folds):
                done[task.label, text, fold.key] = (task, position, outcomes[position])

    def candidate(plan: SplitPlan, label: str, text: str) -> Candidate:
        folds = plan.folds(kind_of(plan.study.spec.entries[label]).final == "average")
        results = [FoldResult(fold, *done[label, text, fold.key]) for fold in folds]
        return _scored(Candidate(label, distinct[label][text], results), plan)

    return [
        [candidate(plan, label, text) for label in distinct for text in distinct[label]] for plan in plans
    ]


def recover_predictors(winners: Sequence[Candidate], workers: Workers) -> None:
    """Do again the fits whose predictors were too large to hold for every candidate."""
    tasks: dict[str, Task] = {}
    lacking: dict[str, list[tuple[int, FoldResult]]] = {}  # by task: each winner's place in its group
    for winner in winners:
        for each in winner.results:
            if each.fold.keep and not each.outcome.kept:
                tasks[each.task.key] = each.task
                lacking.setdefault(each.task.key, []).append((each.task.group.index(winner.params), each))
    again = [_keeping(tasks[key], {place for place, _ in own}) for key, own in lacking.items()]
    for own, result in zip(lacking.values(), workers.run(again), strict=True):
        for place, each in own:
            each.outcome = result.outcomes[place][each.position]


def _keeping(task: Task, places: set[int]) -> Task:
    """The same task, sending back the predictors of these candidates alone, whatever their size."""
    keep_bytes = tuple(np.inf if place in places else 0 for place in range(len(task.group)))
    return replace(task, key=f"{task.key}-keep{sorted(places)}", keep_bytes=keep_bytes)


def score_parts(predictions: Mapping[str, Floats], plan: SplitPlan) -> Scores:
    table = plan.study.table
    metrics = plan.study.spec.scored_metrics
    return {
        part: score(metrics, table.y[rows], predictions[part], table.schema.scale, table.X.shape[1])
        for part, rows in plan.split.parts.items()
    }


def _scored(candidate: Candidate, plan: SplitPlan) -> Candidate:
    """The candidate with its predictions and scores for each part, or with the cause of its failure."""
    if failed := [each.outcome for each in candidate.results if each.outcome.predicted is None]:
        return replace(candidate, failure=failed[0].failure)
    predictions = _predictions(candidate.results, plan)
    test_fault = None
    for part, predicted in predictions.items():
        if (lost := ~(np.abs(predicted) < _LARGEST_PREDICTION)).any():
            rows = listed(plan.study.table.file_rows[plan.split.parts[part][lost]])
            cause = f"no finite prediction for the {part} rows {rows}"
            if part != "test":
                return replace(candidate, failure=cause)
            # It leaves the test scores undefined, but must not decide who wins.
            test_fault = cause
    scores = score_parts(predictions, plan)
    return replace(candidate, predictions=predictions, scores=scores, test_fault=test_fault)


def _predictions(results: Sequence[FoldResult], plan: SplitPlan) -> dict[str, Floats]:
    split = plan.split
    final = np.zeros(len(plan.study.table.y))
    out_of_fold = np.zeros_like(final)
    share = 1 / sum(each.fold.delivered for each in results)
    for each in results:
        by_row = np.zeros_like(final)
        by_row[each.task.folds[each.position].predicted] = each.outcome.predicted
        if each.fold.delivered:
            final += share * by_row
        if each.fold.number is not None:
            held = split.train[split.folds == each.fold.number]
            out_of_fold[held] = by_row[held]
    return {part: (out_of_fold if part == "cv" else final)[rows] for part, rows in split.parts.items()}
