"""A run folder as the report sees it: its tables, read once, and the views that several parts share."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from geoml.arrays import Floats, Ints
from geoml.columns import Column
from geoml.evaluation.metrics import METRICS
from geoml.report.explain import Explanation, explain
from geoml.report.palette import PALETTE
from geoml.runs.folder import Run
from geoml.runs.synthetic import SYNTHETIC_COLUMN
from geoml.spec.schema import EnsembleSettings
from geoml.wording import rounded

CHOOSING = "* Used for choosing the model."
_MOST_CLASSES = 200
_PERCENTAGES = ("vaf", "mape")


class Predictions(NamedTuple):
    """One model on one part. `predicted` is NaN where the model has no value."""

    rows: Ints
    measured: Floats
    predicted: Floats
    lower: Floats
    upper: Floats

    @property
    def errors(self) -> Floats:
        return self.predicted - self.measured

    def known(self) -> "Predictions":
        return Predictions._make(values[np.isfinite(self.predicted)] for values in self)


def _natural(name: str) -> list[str]:
    """Sorts BH2 before BH10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name.casefold())]


class ReportData:
    def __init__(self, run: Run) -> None:
        self.info, self.spec, self.synthetic = run.metadata, run.spec, run.synthetic
        self.saved, self.X, self.y, self.data = run.models, run.matrix.X, run.matrix.y, run.data()
        self._tables = {name: run.table(name) for name in run.metadata.tables}
        self.inputs, self.target = self.saved.schema.inputs, self.saved.schema.target
        self.train = np.flatnonzero(self.table("rows")["part"] == "train")
        self.labels: list[str] = list(self.table("leaderboard")["model"])
        self.selected = self.saved.selected
        self.parts: list[str] = list(run.metadata.parts)
        self.headline = run.headline
        self.part = self.headline.part
        self.metrics = list(self.spec.metrics)
        self.by = run.metadata.data.by
        self._predictions = {
            key: Predictions(*(rows[name].to_numpy() for name in ("row", *Predictions._fields[1:])))
            for key, rows in self.table("predictions").groupby(["model", "part"], sort=False)
        }
        # The selected model has the first colour in every report.
        order = dict.fromkeys([self.selected, *self.labels, *self.spec.entries])
        self.colours = {label: PALETTE[place % len(PALETTE)] for place, label in enumerate(order)}

    def table(self, name: str) -> pd.DataFrame:
        return self._tables.get(name, pd.DataFrame()).drop(columns=SYNTHETIC_COLUMN, errors="ignore")

    def records(self, name: str) -> list[dict[Any, Any]]:
        return self.table(name).to_dict("records")

    def of(self, label: str, part: str | None = None) -> Predictions:
        """By default, on the headline's part."""
        return self._predictions[label, part or self.part]

    def starred(self, part: str) -> str:
        return part + "*" * (part in self.info.choosing_parts)

    def star_note(self, parts: Iterable[str]) -> str:
        """The footnote that `starred` calls for, if it does."""
        return CHOOSING if set(parts) & set(self.info.choosing_parts) else ""

    def in_units(self, words: str) -> str:
        return f"{words} ({self.target.unit})" if self.target.unit else words

    def amount(self, value: float) -> str:
        """A value in the target's units, to three digits. What is left of an exact fit is 0."""
        return rounded(0.0 if abs(value) < 1e-9 * np.abs(self.y).max() else value, 3)

    def strength(self, part: str) -> float:
        """How strongly a model's colour is drawn for a part: the further from training, the stronger."""
        return float(np.linspace(1, 0.3, len(self.parts))[self.parts[::-1].index(part)])

    def described(self, label: str) -> str:
        """What kind of model an entry is."""
        entry, own = self.spec.entries[label], self.table("candidates").query("model == @label")
        if entry.kind != "curve" or own["parameters"].fillna(1).any():
            return self.info.kinds[label].title
        source = entry.params.get("citation")
        return "a given relation" + f" ({source})" * bool(source)

    @property
    def ensemble(self) -> EnsembleSettings:
        return self.spec.ensemble or EnsembleSettings(method="none")

    @property
    def unit_of_chance(self) -> str:
        """What the bootstrap resamples."""
        if self.spec.dataset.group:
            return "groups"
        return "sets of replicates" if self.table("rows")["block"].duplicated().any() else "rows"

    def metric_label(self, name: str) -> str:
        metric = METRICS[name]
        if name in _PERCENTAGES:
            return f"{metric.label} (%)"
        return self.in_units(metric.label) if metric.in_target_units else metric.label

    def values(self, column: Column) -> Floats:
        return self.y if column is self.target else self.X[:, self.inputs.index(column)]

    def cells(self, column: Column) -> "np.ndarray[Any, Any]":
        """As `values`, with categories by name."""
        values = self.values(column)
        if column.levels is None:
            return values
        return np.array([*column.levels, ""], dtype=object)[np.nan_to_num(values, nan=-1).astype(int)]

    def leading(self, most: int, numeric: bool = False) -> list[Column]:
        """The `most` most important inputs, in the table's order."""
        importance = self.table("sensitivity")["permutation_importance"].fillna(0).to_numpy()
        ranked = [
            i for i in np.argsort(-importance, kind="stable") if not (numeric and self.inputs[i].levels)
        ]
        return [self.inputs[index] for index in sorted(ranked[:most])]

    def cut_note(self, shown: int, numeric: bool = False) -> str:
        """What a caption adds when `leading` has left inputs out."""
        count = sum(not (numeric and column.levels) for column in self.inputs)
        return f" Of {count} inputs, the {shown} most important are shown." if shown < count else ""

    @cached_property
    def classes(self) -> "pd.Categorical[str]":
        """Each row's value of `dataset.by`, as text."""
        cells = self.data[self.by]
        codes, values = pd.factorize(cells.replace("", None), sort=True)
        names = [f"{value:.15g}" if isinstance(value, float) else str(value) for value in values]
        texts = pd.Series(np.array([*names, "(blank)"], dtype=object)[codes])
        common = set(texts.value_counts().index[:_MOST_CLASSES])
        texts = texts.where(texts.isin(common), "(others)")
        order = dict.fromkeys(
            [*(names if cells.dtype.kind in "fi" else sorted(names, key=_natural)), "(blank)", "(others)"]
        )
        return pd.Categorical(texts, categories=list(order)).remove_unused_categories()

    @cached_property
    def explanation(self) -> Explanation:
        predictor = self.saved.predictors[self.selected]
        return explain(predictor, self.X, self.train, self.inputs, self.leading(Explanation.MOST_RESPONSES))
