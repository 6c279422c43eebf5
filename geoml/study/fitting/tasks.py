"""What a worker does: fit a group of candidates on some folds, and predict."""

import hashlib
import time
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from geoml.arrays import Floats, Ints
from geoml.columns import Column
from geoml.errors import FitError, UserError
from geoml.models import kind_named
from geoml.models.base import Fit, Sample
from geoml.models.linear.detrending import fit_detrended
from geoml.models.preprocessing import (
    Transform,
    filling_from,
    fit_encoding,
    fit_joint_encoding,
    fit_target_scale,
)
from geoml.optimizers.settings import OptimizerSettings
from geoml.plugins.registry import register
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
    modelled: tuple[int, ...] = ()  # the inputs under `missing: model`
    plugins: Mapping[str, Any] = field(default_factory=dict)  # those that the spec names
    _laws: dict[str, Encoding] = field(default_factory=dict)
    _encodings: dict[tuple[str, Transform], Encoding] = field(default_factory=dict)

    def encoding(self, fold: "Fold", transform: Transform) -> Encoding:
        """Fitted once for all the candidates that a worker fits on these rows."""
        key = fold.key, transform
        if key not in self._encodings:
            encoding = fit_encoding(self.X[fold.fitted], self.inputs, transform)
            if self.modelled:
                encoding = filling_from(encoding, self._joint_law(fold), self.modelled)
            self._encodings[key] = encoding
        return self._encodings[key]

    def _joint_law(self, fold: "Fold") -> Encoding:
        """The same for every transform."""
        if fold.key not in self._laws:
            rows = fold.fitted
            groups = self.blocks[rows] if self.grouped else None
            self._laws[fold.key] = fit_joint_encoding(self.X[rows], self.y[rows], self.inputs, groups)
        return self._laws[fold.key]

    def without(self, left_out: Sequence[int]) -> "WorkerTable":
        """As if these inputs had never been measured: they fill no blanks of the others either."""
        kept = [index for index in range(len(self.inputs)) if index not in left_out]
        return replace(
            self,
            X=self.X[:, kept],
            inputs=tuple(self.inputs[index] for index in kept),
            modelled=tuple(place for place, index in enumerate(kept) if index in self.modelled),
            _laws={},
            _encodings={},
        )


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
        return _digest(self.fitted.tobytes())


def task_key(*identity: object) -> str:
    """From values whose `repr` is the same in every process."""
    return _digest(repr(identity).encode())


def _digest(content: bytes) -> str:
    return hashlib.blake2b(content, digest_size=10).hexdigest()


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
    left_out: tuple[int, ...] = ()  # the inputs that an ablation withholds


@dataclass(frozen=True, eq=False)
class Outcome(Record, tag="outcome"):
    """One candidate on one fold: a fit with its predictions, or the cause of failure."""

    fit: Fit | None = None
    predicted: Floats | None = None
    kept: bool = False  # `fit` holds its predictor
    failure: str | None = None
    foreseen: bool = True  # the failure lies in the spec or the data, not in geoml or the machine
    alternatives: tuple[Floats, ...] = ()  # what each of the fit's predicts


@dataclass(frozen=True, eq=False)
class TaskResult(Record, tag="task_result"):
    outcomes: tuple[tuple[Outcome, ...], ...]  # by candidate, then by fold
    seconds: float


def perform(task: Task, table: WorkerTable) -> TaskResult:
    start = time.perf_counter()
    register(table.plugins)  # for each task, since a Dask worker may serve several runs
    if task.left_out:
        table = table.without(task.left_out)
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        try:
            outcomes = _fit_and_predict(task, table)
        except (MemoryError, OSError, ImportError):
            raise  # the machine's fault: recording it would make the tables depend on the machine
        except Exception as error:
            outcomes = ((_failed(error),) * len(task.folds),) * len(task.group)
    return TaskResult(outcomes, time.perf_counter() - start)


class _Preprocessed(NamedTuple):
    """A fold, with the transforms that were fitted on its rows alone."""

    fold: Fold
    seed: int
    encoding: Encoding
    scale: TargetScale


