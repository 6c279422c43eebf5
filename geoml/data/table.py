"""A user's table as the study sees it."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from geoml.arrays import Floats, Ints
from geoml.columns import Column
from geoml.formula import parse
from geoml.records import Record
from geoml.scale import LINEAR, Scale
from geoml.typography import Symbols

if TYPE_CHECKING:
    import pandas as pd

    from geoml.data.settings import DatasetSettings


@dataclass(frozen=True, eq=False)
class Schema(Record, tag="schema"):
    """All that is needed to read new rows the way the training table was read. Saved with the models."""

    inputs: tuple[Column, ...]
    target: Column
    # The columns that derived ones are computed from and that are no inputs themselves, derived or not.
    sources: tuple[Column, ...] = ()
    replace: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # by column
    missing: Mapping[str, str] = field(default_factory=dict)  # by column
    question: str = ""  # what the errors are those of, as in "on mixes never tested"; empty without groups
    scale: Scale = LINEAR
    join: tuple[str, ...] = ()  # as in the spec
    series: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    counts_once: bool = False  # a result is repeated on the rows of a mix, as a slump is at each age
    site: str | None = None  # the column that names a row's site

    @property
    def symbols(self) -> Symbols:
        return Symbols(column.display for column in (*self.inputs, *self.sources, self.target))

    def filled_by(self, *rules: str) -> tuple[int, ...]:
        """The inputs whose blanks, or those of what they are derived from, fall under these rules."""
        return self.made_of({name for name, rule in self.missing.items() if rule in rules})

    def made_of(self, names: Collection[str]) -> tuple[int, ...]:
        """The inputs that are these columns, or are derived from one of them."""
        formulas = {
            column.name: parse(column.formula, comparisons=True).names
            for column in (*self.inputs, *self.sources)
            if column.formula
        }

        def is_made_of(name: str) -> bool:
            return name in names or any(map(is_made_of, formulas.get(name, ())))

        return tuple(index for index, column in enumerate(self.inputs) if is_made_of(column.name))


@dataclass(frozen=True)
class Exclusion:
    """A line of excluded.csv."""

    what: str  # "row" or "column"
    where: str  # its place in the user's file
    name: str  # the column's header, or the row's specimen name if it has one
    reason: str


@dataclass(frozen=True)
class Table:
    """The rows that the study uses, in the file's order."""

    schema: Schema
    X: Floats
    y: Floats  # on the schema's scale
    frame: pd.DataFrame  # these rows with every column, to be written as data.csv
    copy_settings: DatasetSettings  # every default filled in; reads data.csv back to the same X, y and groups
    file_rows: Ints  # each row's 1-based number in the user's file
    name_column: str | None  # the column of `frame` that names the specimens
    groups: Ints | None  # `dataset.group` as codes
    parts: tuple[str, ...] | None  # `split.column`: "train", "validation" or "test" for each row
    excluded: tuple[Exclusion, ...]
    notices: tuple[str, ...]
    by: str | None = None  # the column of `frame` that `dataset.by` names
    unscaled: Floats | None = None  # what `y` was before a study put it on its scale
    sites: tuple[str, ...] | None = None  # each row's label in `dataset.site`

    @property
    def measured(self) -> Floats:
        """The target in its own units."""
        return self.y if self.unscaled is None else self.unscaled

    @property
    def groups_with_blanks(self) -> list[str]:
        """The columns of `dataset.group` whose blank rows are taken for one group."""
        settings = self.copy_settings
        rules = settings.missing if isinstance(settings.missing, dict) else {}
        return [name for name in settings.group or () if rules.get(name) == "zero"]

    def of_rows(self, rows: Ints) -> Table:
        """Before a study puts it on its scale."""
        return replace(
            self,
            X=self.X[rows],
            y=self.y[rows],
            frame=self.frame.iloc[rows].reset_index(drop=True),
            file_rows=self.file_rows[rows],
            groups=None if self.groups is None else self.groups[rows],
            parts=self.parts and tuple(self.parts[row] for row in rows),
            sites=self.sites and tuple(self.sites[row] for row in rows),
        )


@dataclass(frozen=True)
class NewRows:
    """Rows to predict or to score."""

    frame: pd.DataFrame  # the user's own columns
    X: Floats
    y: Floats | None
    notices: tuple[str, ...]
    # Why a row of `frame` is not in `X`, by its position. Rows to score have no such gaps.
    unanswered: Mapping[int, str] = field(default_factory=dict)
    sites: tuple[str, ...] | None = None  # of the rows of `X`, if the table has the schema's column of sites
