"""Each leaderboard model's predictions of each part, with intervals where held-out rows can judge them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from geoml.arrays import Floats, Ints
from geoml.runs.model import SavedModels
from geoml.spec.rules import interval_parts
from geoml.study.selection.model_selection import ModelSelection


@dataclass
class PartPredictions:
    rows: Ints
    mean: Floats  # what predicting the mean of the fitted rows gives
    predicted: dict[str, Floats] = field(default_factory=dict)  # by label
    intervals: dict[str, Floats] = field(default_factory=dict)  # (2, rows), by label
    folds: Ints | None = None
    choices: list[str] = field(default_factory=list)  # under `outer`, the model that each fold selected


@dataclass(frozen=True)
class OuterFold:
    """All that is kept of the study without one outer fold."""

    selected: str
    test: PartPredictions
    squared_errors: Floats | None  # of the selected model, for the importance of the inputs


def predictions_by_part(
    main: ModelSelection, models: SavedModels, outer: Sequence[OuterFold]
) -> dict[str, list[PartPredictions]]:
    """One set for each part, but for `test` one for each shuffle of the `outer` folds."""
    parts = {part: [own] for part, own in part_predictions(main, models).items()}
    folds = iter(outer)
    for splits in main.plan.study.partition.outer:
        parts.setdefault("test", []).append(outer_predictions(main, [next(folds) for _ in splits]))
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


def outer_predictions(main: ModelSelection, outer: Sequence[OuterFold]) -> PartPredictions:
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
    for number, fold in enumerate(outer):
        test = fold.test
        folds[test.rows] = number
        pooled.mean[test.rows] = test.mean
        pooled.choices.append(fold.selected)
        for label in main.best_models:
            source = fold.selected if label == main.selected else label
            if source in test.predicted:
                pooled.predicted[label][test.rows] = test.predicted[source]
                pooled.intervals[label][:, test.rows] = test.intervals[source]
    return pooled
