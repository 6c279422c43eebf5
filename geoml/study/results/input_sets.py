"""For each common set of tests in a table with blanks: the error, the best test to add, and an equation."""

from collections.abc import Iterator
from itertools import compress

import numpy as np

from geoml.arrays import Floats, Mask, root_mean_square
from geoml.evaluation.metrics import interval_scores
from geoml.models.base import Row, Sample
from geoml.models.equations.by_hand import fit_hand_equation
from geoml.optimizers.settings import OptimizerSettings
from geoml.runs.model import SavedModels
from geoml.study.prepare import Study
from geoml.study.results.predictions import PartPredictions

_MOST_SETS = 8
_LEAST_ROWS = 10
_LEAST_NARROWING = 0.02


def input_set_rows(study: Study, models: SavedModels, scored: PartPredictions) -> Iterator[Row]:
    """The commonest sets first. A set's error is that of the `scored` rows with exactly these inputs."""
    table = study.table
    known = ~np.isnan(table.X)
    if known.all():
        return
    names = np.array([column.name for column in table.schema.inputs])
    sets, counts = np.unique(known, axis=0, return_counts=True)
    for place in np.argsort(-counts, kind="stable")[:_MOST_SETS]:
        if counts[place] < _LEAST_ROWS:
            return
        has_set = (known == sets[place]).all(axis=1)
        yield {
            "inputs": "; ".join(names[sets[place]]),
            "rows": counts[place],
            **_scores(table.y, models.selected, scored, has_set[scored.rows]),
            **_best_addition(models, table.X[has_set][0]),
            **_equation(study, sets[place]),
        }


def _scores(y: Floats, label: str, scored: PartPredictions, own: Mask) -> dict[str, float]:
    if not own.any():
        return {"rmse": np.nan}
    measured = y[scored.rows][own]
    scores = {"rmse": root_mean_square(scored.predicted[label][own] - measured)}
    if label in scored.intervals:
        lower, upper = scored.intervals[label]
        scores |= interval_scores(measured, lower[own], upper[own])
    return scores


def _best_addition(models: SavedModels, row: Floats) -> Row:
    """The input that would narrow this row's interval most. Only that it is known counts, not its value."""
    widening = models.calibrations[models.selected].blanks
    blanks = np.flatnonzero(np.isnan(row))
    if widening is None or not len(blanks):
        return {}
    with_one_more = np.tile(row, (len(blanks), 1))
    with_one_more[np.arange(len(blanks)), blanks] = 0.0
    narrowing = 1 - widening.factor(with_one_more) / widening.factor(row[None])
    if narrowing.max() < _LEAST_NARROWING:
        return {}
    return {
        "best_addition": models.schema.inputs[blanks[narrowing.argmax()]].name,
        "narrowing": narrowing.max(),
    }


def _equation(study: Study, inputs: Mask) -> Row:
    """From the training rows that have at least these inputs, so that no filled value enters it."""
    table = study.table
    train = study.partition.main.train
    rows = train[~np.isnan(table.X[train][:, inputs]).any(axis=1)]
    numeric = inputs & [column.levels is None for column in table.schema.inputs]
    columns = list(compress(table.schema.inputs, numeric))
    if not columns:
        return {}
    sample = Sample(
        X=table.X[rows][:, numeric],
        y=table.schema.scale.units(table.y[rows]),
        names=tuple(column.name for column in columns),
        levels=(None,) * len(columns),
        target=table.schema.target.name,
        blocks=study.partition.blocks[rows],
        grouped=table.groups is not None,
        rows=table.file_rows[rows],
        whole=True,
        seed=0,
        optimizer=OptimizerSettings(),
        log=table.schema.scale.log,
        trends=tuple(column.trend for column in columns),
    )
    fitted = fit_hand_equation(sample)
    if fitted is None:
        return {}
    return {
        "expression": fitted.expression,
        "equation_rows": len(rows),
        "equation_rmse": fitted.rmse,
        "validity": fitted.validity,
    }
