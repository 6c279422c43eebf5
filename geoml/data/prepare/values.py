"""Columns as numbers or labels, with `replace`, `missing` and `derive` applied, in training and after."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from geoml.arrays import Floats, Mask
from geoml.columns import Column
from geoml.data.parsing.cell_types import is_numeric
from geoml.data.parsing.cells import Cells, is_error, label_key, text_of
from geoml.data.parsing.labels import BLANK_LEVEL, Labels
from geoml.data.parsing.numbers import Fault, read_numbers
from geoml.data.prepare.faults import MISSING_CHOICES, Choices, fault_messages
from geoml.data.prepare.replacing import replace_cells, replace_numbers
from geoml.data.readers.sheet import Sheet
from geoml.errors import listed
from geoml.formula import Formula
from geoml.formula.tree import Apply, Node, Text


@dataclass(frozen=True)
class Rules:
    """How to get each column, by its name."""

    places: Mapping[str, int]  # in the sheet
    formulas: Mapping[str, Formula]
    replace: Mapping[str, Mapping[str, str]]
    missing: Mapping[str, str]
    units: Mapping[str, str]
    is_text: Mapping[str, bool]  # where it is not left to the cells

    def closure(self, names: Iterable[str]) -> list[str]:
        return closure(names, self.formulas)


def closure(names: Iterable[str], formulas: Mapping[str, Formula]) -> list[str]:
    """These columns and all that they are derived from, each after its own sources."""
    found: dict[str, None] = {}

    def add(name: str) -> None:
        if name not in found:
            for source in formulas[name].names if name in formulas else ():
                add(source)
            found[name] = None

    for name in names:
        add(name)
    return list(found)


@dataclass(frozen=True, eq=False)
class Read:
    """One column over all of the sheet's rows."""

    data: Floats | Labels
    blank: Mask  # of its own, not for want of a source; also where `missing` has filled it
    faults: Mapping[int, Fault] = field(default_factory=dict)
    unit: str | None = None


