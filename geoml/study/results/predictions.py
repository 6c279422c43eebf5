"""Each finalist's predictions of each part, with intervals where held-out rows can judge them."""

from dataclasses import dataclass, field

import numpy as np

from geoml.arrays import Floats, Ints
from geoml.data.splits import Split
from geoml.runs.model import SavedModels
from geoml.spec.rules import interval_parts
from geoml.study.fitting.planning import Planner
from geoml.study.fitting.workers import Workers
from geoml.study.prepare import Study
from geoml.study.selection.calibration import calibrated_models
from geoml.study.selection.model_selection import ModelSelection, select_model


@dataclass
class PartPredictions:
    """One part."""

    rows: Ints
    mean: Floats  # what predicting the mean of the fitted rows gives
    predicted: dict[str, Floats] = field(default_factory=dict)  # by label
    intervals: dict[str, Floats] = field(default_factory=dict)  # (2, rows), by label
    folds: Ints | None = None
    # Under `outer`: each row as predicted by the model that its own fold's study selected.
    as_selected: Floats | None = None


def part_predictions(
    contest: ModelSelection, models: SavedModels, planner: Planner
) -> dict[str, PartPredictions]:
    table, split = planner.study.table, planner.split
    y = table.y[split.train]
    parts = {}
    for part, rows in split.parts.items():
        parts[part] = evidence = PartPredictions(rows, np.full(len(rows), y.mean()))
        evidence.predicted = {label: each.predictions[part] for label, each in contest.finalists.items()}
        if part == "cv" and split.folds is not None:
            evidence.folds = split.folds
            evidence.mean = np.array([y[split.folds != fold].mean() for fold in range(split.fold_count)])[
                split.folds
            ]
        if part in interval_parts(split.parts):
            evidence.intervals = {
                label: models.interval(label, table.X[rows], predicted)
                for label, predicted in evidence.predicted.items()
            }
    return parts


def outer_predictions(
    study: Study, shuffle: int, splits: tuple[Split, ...], labels: list[str], workers: Workers
) -> PartPredictions:
    """The whole study once in each outer fold, pooled. An entry that fails in a fold leaves its rows NaN."""
    count = len(study.table.y)
    folds, as_selected = np.empty(count, dtype=int), np.empty(count)
    pooled = PartPredictions(np.arange(count), np.empty(count), folds=folds, as_selected=as_selected)
    pooled.predicted = {label: np.full(count, np.nan) for label in labels}
    pooled.intervals = {label: np.full((2, count), np.nan) for label in labels}
    for fold, split in enumerate(splits):
        planner = Planner(study, split, f"outer {shuffle} {fold}")
        contest = select_model(planner, workers)
        test = part_predictions(contest, calibrated_models(contest, planner), planner)["test"]
        folds[split.test] = fold
        as_selected[split.test] = test.predicted[contest.selected]
        pooled.mean[split.test] = test.mean
        for label in test.predicted.keys() & labels:
            pooled.predicted[label][split.test] = test.predicted[label]
            pooled.intervals[label][:, split.test] = test.intervals[label]
    return pooled