def _fit_and_predict(task: Task, table: WorkerTable) -> tuple[tuple[Outcome, ...], ...]:
    folds = [_preprocess(task, table, fold, seed) for fold, seed in zip(task.folds, task.seeds, strict=True)]
    fits = _fit(task, [_sample(task, table, fold) for fold in folds])
    return tuple(
        tuple(_outcome(task, table, fold, fit, keep_bytes) for fold, fit in zip(folds, by_fold, strict=True))
        for by_fold, keep_bytes in zip(fits, task.keep_bytes, strict=True)
    )


def _fit(task: Task, samples: Sequence[Sample]) -> list[list[Fit | FitError]]:
    kind = kind_named(task.kind)
    if task.transform.detrend:
        return fit_detrended(kind, task.group, samples)
    return kind.fit(task.group, samples)


def _preprocess(task: Task, table: WorkerTable, fold: Fold, seed: int) -> _Preprocessed:
    return _Preprocessed(fold, seed, table.encoding(fold, task.transform), _target_scale(task, table, fold))


def _in_units(task: Task) -> bool:
    """Whether the kind gets the target as it was measured, whatever the study's scale."""
    return not kind_named(task.kind).takes_transform


def _target_scale(task: Task, table: WorkerTable, fold: Fold) -> TargetScale:
    y = table.y[fold.fitted]
    if not table.scale.log:
        return fit_target_scale(y, task.transform)
    # A logarithm takes no second transform. Its sign depends on the units, so it is centred, lest a kind
    # take it for a quantity that is never negative.
    return TargetScale() if _in_units(task) else TargetScale(centre=float(y.mean()))


def _sample(task: Task, table: WorkerTable, preprocessed: _Preprocessed) -> Sample:
    fold, seed, encoding, scale = preprocessed
    sources: Sequence[Column] = [table.inputs[index] for index in encoding.source]
    y = scale.forward(table.y[fold.fitted])
    trends = tuple(column.trend for column in sources)
    return Sample(
        X=encoding.apply(table.X[fold.fitted]),
        y=table.scale.units(y) if _in_units(task) else y,
        names=tuple(column.name for column in sources),
        levels=tuple(
            None if column.levels is None else column.levels[int(level)]
            for column, level in zip(sources, encoding.level, strict=True)
        ),
        target=table.target,
        blocks=table.blocks[fold.fitted],
        grouped=table.grouped,
        rows=table.file_rows[fold.fitted],
        whole=fold.number is None,
        seed=seed,
        optimizer=task.optimizer,
        log=table.scale.log,
        blank=np.isnan(table.X[fold.fitted])[:, encoding.source],
        trends=trends if any(trends) else (),
    )


def _outcome(
    task: Task, table: WorkerTable, preprocessed: _Preprocessed, fit: Fit | FitError, keep_bytes: float
) -> Outcome:
    if isinstance(fit, FitError):
        return _failed(fit)
    fold, _, encoding, scale = preprocessed
    predictor = Prepared(encoding, scale, fit.predictor, table.scale, _in_units(task))
    left_out = None if fit.left_out is None else predictor.to_study_scale(fit.left_out)
    linearised = fit.linearised.behind(encoding) if fit.linearised else None
    fit, size = as_saved(replace(fit, predictor=predictor, left_out=left_out, linearised=linearised))
    predicted = fit.predictor.predict(table.X[fold.predicted])
    only_floored = not table.scale.log and (table.scale.low, table.scale.high) == (0, None)
    if only_floored and kind_named(task.kind).trained_as_written:
        # With the floor, a curve's RMSE could be less than its least squares.
        seen = np.isin(fold.predicted, fold.fitted)
        predicted[seen] = replace(predictor, study_scale=LINEAR).predict(table.X[fold.predicted[seen]])
    kept = fold.keep and size <= keep_bytes
    alternatives = tuple(
        replace(predictor, inner=each.predictor).predict(table.X[fold.predicted]) for each in fit.alternatives
    )
    if not kept:
        fit = replace(fit, predictor=_NO_PREDICTOR)
    return Outcome(fit, predicted, kept, alternatives=alternatives)


def _failed(error: Exception) -> Outcome:
    if isinstance(error, FitError | UserError):
        return Outcome(failure=str(error))
    return Outcome(failure=f"{type(error).__name__}: {error}", foreseen=False)
