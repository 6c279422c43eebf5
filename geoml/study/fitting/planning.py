"""From an entry's candidates to tasks, as its kind says that they share work."""

import hashlib
from collections.abc import Hashable, Sequence

import numpy as np

from geoml.arrays import derive_seed
from geoml.data.splits import Split
from geoml.settings import Settings
from geoml.spec.candidates import candidate_count, grid_size, kind_of
from geoml.study.fitting.tasks import Fold, Task
from geoml.study.prepare import Study, shape_of, typical_params

# An entry's predictors are held in memory up to this. Past it, only the winner's are, by fitting it again.
_KEEP_BYTES = 64e6


class Planner:
    """Plans the fits of one split. `scope` tells it from the run's other splits."""

    def __init__(self, study: Study, split: Split, scope: str) -> None:
        self.study, self.split, self._scope = study, split, scope
        self._shape = shape_of(study.table, split.train)

    def tasks(self, label: str, candidates: Sequence[Settings]) -> list[Task]:
        entry = self.study.spec.entries[label]
        kind, optimizer = kind_of(entry), entry.optimizer or self.study.spec.optimizer
        groups: dict[Hashable, list[Settings]] = {}
        for params in candidates:
            groups.setdefault(kind.share_key(params, self._shape), []).append(params)
        count = candidate_count(entry, self.study.spec.optimizer)
        keep_bytes = np.inf if count == 1 else _KEEP_BYTES / count
        tasks = []
        for share_key, group in groups.items():
            folds = self._folds(kind.final == "average", (self.study.spec.seed, entry.kind, share_key))
            batches = [folds] if kind.batches_folds(self._shape) else [[fold] for fold in folds]
            identity = repr((self._scope, label, [params.model_dump_json() for params in group]))
            stem = hashlib.blake2b(identity.encode(), digest_size=10).hexdigest()
            seconds = kind.seconds(group, self._shape) + kind.search_seconds(group, self._shape, optimizer)
            tasks += [
                Task(
                    key=f"{stem}-{number}",
                    label=label,
                    kind=str(entry.kind),
                    group=tuple(group),
                    transform=entry.transform,
                    optimizer=optimizer,
                    folds=tuple(batch),
                    keep_bytes=(keep_bytes,) * len(group),
                    seconds=seconds * len(batch),
                )
                for number, batch in enumerate(batches)
            ]
        return tasks

    def seconds(self, label: str) -> float:
        """A rough time for all of an entry's fits."""
        entry = self.study.spec.entries[label]
        rounds = candidate_count(entry, self.study.spec.optimizer) / grid_size(entry)
        return rounds * sum(task.seconds for task in self.tasks(label, typical_params(entry)))

    def _folds(self, averaged: bool, identity: tuple[object, ...]) -> list[Fold]:
        train, numbers = self.split.train, self.split.folds
        every_row = np.arange(len(self.study.table.y))
        folds = [
            Fold(
                number,
                fitted=train[numbers != number],
                predicted=every_row if averaged else train[numbers == number],
                seed=derive_seed(*identity, number),
                delivered=averaged,
            )
            for number in range(self.split.fold_count)
        ]
        if averaged and folds:
            return folds
        return [Fold(None, train, every_row, derive_seed(*identity, None), delivered=True), *folds]


def estimated_seconds(study: Study) -> float:
    planner = Planner(study, study.partition.main, "")
    return len(study.partition.splits) * sum(planner.seconds(label) for label in study.spec.entries)
