"""A run folder as the report sees it: its tables, read once, and the views that several parts share."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from geoml.arrays import Floats, Ints
from geoml.columns import Column
from geoml.errors import UserError, listed
from geoml.evaluation.metrics import METRICS
from geoml.formula.tree import Formula, Name, substitute
from geoml.report.classes import classes_of
from geoml.report.explain import Explanation, explain
from geoml.report.palette import colour
from geoml.report.table import CellFormat
from geoml.runs.folder import Run
from geoml.runs.synthetic import SYNTHETIC_COLUMN
from geoml.spec.schema import EnsembleSettings
from geoml.wording import rounded

CHOOSING = "* Used for choosing the model."
_NEGLIGIBLE = 1e-9  # as a share of the largest result
_PALEST_PART = 0.3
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


class ReportData:
    def __init__(
        self, run: Run, explained: str | None = None, specimen: str | None = None, cores: int = 1
    ) -> None:
        """Shapley values and responses are of the model `explained`, and the waterfall of `specimen`."""
        self._cores = cores
        self.info = run.metadata
        self.spec = run.spec
        self.synthetic = run.synthetic
        self.models = run.study_models
        self.scale = self.models.schema.scale
        self.X = run.matrix.X
        self.measured = run.matrix.y  # in the target's units
        self.y = self.scale.forward(self.measured)  # on the scale, as all that is drawn or scored
        self.data = run.data()
        self._tables = {
            name: run.table(name).drop(columns=SYNTHETIC_COLUMN, errors="ignore")
            for name in run.metadata.tables
        }
        self._records: dict[str, list[dict[Any, Any]]] = {}
        self.symbols = self.models.schema.symbols
        self.inputs = self.models.schema.inputs
        self.target = self.models.schema.target
        self.train = np.flatnonzero(self.table("rows")["part"] == "train")
        self.labels: list[str] = list(self.table("leaderboard")["model"])
        self.selected = self.models.selected
        self.explained = self.models.label(explained)
        self.specimen = None if specimen is None else self._row_of(specimen)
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
        self.colours = {label: colour(place) for place, label in enumerate(order)}

    def _row_of(self, specimen: str) -> int:
        """By its name, or else by its row in the user's file, which `row 12` asks for outright."""
        rows = self.table("rows")
        named = rows[rows["name"] == specimen]
        if len(named) > 1:
            places = listed(named["file_row"])
            example = f'--specimen "row {named["file_row"].iloc[0]}"'
            raise UserError(f"{specimen} names the rows {places}. Choose one, as in {example}.")
        if named.empty:
            named = rows[rows["file_row"].astype(str) == specimen.removeprefix("row").strip()]
        if named.empty:
            raise UserError(f"{specimen} is neither the name nor the file's row of a specimen of this run.")
        return int(named["row"].iloc[0])

    def table(self, name: str) -> pd.DataFrame:
        return self._tables[name].copy() if name in self._tables else pd.DataFrame()

    def records(self, name: str) -> list[dict[Any, Any]]:
        if name not in self._records:
            self._records[name] = self.table(name).to_dict("records")
        return self._records[name]

    def predictions(self, label: str, part: str | None = None) -> Predictions:
        """On the scale. By default, of the headline's part."""
        rows, *values = self.predictions_in_units(label, part)
        return Predictions(rows, *map(self.scale.forward, values))

    def predictions_in_units(self, label: str, part: str | None = None) -> Predictions:
        return self._predictions[label, part or self.part]

    @property
    def target_format(self) -> CellFormat:
        """Of predictions in a table. No common number of places suits values that span decades."""
        return "rounded" if self.scale.log else "aligned"

    @property
    def importance_part(self) -> str:
        """The part on which inputs were shuffled; "" where no rows were held out."""
        return self.table("sensitivity")["part"].fillna("").iloc[0] if self.inputs else ""

    @property
    def question(self) -> str:
        """Which new rows the headline's error is that of, such as "on mixes never tested"; or ""."""
        if self.part == "train" or self.spec.split.column:
            return ""
        return self.info.data.question

    def logged(self, x: Column | None = None, y: Column | None = None) -> str:
        """Which of the axes that show these columns hold logarithms, for a panel."""
        columns = {"x": x, "y": y}
        return "".join(axis for axis, column in columns.items() if self.scale.log and column is self.target)

    def titled(self, formula: Formula) -> Formula:
        """With the columns' labels in place of their names."""
        return Formula(substitute(formula.root, {each.name: Name(each.title) for each in self.inputs}))

    def in_titles(self, clauses: str) -> str:
        """With labels for the names in a list such as "PI 12 to 80; OCR 1 to 3", or "PI, w and OCR"."""
        titles = {column.name: column.title for column in self.inputs}
        names = "|".join(map(re.escape, sorted(titles, key=len, reverse=True)))
        opening_name = rf"(?:^|(?<=[;,] )|(?<= and ))(?:{names})(?![^ ;,])"
        return re.sub(opening_name, lambda name: titles.get(name[0], ""), clauses)

    def scores_of(self, label: str) -> dict[str, Any]:
        """A model's row of the leaderboard."""
        return next(row for row in self.records("leaderboard") if row["model"] == label)

    def starred(self, part: str) -> str:
        """A part's name, marked if it was used for choosing the model."""
        return f"{part}*" if part in self.info.choosing_parts else part

    def star_note(self, parts: Iterable[str]) -> str:
        """The footnote that `starred` calls for, if it does."""
        return CHOOSING if set(parts) & set(self.info.choosing_parts) else ""

    def with_unit(self, words: str) -> str:
        """With what an amount on the scale is measured in."""
        if self.scale.log:
            return f"{words} ({self.scale.name_of(self.target.title)})"
        return f"{words} ({self.target.unit})" if self.target.unit else words

    @property
    def error_label(self) -> str:
        return self.with_unit("Predicted − measured")

    def amount(self, value: float) -> str:
        """A value on the scale, to three digits. What is left of an exact fit is 0."""
        if abs(value) < _NEGLIGIBLE * np.abs(self.y).max():
            value = 0.0
        return rounded(value, 3)

    def colour_strength(self, part: str) -> float:
        """How strongly a model's colour is drawn for a part: the further from training, the stronger."""
        strengths = np.linspace(1, _PALEST_PART, len(self.parts))[::-1]
        return float(strengths[self.parts.index(part)])

    def kind_title(self, label: str) -> str:
        """What kind of model an entry is."""
        entry = self.spec.entries[label]
        candidates = [row for row in self.records("candidates") if row["model"] == label]
        is_given = all(row["parameters"] == 0 for row in candidates)
        if entry.kind != "curve" or not is_given:
            return self.info.kinds[label].title
        source = entry.params.get("citation")
        return f"a given relation ({source})" if source else "a given relation"

    @property
    def ensemble(self) -> EnsembleSettings:
        return self.spec.ensemble or EnsembleSettings(method="none")

    @property
    def resampled_unit(self) -> str:
        """What the bootstrap resamples."""
        if self.spec.dataset.group:
            return "groups"
        return "sets of replicates" if self.has_shared_blocks else "rows"

    @property
    def has_shared_blocks(self) -> bool:
        """Whether any rows were kept together in the splits."""
        return bool(self.table("rows")["block"].duplicated().any())

    def metric_label(self, name: str) -> str:
        metric = METRICS[name]
        if name in _PERCENTAGES:
            return f"{metric.label} (%)"
        if metric.in_target_units or (self.scale.log and not metric.relative):
            return self.with_unit(metric.label)
        return metric.label

    def values(self, column: Column) -> Floats:
        return self.y if column is self.target else self.X[:, self.inputs.index(column)]

    def cells(self, column: Column) -> "np.ndarray[Any, Any]":
        """As `values`, with categories by name and the target in its units."""
        values = self.measured if column is self.target else self.values(column)
        if column.levels is None:
            return values
        return np.array([*column.levels, ""], dtype=object)[np.nan_to_num(values, nan=-1).astype(int)]

    def most_important(self, most: int, numeric: bool = False) -> list[Column]:
        """The `most` most important inputs, in the table's order."""
        if not self.inputs:
            return []
        importance = self.table("sensitivity")["permutation_importance"].fillna(0).to_numpy()
        ranked = list(np.argsort(-importance, kind="stable"))
        if numeric:
            ranked = [index for index in ranked if not self.inputs[index].levels]
        return [self.inputs[index] for index in sorted(ranked[:most])]

    def omitted_inputs_note(self, shown: int, numeric: bool = False) -> str:
        """What a caption adds when `most_important` has left inputs out."""
        count = sum(not (numeric and column.levels) for column in self.inputs)
        if shown >= count:
            return ""
        which = f"{shown} most important" if self.importance_part else f"first {shown}"
        return f" Of {count} inputs, the {which} are shown."

    @cached_property
    def classes(self) -> "pd.Categorical[str]":
        """Each row's value of `dataset.by`, as text."""
        return classes_of(self.data[self.by])

    @property
    def finished_explanation(self) -> Explanation | None:
        """For text that must be written even if `explanation` failed, which has its own notice."""
        return vars(self).get("explanation")

    @cached_property
    def explanation(self) -> Explanation:
        varied = self.most_important(Explanation.MOST_RESPONSES)
        predictor = self.models.predictors[self.explained]
        return explain(predictor, self.X, self.train, self.inputs, varied, self.specimen, self._cores)
