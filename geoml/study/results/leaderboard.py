"""The finalists' scores, how sure they are, and the one figure that sums up the run."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from geoml.arrays import derive_seed
from geoml.evaluation.bootstrap import Bootstrap
from geoml.evaluation.metrics import interval_scores, score
from geoml.runs.info import Headline
from geoml.spec.rules import out_of_sample_part
from geoml.spec.schema import BASELINE
from geoml.study.prepare import Study
from geoml.study.results.predictions import PartPredictions
from geoml.study.selection.model_selection import ModelSelection

Row = dict[str, Any]


class Leaderboard:
    def __init__(
        self,
        study: Study,
        contest: ModelSelection,
        parts: Mapping[str, PartPredictions],
        shuffles: Sequence[PartPredictions],
    ) -> None:
        self._study, self._contest, self._parts, self._shuffles = study, contest, parts, shuffles
        self._metrics = study.spec.scored_metrics
        self._measured = {part: study.table.y[evidence.rows] for part, evidence in parts.items()}
        self._bootstraps = {
            part: Bootstrap(
                self._measured[part], study.partition.blocks[each.rows], derive_seed(study.spec.seed, part)
            )
            for part, each in parts.items()
            if part != "train"
        }
        self.choosing_parts = self._find_choosing_parts()
        # The cleanest part: held out and without a hand in any choice, where there is one.
        held_out = [part for part in ("test", "validation", "cv") if part in parts]
        self.headline_part = [*(p for p in held_out if p not in self.choosing_parts), *held_out, "train"][0]
        self.repeats = list(self._repeat_rows()) if len(shuffles) > 1 else []
        self.rows = [self._row(index, label) for index, label in enumerate(contest.finalists)]
        self.selected = next(row for row in self.rows if row["selected"])
        self.baseline = {"model": BASELINE} | {
            f"{part}_{name}": value
            for part, evidence in parts.items()
            for name, value in score(self._metrics, self._measured[part], evidence.mean).items()
        }
        self.comparisons = list(self._comparisons())

    def _find_choosing_parts(self) -> list[str]:
        spec = self._study.spec
        used: set[str | None] = set()
        if sum(len(field.candidates) for field in self._contest.fields.values()) > 1:
            used.update(spec.ranking.parts or ())
        if any(entry.tune for entry in spec.entries.values()):
            used.add(out_of_sample_part(self._parts))
        if spec.blend and spec.blend.method != "mean":
            used.add(spec.blend.part)
        return [part for part in self._parts if part in used]

    def _row(self, index: int, label: str) -> Row:
        row: Row = {"model": label}
        later: Row = {}
        for part, evidence in self._parts.items():
            measured, predicted = self._measured[part], evidence.predicted[label]
            figures = score(self._metrics, measured, predicted)
            if label in evidence.intervals:
                figures |= interval_scores(measured, *evidence.intervals[label])
            row |= {f"{part}_{name}": value for name, value in figures.items()}
            if part in self._bootstraps:
                for name, (low, high) in self._bootstraps[part].intervals(self._metrics, predicted).items():
                    later |= {f"{part}_{name}_low": low, f"{part}_{name}_high": high}
        for name in self._metrics if self.repeats else ():
            values = [each[f"test_{name}"] for each in self.repeats if each["model"] == label]
            later |= {f"test_{name}_mean": np.mean(values), f"test_{name}_sd": np.std(values, ddof=1)}
        row |= self._contest.rating.columns(index) | {"selected": label == self._contest.selected}
        finalist = self._contest.finalists[label]
        return row | later | {"parameters": finalist.parameters, "fallback": finalist.fell_back}

    def _repeat_rows(self) -> Iterator[Row]:
        for label in self._contest.finalists:
            for number, shuffle in enumerate(self._shuffles):
                scores = score(self._metrics, self._study.table.y, shuffle.predicted[label])
                yield {"model": label, "repeat": number} | {f"test_{name}": v for name, v in scores.items()}

    def _comparisons(self) -> Iterator[Row]:
        """The selected model's RMSE against each other's and the mean's on the same rows, nearest first."""
        part, selected = self.headline_part, self._contest.selected
        if part == "train":
            return
        evidence, column = self._parts[part], f"{part}_rmse"
        others = sorted(
            (row for row in self.rows if not row["selected"]), key=lambda row: _or_inf(row[column])
        )
        for row in [*others, self.baseline]:
            predicted = evidence.mean if row is self.baseline else evidence.predicted[row["model"]]
            low, high = self._bootstraps[part].rmse_difference(evidence.predicted[selected], predicted)
            difference = self.selected[column] - row[column]
            # Converged optimizers differ in the last digits, and do so in every resample.
            slight = abs(difference) <= 1e-4 * row[column]
            verdict = "better" if high < 0 else "worse" if low > 0 else "within noise"
            yield {
                "model": selected,
                "other": row["model"],
                "part": part,
                "rmse_difference": difference,
                "low": low,
                "high": high,
                "verdict": "within noise" if slight else "cannot tell" if np.isnan(low) else verdict,
            }

    def headline(self) -> Headline:
        part = self.headline_part
        names = (
            "rmse",
            "rmse_low",
            "rmse_high",
            "rmse_mean",
            "rmse_sd",
            "r2",
            "r2_mean",
            "coverage",
            "width",
        )
        figures = {name: self.selected.get(f"{part}_{name}", np.nan) for name in names}
        figures["baseline_rmse"] = self.baseline[f"{part}_rmse"]
        return Headline(
            model=self._contest.selected,
            part=part,
            rows=len(self._measured[part]),
            used_for_choosing=part in self.choosing_parts,
            **{name: float(value) if np.isfinite(value) else None for name, value in figures.items()},
        )


def _or_inf(value: float) -> float:
    return np.inf if np.isnan(value) else value
