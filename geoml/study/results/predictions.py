"""Each leaderboard model's predictions of each part, with intervals where held-out rows can judge them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from geoml.arrays import Floats, Ints
from geoml.evaluation.sensitivity import PermutationImportance
from geoml.runs.model import SavedModels
from geoml.spec.rules import interval_parts
from geoml.study.selection.calibration import calibrated_models
from geoml.study.selection.model_selection import ModelSelection


@dataclass
class PartPredictions:
    rows: Ints
    mean: Floats  # what predicting the mean of the fitted rows gives
    predicted: dict[str, Floats] = field(default_factory=dict)  # by label
    intervals: dict[str, Floats] = field(default_factory=dict)  # (2, rows), by label
    folds: Ints | None = None
    choices: list[str] = field(default_factory=list)  # under `outer`, the model that each fold selected


def predictions_by_part(
    main: ModelSelection,
    models: SavedModels,
    outer: Iterator[ModelSelection],
    importance: PermutationImportance,
) -> dict[str, list[PartPredictions]]:
    """One set for each part, but for `test` one for each shuffle of the `outer` folds.

    Those folds are not kept, so the first shuffle's add to `importance` as they pass.
    """
    parts = {part: [own] for part, own in part_predictions(main, models).items()}
    for number, splits in enumerate(main.plan.study.partition.outer):
        pooled = outer_predictions(main, islice(outer, len(splits)), importance if number == 0 else None)
        parts.setdefault("test", []).append(pooled)
    return parts


def part_predictions(selection: ModelSelection, models: SavedModels) -> dict[str, PartPredictions]:
    table = selection.plan.study.table
    split = selection.plan.split
    y = table.y[split.train]
    parts = {}
    for part, rows in split.parts.items():
        predicted = {label: model.predictions[part] for label, model in selection.best_models.items()}
        own = PartPredictions(rows, np.full(len(rows), y.mean()), predicted)
        if part == "cv" and split.folds is not None:
            means = np.array([y[split.folds != fold].mean() for fold in range(split.fold_count)])
            own.folds = split.folds
            own.mean = means[split.folds]
        if part in interval_parts(split.parts):
            own.intervals = {
                label: models.interval(label, table.X[rows], values) for label, values in predicted.items()
            }
        parts[part] = own
    return parts


def outer_predictions(
    main: ModelSelection, outer: Iterable[ModelSelection], importance: PermutationImportance | None
) -> PartPredictions:
    """The test rows of one shuffle's outer folds, pooled. An entry that fails in a fold leaves its rows NaN.

    The selected model was chosen with every row in view. So that its score pays for the luck of that choice,
    its rows are predicted by whichever model their own fold selected.
    """
    count = len(main.plan.study.table.y)
    folds = np.empty(count, dtype=int)
    pooled = PartPredictions(
        rows=np.arange(count),
        mean=np.empty(count),
        predicted={label: np.full(count, np.nan) for label in main.best_models},
        intervals={label: np.full((2, count), np.nan) for label in main.best_models},
        folds=folds,
    )
    for fold, selection in enumerate(outer):
        test = part_predictions(selection, calibrated_models(selection))["test"]
        folds[test.rows] = fold
        pooled.mean[test.rows] = test.mean
        pooled.choices.append(selection.selected)
        for label in main.best_models:
            source = selection.selected if label == main.selected else label
            if source in test.predicted:
                pooled.predicted[label][test.rows] = test.predicted[source]
                pooled.intervals[label][:, test.rows] = test.intervals[source]
        if importance:
            importance.add(selection.best_models[selection.selected].predictor.predict, test.rows)
    return pooled
