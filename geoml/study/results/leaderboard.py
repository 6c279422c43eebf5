"""The scores of each entry's winner and of the ensemble, and how sure they are."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from geoml.arrays import Floats, derive_seed
from geoml.evaluation.bootstrap import Bootstrap
from geoml.evaluation.metrics import interval_scores
from geoml.models.base import Row
from geoml.spec.rules import out_of_sample_part
from geoml.spec.schema import BASELINE
from geoml.study.results.predictions import PartPredictions
from geoml.study.selection.model_selection import ModelSelection


class Leaderboard:
    """`parts` has each part's predictions: one set, or one for each shuffle of the outer folds.

    Every figure of a part is the mean over its shuffles.
    """

    def __init__(self, selection: ModelSelection, parts: Mapping[str, Sequence[PartPredictions]]) -> None:
        study = selection.plan.study
        self._selection = selection
        self._parts = parts
        self._metrics = study.spec.scored_metrics
        self._scale = study.table.schema.scale
        rows = {part: shuffles[0].rows for part, shuffles in parts.items()}
        self._measured = {part: study.table.y[own] for part, own in rows.items()}
        self._bootstraps = {
            part: Bootstrap(
                self._measured[part],
                study.partition.blocks[own],
                derive_seed(study.spec.seed, part),
                self._scale,
                len(study.table.schema.inputs),
            )
            for part, own in rows.items()
            if part != "train"
        }
        self.choosing_parts = self._find_choosing_parts()
        self.headline_part = self._cleanest_part()
        self.rows = [self._row(index, label) for index, label in enumerate(selection.best_models)]
        self.selected = next(row for row in self.rows if row["selected"])
        self.baseline = self._mean_scores(BASELINE)
        self.repeats = list(self._repeat_rows())
        self.comparisons = list(self._comparisons())

    def _find_choosing_parts(self) -> list[str]:
        spec = self._selection.plan.study.spec
        used: set[str | None] = set()
        if sum(len(entry.candidates) for entry in self._selection.entries.values()) > 1:
            used.update(spec.ranking.parts or ())
        if any(entry.tune for entry in spec.entries.values()):
            used.add(out_of_sample_part(self._parts))
        if spec.blend and spec.blend.method != "mean":
            used.add(spec.blend.part)
        return [part for part in self._parts if part in used]

    def _cleanest_part(self) -> str:
        """Held out and without a hand in any choice, where there is such a part."""
        held_out = [part for part in ("test", "validation", "cv") if part in self._parts]
        clean = [part for part in held_out if part not in self.choosing_parts]
        return (clean or held_out or ["train"])[0]

    def _predicted(self, label: str, part: str) -> Floats:
        """A row for each shuffle."""
        shuffles = self._parts[part]
        return np.array([each.mean if label == BASELINE else each.predicted[label] for each in shuffles])

    def _shuffle_scores(self, label: str, part: str) -> dict[str, list[float]]:
        """Each figure's value in each shuffle."""
        measured = self._measured[part]
        scores: dict[str, list[float]] = {}
        for shuffle, predicted in zip(self._parts[part], self._predicted(label, part), strict=True):
            figures = self._selection.plan.study.scores(shuffle.rows, predicted)
            if label in shuffle.intervals:
                figures |= interval_scores(measured, *shuffle.intervals[label])
            for name, value in figures.items():
                scores.setdefault(name, []).append(value)
        return scores

    def _mean_scores(self, label: str) -> Row:
        row: Row = {"model": label}
        if self._scale.log:
            row["scale"] = "log"
        for part in self._parts:
            for name, values in self._shuffle_scores(label, part).items():
                row[f"{part}_{name}"] = float(np.mean(values))
        return row

    @property
    def _repeated(self) -> bool:
        return len(self._parts.get("test", ())) > 1

    def _row(self, index: int, label: str) -> Row:
        row = self._mean_scores(label) | self._selection.rating.columns(index)
        row["selected"] = label == self._selection.selected
        for part, bootstrap in self._bootstraps.items():
            for name, (low, high) in bootstrap.intervals(self._metrics, self._predicted(label, part)).items():
                row[f"{part}_{name}_low"] = low
                row[f"{part}_{name}_high"] = high
        if self._repeated:
            scores = self._shuffle_scores(label, "test")
            for name in self._metrics:
                row[f"test_{name}_mean"] = row[f"test_{name}"]
                row[f"test_{name}_sd"] = np.std(scores[name], ddof=1)
        model = self._selection.best_models[label]
        return row | {"parameters": model.parameters, "fallback": model.fell_back}

    def _repeat_rows(self) -> Iterator[Row]:
        if not self._repeated:
            return
        for label in self._selection.best_models:
            scores = self._shuffle_scores(label, "test")
            for number in range(len(self._parts["test"])):
                figures = {f"test_{name}": scores[name][number] for name in self._metrics}
                yield {"model": label, "repeat": number} | figures

    def _comparisons(self) -> Iterator[Row]:
        """The selected model's RMSE against each other's and the mean's on the same rows, nearest first."""
        part = self.headline_part
        if part == "train":
            return
        selected = self._selection.selected
        others = [row for row in self.rows if not row["selected"]]
        others.sort(key=lambda row: np.nan_to_num(row[f"{part}_rmse"], nan=np.inf))
        for other in [*(row["model"] for row in others), BASELINE]:
            difference = self._bootstraps[part].compare(
                self._predicted(selected, part), self._predicted(other, part)
            )
            yield {
                "model": selected,
                "other": other,
                "part": part,
                "rmse_difference": difference.value,
                "low": difference.low,
                "high": difference.high,
                "verdict": difference.verdict,
            }
