"""The columns that make up a setting: a run's inputs, then the columns that derived inputs come from."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from geoml.arrays import Floats, Ints, Mask
from geoml.columns import Column
from geoml.data.loading.new_rows import read_new
from geoml.data.parsing.cells import Cells
from geoml.data.parsing.names import Header, matches
from geoml.data.parsing.numbers import Notation
from geoml.data.prepare.values import Rules, Values
from geoml.data.readers.sheet import Sheet
from geoml.data.table import Schema
from geoml.errors import UserError, listed, name_hint
from geoml.evaluation.domain_rules import KnownMaterials
from geoml.evaluation.materials import find_materials
from geoml.evaluation.relations import practical_decimals
from geoml.evaluation.space import Space, fit_space
from geoml.formula import Formula, parse
from geoml.runs.added_columns import beside
from geoml.runs.folder import Run
from geoml.wording import compact, significant

_STATED_DIGITS = 8
_DERIVED_DIGITS = 4
_ROWS_PER_INPUT = 4  # that show how the inputs go together
_LARGEST_WHOLE = 1e15  # that a float holds exactly


@dataclass(frozen=True, eq=False)
class Variables:
    """Settings travel as a matrix `V`, coded as `X` is, whose first columns are `X`."""

    schema: Schema
    tested: Floats  # every row of data.csv
    measured: Floats
    training_rows: Ints

    @classmethod
    def of(cls, run: Run) -> "Variables":
        schema = run.models.schema
        if not schema.inputs:
            raise UserError("This run's model is a constant, with no input to vary. Use geoml predict.")
        tested = run.matrix.X
        if schema.sources:
            wide = replace(schema, inputs=(*schema.inputs, *schema.sources), sources=())
            tested = np.hstack([tested, read_new(run.data(), wide).X[:, len(schema.inputs) :]])
        return cls(schema, tested, run.matrix.y, run.training()[2])

    @cached_property
    def columns(self) -> tuple[Column, ...]:
        return (*self.schema.inputs, *self.schema.sources)

    @cached_property
    def training(self) -> Floats:
        return self.tested[self.training_rows]

    @cached_property
    def complete(self) -> Floats:
        """The training rows that have every number. Only they show which whole settings exist."""
        return self.training[~self._blanks.any(axis=1)]

    @property
    def is_sparse(self) -> bool:
        """Whether most training rows have a blank."""
        return 2 * len(self.complete) < len(self.training)

    @property
    def has_few_complete_rows(self) -> bool:
        return self.is_sparse and len(self.complete) < _ROWS_PER_INPUT * len(self.columns)

    def check_can_search(self) -> None:
        """Inputs that were seldom measured together would be set to values that no material can have."""
        if not self.has_few_complete_rows:
            return
        counts = self._blanks.sum(axis=0)
        emptiest = [self.columns[index].name for index in np.argsort(-counts, kind="stable") if counts[index]]
        raise UserError(
            f"A search sets every input, but only {len(self.complete)} of {len(self.training):,} rows have "
            "them all, which is too few to show what combinations are possible. "
            f"The most often blank: {listed(emptiest)}. Run the study again with fewer dataset.features, "
            "or give `geoml predict` or `geoml suggest --from` a table of real candidates."
        )

    @cached_property
    def _blanks(self) -> Mask:
        return np.isnan(self.training) & ~self.space.categorical

    @cached_property
    def space(self) -> Space:
        return fit_space(self.training, self.columns)

    @cached_property
    def decimals(self) -> Ints:
        """Those of a proposed value."""
        return practical_decimals(self.training)

    @cached_property
    def materials(self) -> list[KnownMaterials]:
        """The sets of inputs that describe a few materials, whether or not the domain holds rows to them."""
        return list(find_materials(self.training, self.columns, self.space))

    @cached_property
    def formulas(self) -> dict[str, Formula]:
        return {c.name: parse(c.formula, comparisons=True) for c in self.columns if c.formula}

    def inputs(self, V: Floats) -> Floats:
        return V[:, : len(self.schema.inputs)]

    def find(self, name: str, where: str) -> int:
        """The column that a user means by `name`."""
        names = [column.name for column in self.columns]
        headers = [Header(column.name, column.unit) for column in self.columns]
        found = [names.index(name)] if name in names else matches(name, headers)
        if len(found) > 1:
            raise UserError(
                f"{where}: {name} could be {listed(names[i] for i in found)}. Give the whole name."
            )
        if not found:
            target = ": it is the target" if name == self.schema.target.name else ""
            raise UserError(f"{where}: {name} is not an input of this run{target}. {name_hint(name, names)}")
        return found[0]

    def derive(self, V: Floats) -> Floats:
        """`V` with its derived columns computed as `predict` computes them; NaN where there is no value."""
        if not self.formulas:
            return V
        values = self._values(V)
        derived = V.copy()
        for index, column in enumerate(self.columns):
            if column.formula:
                derived[:, index] = values.matrix([column], np.ones(len(V), dtype=bool))[:, 0]
        return derived

    def evaluate(self, formula: Formula, V: Floats) -> Floats:
        return self._values(V).evaluate(formula)

    def cells(self, index: int, values: Floats) -> Cells:
        """A column as a table holds it: numbers, or the names of categories."""
        levels = self.columns[index].levels
        if levels is None:
            return values
        codes = np.nan_to_num(values, nan=len(levels)).astype(int)
        return np.array([*levels, None], dtype=object)[codes]

    def frame(self, V: Floats, added: Mapping[str, Any]) -> pd.DataFrame:
        """Settings as a table that `predict` can read, and then the `added` columns."""
        own = {column.name: self._tidy(index, V[:, index]) for index, column in enumerate(self.columns)}
        return beside(pd.DataFrame(own), added)

    def text(self, index: int, value: float) -> str:
        if self.columns[index].levels is not None:
            return str(self.cells(index, np.array([value]))[0] or "")
        if np.isnan(value):
            return ""
        is_derived = bool(self.columns[index].formula)
        return compact(value, _DERIVED_DIGITS if is_derived else _STATED_DIGITS)

    def tested_text(self, index: int, value: float) -> str:
        """Of a specimen, which may have far more digits than anyone needs to compare it with a setting."""
        shortened = [np.round(value, self.decimals[index]), significant(value, _DERIVED_DIGITS)]
        return self.text(index, min(shortened, key=lambda short: abs(short - value)))

    def _tidy(self, index: int, values: Floats) -> Cells:
        """Whole numbers without a decimal point."""
        are_whole = (values % 1 == 0).all() and (abs(values) < _LARGEST_WHOLE).all()
        if self.columns[index].levels is None and are_whole:
            return values.astype(np.int64)
        return self.cells(index, values)

    def _values(self, V: Floats) -> Values:
        """The settings as a sheet, so that formulas are computed by the code that reads a table."""
        stated = {column.name: index for index, column in enumerate(self.columns) if not column.formula}
        cells = [self.cells(index, V[:, index]) for index in stated.values()]
        sheet = Sheet(
            "The settings", [Header(name) for name in stated], cells, np.arange(len(V)), Notation(".")
        )
        places = {name: place for place, name in enumerate(stated)}
        is_text = {column.name: column.levels is not None for column in self.columns}
        return Values(sheet, Rules(places, self.formulas, {}, self.schema.missing, {}, is_text))
