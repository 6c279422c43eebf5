"""Fitting the selected model again on the study's own folds, through the workers and the checkpoint.

Its parameters, its seeds and an ensemble's weights stay as the study found them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from geoml.arrays import Floats, Ints
from geoml.data.splits import count_blocks
from geoml.evaluation.fold_tests import FoldTest, corrected_t_test
from geoml.spec.candidates import kind_of
from geoml.study.fitting.candidates import Candidate
from geoml.study.fitting.tasks import Fold, Outcome, Task, task_key
from geoml.study.fitting.workers import Workers
from geoml.study.selection.model_selection import ModelSelection


@dataclass(frozen=True)
class Variant:
    """What the fits are given."""

    fitted: Sequence[Ints]  # the rows, for each fold
    left_out: tuple[int, ...] = ()  # inputs


@dataclass(frozen=True)
class Refit:
    """A variant's result. After a failure its figures are NaN."""

    predicted: Floats  # the training part, each row without its fold
    train_mse: float  # on the rows that were fitted, as a mean over the folds
    status: str = "ok"


class Refitter:
    def __init__(self, selection: ModelSelection, workers: Workers) -> None:
        split = selection.plan.split
        assert split.folds is not None
        self.study = selection.plan.study
        self.label = selection.selected
        self.train = split.train
        self._workers = workers
        self._folds = split.folds
        self._weights = selection.best_models[self.label].fold_weights
        winners = [entry.winner for entry in selection.entries.values() if entry.winner]
        # By their place in the ensemble. A member without weight is not fitted.
        self._members = {
            place: winner
            for place, winner in enumerate(winners)
            if winner.label == self.label or any(blend.weights[place] for blend in self._weights)
        }
        self.whole = Variant([split.train[split.folds != fold] for fold in range(split.fold_count)])
        (self.reference,) = self.fit([self.whole])

    @property
    def least_rows(self) -> int:
        entries = self.study.spec.entries
        return max(kind_of(entries[member.label]).least_rows for member in self._members.values())

    def fit(self, variants: Sequence[Variant]) -> list[Refit]:
        tasks = {
            (number, fold, place): self._task(variant, fold, member)
            for number, variant in enumerate(variants)
            for fold in range(len(variant.fitted))
            for place, member in self._members.items()
        }
        distinct = {task.key: task for task in tasks.values()}
        results = dict(zip(distinct, self._workers.run(list(distinct.values())), strict=True))
        refits = []
        for number, variant in enumerate(variants):
            outcomes = [
                {place: results[tasks[number, fold, place].key].outcomes[0][0] for place in self._members}
                for fold in range(len(variant.fitted))
            ]
            refits.append(self._gathered(variant, outcomes))
        return refits

    def mean_alone(self) -> Refit:
        """What is left of any model without a single input."""
        y = self.study.table.y
        means = np.array([y[rows].mean() for rows in self.whole.fitted])
        return Refit(means[self._folds], float(np.mean([y[rows].var() for rows in self.whole.fitted])))

    def scores(self, refits: Sequence[Refit], left_out: int = 0) -> dict[str, float]:
        """Each metric's mean over these."""
        each = [self.study.scores(self.train, refit.predicted, left_out) for refit in refits]
        return {name: float(np.mean([scores[name] for scores in each])) for name in each[0]}

    def against_reference(self, refits: Sequence[Refit]) -> FoldTest:
        """Several refits are draws on the same folds. They count as one, with their mean squared errors."""
        measured = self.study.table.y[self.train]
        sizes = np.sqrt(np.mean([(refit.predicted - measured) ** 2 for refit in refits], axis=0))
        blocks = count_blocks(self.study.partition.blocks[self.train])
        return corrected_t_test(sizes, self.reference.predicted - measured, self._folds, blocks)

    def _task(self, variant: Variant, fold: int, member: Candidate) -> Task:
        first = next(each for each in member.results if each.fold.number == fold)
        rows = Fold(fold, variant.fitted[fold], self.train, delivered=False, keep=False)
        share = len(rows.fitted) / len(first.fold.fitted)
        return replace(
            first.task,
            key=task_key("analysis", member.label, fold, rows.key, variant.left_out),
            group=(member.params,),
            folds=(rows,),
            seeds=(first.task.seeds[first.position],),
            keep_bytes=(0,),
            seconds=share * first.task.seconds / len(first.task.folds),
            left_out=variant.left_out,
        )

    def _gathered(self, variant: Variant, outcomes: Sequence[dict[int, Outcome]]) -> Refit:
        """`outcomes` has each fold's, by member."""
        measured = self.study.table.y[self.train]
        out_of_fold = np.empty(len(measured))
        train_mse = []
        for fold, by_member in enumerate(outcomes):
            members = {}
            for place, outcome in by_member.items():
                if outcome.predicted is None or not np.isfinite(outcome.predicted).all():
                    cause = outcome.failure or "no finite prediction for some rows"
                    status = f"failed: {self._members[place].label}: {cause}"
                    return Refit(np.full(len(measured), np.nan), np.nan, status)
                members[place] = outcome.predicted
            if self._weights:
                predicted = self._weights[fold].combine(members.__getitem__, len(measured))
            else:
                (predicted,) = members.values()
            held = self._folds == fold
            out_of_fold[held] = predicted[held]
            train_mse.append(np.mean((predicted - measured)[np.isin(self.train, variant.fitted[fold])] ** 2))
        return Refit(out_of_fold, float(np.mean(train_mse)))
