"""From an entry's candidates to tasks. Candidates share work as their kind says, and splits share fits."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from geoml.arrays import derive_seed
from geoml.data.splits import Split
from geoml.settings import Settings
from geoml.spec.candidates import candidate_count, grid_size, kind_of
from geoml.spec.schema import Entry
from geoml.study.fitting.tasks import Fold, Task, task_key
from geoml.study.limits import MOST_FOLDS_A_TASK, splits_at_once
from geoml.study.prepare import Study, shape_of, typical_params

# An entry's predictors are held in memory up to this. Past it, only the winner's are, by fitting it again.
_KEEP_BYTES = 64e6


@dataclass(frozen=True)
class SplitPlan:
    """One split of a study, and the fits that it needs of each candidate."""

    study: Study
    split: Split
    name: str  # tells it from the run's other splits

    def folds(self, averaged: bool) -> list[Fold]:
        """`averaged` kinds deliver the mean of their fold models, and so need no fit on the whole part."""
        return self._averaged_folds if averaged and self.split.fold_count else self._refitted_folds

    @cached_property
    def _refitted_folds(self) -> list[Fold]:
        train = self.split.train
        every_row = np.arange(len(self.study.table.y))
        folds = [Fold(None, train, every_row, delivered=True, keep=True)]
        # With no other rows held out, the fold models are needed to measure the importance of the inputs.
        keep = self.study.partition.importance_part == "cv"
        if self.study.table.sites and self.split is self.study.partition.main:
            keep = True  # they are delivered too, for the sites that each has not seen
        for number in range(self.split.fold_count):
            held = self.split.folds == number
            folds.append(Fold(number, train[~held], train[held], delivered=False, keep=keep))
        return folds

    @cached_property
    def _averaged_folds(self) -> list[Fold]:
        whole, *folds = self._refitted_folds
        return [replace(fold, predicted=whole.predicted, delivered=True, keep=True) for fold in folds]


def split_batches(study: Study) -> Iterator[list[SplitPlan]]:
    """Every split of the study, the delivered one first, in the sets that are fitted together."""
    partition = study.partition
    size = splits_at_once(study.spec, partition.main, len(study.table.y))
    waiting = [("main", partition.main)]
    for shuffle, splits in enumerate(partition.outer or [()]):
        waiting += [(f"outer {shuffle} {fold}", split) for fold, split in enumerate(splits)]
        while waiting:
            yield [SplitPlan(study, split, name) for name, split in waiting[:size]]
            del waiting[:size]


def plan_tasks(plans: Sequence[SplitPlan], label: str, candidates: Sequence[Settings]) -> list[Task]:
    """The tasks that fit these candidates of one entry on all of `plans`."""
    study = plans[0].study
    entry = study.spec.entries[label]
    kind = kind_of(entry)
    optimizer = entry.optimizer or study.spec.optimizer
    shape = shape_of(study.table, plans[0].split.train)
    groups: dict[Hashable, list[Settings]] = {}
    for params in candidates:
        groups.setdefault(kind.share_key(params, shape), []).append(params)
    keep_bytes = _keep_bytes(entry, plans)
    folds = _distinct_folds(plans, kind.final == "average")
    step = MOST_FOLDS_A_TASK if kind.batches_folds(shape) else 1
    tasks = []
    for share_key, group in groups.items():
        seconds = kind.seconds(group, shape) + kind.search_seconds(group, shape, optimizer)
        settings = [params.model_dump_json() for params in group]
        for start in range(0, len(folds), step):
            numbers, batch = zip(*folds[start : start + step], strict=True)
            tasks.append(
                Task(
                    key=task_key(plans[0].name, label, settings, [fold.key for fold in batch]),
                    label=label,
                    kind=str(entry.kind),
                    group=tuple(group),
                    transform=entry.transform,
                    optimizer=optimizer,
                    folds=batch,
                    seeds=tuple(derive_seed(study.spec.seed, entry.kind, share_key, n) for n in numbers),
                    keep_bytes=(keep_bytes,) * len(group),
                    seconds=seconds * len(batch),
                )
            )
    return tasks


def _keep_bytes(entry: Entry, plans: Sequence[SplitPlan]) -> float:
    """The size up to which each candidate's predictor is held."""
    study = plans[0].study
    count = candidate_count(entry, study.spec.optimizer)
    if count == 1:
        return np.inf
    if entry.tune and plans[0].split is not study.partition.main:
        return 0  # the searches of many outer folds are under way at once
    return _KEEP_BYTES / count / len(plans)


def _distinct_folds(plans: Sequence[SplitPlan], averaged: bool) -> list[tuple[int | None, Fold]]:
    """One fit for each set of rows, serving every split that needs it.

    Each comes with its number in the first such split, which seeds it.
    """
    numbers: dict[str, int | None] = {}
    shared: dict[str, Fold] = {}
    for plan in plans:
        for fold in plan.folds(averaged):
            numbers.setdefault(fold.key, fold.number)
            shared[fold.key] = _serving_both(shared[fold.key], fold) if fold.key in shared else fold
    return [(numbers[key], fold) for key, fold in shared.items()]


def _serving_both(first: Fold, second: Fold) -> Fold:
    return Fold(
        number=None if second.number is None else first.number,
        fitted=first.fitted,
        predicted=np.union1d(first.predicted, second.predicted),
        delivered=first.delivered or second.delivered,
        keep=first.keep or second.keep,
    )


def estimated_seconds(study: Study) -> float:
    """A rough time for all of the study's fits, from its first batch of splits."""
    plans = next(split_batches(study))
    seconds = 0.0
    for label, entry in study.spec.entries.items():
        if entry.tune:  # each split has a search of its own
            rounds = len(plans) * candidate_count(entry, study.spec.optimizer) / grid_size(entry)
            seconds += rounds * sum(
                task.seconds for task in plan_tasks(plans[:1], label, typical_params(entry))
            )
        else:
            seconds += sum(task.seconds for task in plan_tasks(plans, label, typical_params(entry)))
    return seconds * len(study.partition.splits) / len(plans) + _analysis_seconds(plans[0])


def _analysis_seconds(main: SplitPlan) -> float:
    """Which model will be selected is not known yet: an ensemble of all entries, or an average one."""
    spec = main.study.spec
    rounds = spec.analyses.rounds(len(main.study.table.schema.inputs))
    if not rounds:
        return 0.0
    seconds = sum(
        task.seconds
        for label, entry in spec.entries.items()
        for task in plan_tasks([main], label, typical_params(entry)[:1])
    )
    return rounds * seconds / (1 if spec.blend else len(spec.entries))
