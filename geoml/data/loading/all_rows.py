"""The rows of several targets as one table: a run's copy of the data, and what its one split deals."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from geoml.arrays import Ints
from geoml.data.loading.targets import TargetTable
from geoml.data.parsing.cells import label_key, text_of
from geoml.data.settings import BY_TARGET
from geoml.data.splits import find_blocks, join_blocks
from geoml.data.table import Table


@dataclass(frozen=True)
class AllRows:
    """Every row that some target uses, in the file's order."""

    frame: pd.DataFrame
    tables: Sequence[Table]
    rows: Sequence[Ints]  # of each table in `frame`

    def blocks(self, keep_replicates: bool) -> Ints:
        """Rows that belong together for one target stay together for all.

        That includes rows which lack the target: a mix with only a strength joins its twin with only a slump.
        """
        blocks: Ints = np.arange(len(self.frame))
        for table, rows in zip(self.tables, self.rows, strict=True):
            own = np.arange(len(self.frame)) + len(self.frame)
            own[rows] = find_blocks(table.X, table.groups, keep_replicates)
            blocks = join_blocks(blocks, own)
            for names in _ties(table, keep_replicates):
                blocks = join_blocks(blocks, self._agreeing_in(names))
        return blocks

    def _agreeing_in(self, names: Sequence[str]) -> Ints:
        """A row with a blank agrees with none."""
        keys = self.frame[list(names)].map(lambda cell: label_key(text_of(cell)) or None)
        codes = keys.groupby(list(names)).ngroup()
        return np.where(codes.isna(), len(codes) + np.arange(len(codes)), codes).astype(np.intp)

    def stand_in(self, blocks: Ints) -> Table:
        """A table of these rows that has what a split needs: numeric inputs, groups and named parts."""
        columns = {}
        values: dict[str, Any] = {}
        parts = np.full(len(self.frame), None)
        for table, rows in zip(self.tables, self.rows, strict=True):
            parts[rows] = table.parts
            for column, own in zip(table.schema.inputs, table.X.T, strict=True):
                if column.levels is None:
                    columns[column.name] = column
                    values.setdefault(column.name, np.full(len(self.frame), np.nan))[rows] = own
        first = self.tables[0]
        return replace(
            first,
            schema=replace(first.schema, inputs=tuple(columns.values())),
            X=pd.DataFrame(values, index=self.frame.index).to_numpy(float),
            y=np.zeros(len(self.frame)),
            groups=blocks if any(table.groups is not None for table in self.tables) else None,
            parts=tuple(parts) if first.parts else None,
        )

    def copy_settings(self) -> dict[str, Any]:
        """The `dataset` that reads `frame` back to the same tables."""
        copies = {
            table.schema.target.name: table.copy_settings.model_dump(mode="json") for table in self.tables
        }
        each = list(copies.values())
        dataset = each[0] | {"target": list(copies)}
        dataset["categorical"] = list(dict.fromkeys(name for copy in each for name in copy["categorical"]))
        for key in ("units", "derive", "replace", "missing"):
            if mappings := [copy[key] for copy in each if isinstance(copy[key], dict)]:
                dataset[key] = {name: value for mapping in mappings for name, value in mapping.items()}
        if isinstance(dataset["missing"], dict):  # others may have one rule for the table
            rules = {name: rule for table in self.tables for name, rule in table.schema.missing.items()}
            dataset["missing"] = rules | dataset["missing"]
        for key in BY_TARGET:
            dataset[key] = {target: copy[key] for target, copy in copies.items()}
        return dataset | {"sheet": None}


def all_rows(targets: Sequence[TargetTable]) -> AllRows:
    stride = max(int(each.positions.max()) for each in targets) + 1
    keys = [each.sheet * stride + each.positions for each in targets]
    every = np.unique(np.concatenate(keys))
    rows = [np.searchsorted(every, own) for own in keys]
    tables = [each.table for each in targets]
    return AllRows(_frame(tables, rows, len(every)), tables, rows)


def _frame(tables: Sequence[Table], rows: Sequence[Ints], count: int) -> pd.DataFrame:
    """A cell as a target read it wins over the cell as it was typed. A result that is not used is blank."""
    cells = {str(name): np.full(count, None) for table in tables for name in table.frame}
    for table, own in zip(tables, rows, strict=True):
        for name in table.frame.columns:
            cells[name][own] = table.frame[name].to_numpy(object)
    sources = {column.name for table in tables for column in table.schema.sources}
    for table, own in zip(tables, rows, strict=True):
        schema = table.schema
        if not schema.target.formula and schema.target.name not in sources:
            cells[schema.target.name][:] = None
        for column in (*schema.inputs, *schema.sources, schema.target):
            cells[column.name][own] = table.frame[column.name].to_numpy(object)
    return pd.DataFrame(cells, dtype=object)


def _ties(table: Table, keep_replicates: bool) -> Iterator[Sequence[str]]:
    """The sets of columns in which rows that belong together agree."""
    if table.copy_settings.group:
        yield table.copy_settings.group
    if keep_replicates and len(table.schema.inputs) > 1:  # as in `find_blocks`
        yield [column.name for column in table.schema.inputs]