class Values:
    """Each column is read when first asked for, so one that is never used is never at fault."""

    def __init__(self, sheet: Sheet, rules: Rules) -> None:
        self.sheet, self.rules = sheet, rules
        self._read: dict[str, Read] = {}

    def __getitem__(self, name: str) -> Read:
        if name not in self._read:
            self._read[name] = self._derived(name) if name in self.rules.formulas else self._stated(name)
        return self._read[name]

    def forget(self, names: Iterable[str]) -> None:
        """Let these columns be labels as they were typed, whatever a trial reading made of their cells."""
        for name in names:
            self._read.pop(name, None)

    def cells(self, name: str, as_text: bool = False) -> Cells:
        if name in self.rules.formulas:
            data = self[name].data
            return (
                data.per_row([float(t or "nan") for t in data.texts]).astype(float)
                if isinstance(data, Labels)
                else data
            )
        return replace_cells(
            self.sheet.columns[self.rules.places[name]], self.rules.replace.get(name, {}), as_text
        )

    def numbers(self, name: str) -> Floats:
        data = self[name].data
        return np.where(data.blank, np.nan, data.codes) if isinstance(data, Labels) else data

    def labels(self, name: str) -> Labels:
        """Any column as labels, which no cell can be wrong for."""
        data = self._read[name].data if name in self._read else self.cells(name, as_text=True)
        return data if isinstance(data, Labels) else Labels.of(data)

    def matrix(self, columns: Collection[Column], rows: Mask) -> Floats:
        each = [
            self.labels(c.name).positions(c.levels) if c.levels else self.numbers(c.name) for c in columns
        ]
        X = np.empty((len(rows), len(each)))
        # In blocks that fit the cache, since each column is spread over all of the matrix.
        for start in range(0, len(X), 2_000):
            X[start : start + 2_000].T[:] = [values[start : start + 2_000] for values in each]
        return X if rows.all() else X[rows]

    def evaluate(self, formula: Formula) -> Floats:
        """Text is compared whatever its letter case."""
        arrays = {name: self[name].data for name in formula.names}
        given = {name: a.per_row(a.keys) if isinstance(a, Labels) else a for name, a in arrays.items()}
        return np.broadcast_to(Formula(_folded(formula.root)).evaluate(given), self.sheet.rows.shape)

    def lacking(self, name: str) -> Mask:
        """The rows in which a column, or one that it is derived from, is blank and stays so."""
        rows = np.zeros(len(self.sheet.rows), bool)
        for source in self.rules.closure([name]):
            if source in self.rules.places and self.rules.missing.get(source) != "zero":
                rows |= self[source].blank
        return rows

    def fill_notices(self, names: Iterable[str], rows: Mask) -> list[str]:
        fills = {"zero": "taken as none", "median": "filled with the median of the rows being fitted"}
        counts = defaultdict(list)
        for name in names:
            if count := np.count_nonzero(self[name].blank & rows):
                as_level = isinstance(self[name].data, Labels)
                how = "taken as a category of their own" if as_level else fills[self.rules.missing[name]]
                counts[how].append(f"{name} ({count:,})")
        return [f"Blanks were {how}: {listed(columns)}." for how, columns in counts.items()]

    def to_drop(self, names: Iterable[str]) -> dict[str, Mask]:
        return {name: self[name].blank for name in names if self.rules.missing.get(name) == "drop"}

    def fault_problems(self, names: Iterable[str], rows: Mask, choices: Choices | None) -> list[str]:
        """`choices` collects what a spec could settle, and is None where there is no spec."""
        problems = []
        for name in names:
            if faults := {row: fault for row, fault in self[name].faults.items() if rows[row]}:
                place, unit = self.rules.places[name], self[name].unit
                problems += fault_messages(self.sheet, place, faults, unit, in_spec=choices is not None)
                if choices is not None:
                    choices.faults[name] = list(dict.fromkeys(faults.values()))
        return problems

    def blank_problems(self, names: Iterable[str], rows: Mask, choices: Choices | None) -> list[str]:
        problems = []
        for name in names:
            if name in self.rules.missing or not (blanks := np.flatnonzero(self[name].blank & rows).tolist()):
                continue
            what = (
                f"the formula of {name} has no value" if name in self.rules.formulas else f"{name} is blank"
            )
            remedy = "Fill it in: the study had no dataset.missing for this column."
            if choices is not None:
                choices.blanks[name] = len(blanks)
                remedy = f"Say what to do with dataset.missing: {MISSING_CHOICES}."
            problems.append(f"{self.sheet.place(self.rules.places.get(name), blanks)}: {what}. {remedy}")
        return problems

    def _stated(self, name: str) -> Read:
        cells = self.cells(name)
        unit = self.rules.units.get(name)
        if self.rules.is_text[name] if name in self.rules.is_text else not is_numeric(cells):
            return self._categories(name, unit)
        numbers = read_numbers(cells, self.sheet.notation, unit)
        meanings = self.rules.replace.get(name, {})
        values = replace_numbers(numbers.values, meanings)
        values += 0.0  # no -0.0, which a copy would not keep
        blank = np.isnan(values)
        blank[list(numbers.faults)] = False
        if self.rules.missing.get(name) == "zero":
            values[blank] = np.nan_to_num(replace_numbers(np.zeros(1), meanings))
        return Read(values, blank, numbers.faults, unit or numbers.unit)

    def _categories(self, name: str, unit: str | None) -> Read:
        labels = self.labels(name)
        blank = labels.blank
        if self.rules.missing.get(name) in ("median", "zero"):
            labels = Labels(labels.codes, [text or BLANK_LEVEL for text in labels.texts])
        errors = [code for code, text in enumerate(labels.texts) if is_error(text)]
        rows = np.flatnonzero(np.isin(labels.codes, errors)).tolist() if errors else []
        return Read(
            labels, blank, {row: Fault("error", labels.texts[labels.codes[row]]) for row in rows}, unit
        )

    def _derived(self, name: str) -> Read:
        formula = self.rules.formulas[name]
        unknown = np.zeros(len(self.sheet.rows), bool)
        for source in formula.names:
            unknown |= np.isnan(self.numbers(source))
        values = self.evaluate(formula) + 0.0
        blank = ~np.isfinite(values) & ~unknown
        values[unknown | blank] = np.nan
        if self.rules.missing.get(name) == "zero":
            values[blank] = 0.0
        data = Labels.of(values) if self.rules.is_text.get(name) else values
        return Read(data, blank, unit=self.rules.units.get(name))


def _folded(node: Node) -> Node:
    if isinstance(node, Apply):
        return Apply(node.operator, tuple(map(_folded, node.operands)))
    return Text(label_key(text_of(node.text))) if isinstance(node, Text) else node
