"""What a worker does: fit a group of candidates on some folds, and predict."""

import hashlib
import time
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from geoml.arrays import Floats, Ints
from geoml.columns import Column
from geoml.errors import FitError
from geoml.models import kind_named
from geoml.models.base import Fit, Sample
from geoml.models.preprocessing import Transform, fit_encoding, fit_target_scale
from geoml.optimizers.settings import OptimizerSettings
from geoml.predictors.blend import Blend
from geoml.predictors.prepared import Encoding, Prepared, TargetScale
from geoml.records import Record, as_saved
from geoml.scale import LINEAR, Scale
from geoml.settings import Settings

_NO_PREDICTOR = Blend((), np.empty(0))


@dataclass(frozen=True)
class WorkerTable:
    """The table, as workers get it."""

    X: Floats
    y: Floats
    inputs: tuple[Column, ...]
    target: str
    blocks: Ints
    grouped: bool
    file_rows: Ints
    scale: Scale = LINEAR  # of `y`


@dataclass(frozen=True)
class Fold:
    """One fit's rows: a fold's, or with `number` None the whole training part."""

    number: int | None
    fitted: Ints
    predicted: Ints
    delivered: bool  # its predictor is, or is part of, the candidate's model
    keep: bool  # its predictor is needed if the candidate wins

    @cached_property
    def key(self) -> str:
        """Equal for fits on the same rows, in whichever split."""
        return hashlib.blake2b(self.fitted.tobytes(), digest_size=10).hexdigest()


@dataclass(frozen=True)
class Task:
    key: str  # the same in every attempt at this run, and different for every task of it
    label: str
    kind: str
    group: tuple[Settings, ...]
    transform: Transform
    optimizer: OptimizerSettings
    folds: tuple[Fold, ...]
    seeds: tuple[int, ...]  # for each fold
    keep_bytes: tuple[float, ...]  # for each candidate: a larger predictor is not sent back
    seconds: float  # an estimate


@dataclass(frozen=True, eq=False)
class Outcome(Record, tag="outcome"):
    """One candidate on one fold: a fit with its predictions, or the cause of failure."""

    fit: Fit | None = None
    predicted: Floats | None = None
    kept: bool = False  # `fit` holds its predictor
    failure: str | None = None
    foreseen: bool = True  # the failure lies in the spec or the data, not in geoml or the machine


@dataclass(frozen=True, eq=False)
class TaskResult(Record, tag="task_result"):
    outcomes: tuple[tuple[Outcome, ...], ...]  # by candidate, then by fold
    seconds: float


def perform(task: Task, rows: WorkerTable) -> TaskResult:
    start = time.perf_counter()
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        try:
            outcomes = _fit_and_predict(task, rows)
        except (MemoryError, OSError, ImportError):
            raise  # the machine's fault: recording it would make the tables depend on the machine
        except Exception as error:
            outcomes = ((_failed(error),) * len(task.folds),) * len(task.group)
    return TaskResult(outcomes, time.perf_counter() - start)


def _fit_and_predict(task: Task, rows: WorkerTable) -> tuple[tuple[Outcome, ...], ...]:
    encodings = [fit_encoding(rows.X[fold.fitted], rows.inputs, task.transform) for fold in task.folds]
    scales = [_target_scale(task, rows, fold) for fold in task.folds]
    prepared = list(zip(task.folds, encodings, scales, strict=True))
    samples = [_sample(task, rows, seed, *each) for seed, each in zip(task.seeds, prepared, strict=True)]
    fits = kind_named(task.kind).fit(task.group, samples)
    return tuple(
        tuple(
            _outcome(task, fit, rows, keep_bytes, *each) for fit, each in zip(by_fold, prepared, strict=True)
        )
        for by_fold, keep_bytes in zip(fits, task.keep_bytes, strict=True)
    )


def _in_units(task: Task) -> bool:
    return not kind_named(task.kind).takes_transform


def _target_scale(task: Task, rows: WorkerTable, fold: Fold) -> TargetScale:
    y = rows.y[fold.fitted]
    if not rows.scale.log:
        return fit_target_scale(y, task.transform)
    # A logarithm takes no second transform. Its sign depends on the units, so it is centred, lest a kind
    # take it for a quantity that is never negative.
    return TargetScale() if _in_units(task) else TargetScale(centre=float(y.mean()))


def _sample(
    task: Task, rows: WorkerTable, seed: int, fold: Fold, encoding: Encoding, scale: TargetScale
) -> Sample:
    sources: Sequence[Column] = [rows.inputs[index] for index in encoding.source]
    y = scale.forward(rows.y[fold.fitted])
    return Sample(
        X=encoding.apply(rows.X[fold.fitted]),
        y=rows.scale.units(y) if _in_units(task) else y,
        names=tuple(column.name for column in sources),
        levels=tuple(
            None if column.levels is None else column.levels[int(level)]
            for column, level in zip(sources, encoding.level, strict=True)
        ),
        target=rows.target,
        blocks=rows.blocks[fold.fitted],
        grouped=rows.grouped,
        rows=rows.file_rows[fold.fitted],
        whole=fold.number is None,
        seed=seed,
        optimizer=task.optimizer,
        log=rows.scale.log,
    )


def _outcome(
    task: Task,
    fit: Fit | FitError,
    rows: WorkerTable,
    keep_bytes: float,
    fold: Fold,
    encoding: Encoding,
    scale: TargetScale,
) -> Outcome:
    if isinstance(fit, FitError):
        return _failed(fit)
    predictor = Prepared(encoding, scale, fit.predictor, rows.scale, _in_units(task))
    left_out = None if fit.left_out is None else predictor.to_study_scale(fit.left_out)
    linearised = fit.linearised.behind(encoding) if fit.linearised else None
    fit, size = as_saved(replace(fit, predictor=predictor, left_out=left_out, linearised=linearised))
    predicted = fit.predictor.predict(rows.X[fold.predicted])
    kept = fold.keep and size <= keep_bytes
    return Outcome(fit if kept else replace(fit, predictor=_NO_PREDICTOR), predicted, kept)


def _failed(error: Exception) -> Outcome:
    foreseen = isinstance(error, FitError)
    return Outcome(failure=str(error) if foreseen else f"{type(error).__name__}: {error}", foreseen=foreseen)
