"""Columns as numbers or labels, with `replace`, `missing` and `derive` applied, in training and after."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from geoml.arrays import Floats, Mask
from geoml.columns import Column
from geoml.data.parsing.cell_types import is_numeric
from geoml.data.parsing.cells import Cells, is_error, label_key, text_of
from geoml.data.parsing.labels import BLANK_LEVEL, Labels
from geoml.data.parsing.numbers import Fault, read_numbers
from geoml.data.prepare.faults import Choices, fault_messages
from geoml.data.prepare.replacing import replace_cells, replace_numbers
from geoml.data.readers.sheet import Sheet
from geoml.errors import listed
from geoml.formula import Formula
from geoml.formula.tree import Apply, Node, Text

_ROWS_AT_ONCE = 2_000

_BLANK_EXAMPLES = 3  # columns whose cells are named


@dataclass(frozen=True)
class Rules:
    """How to get each column, by its name."""

    places: Mapping[str, int]  # in the sheet
    formulas: Mapping[str, Formula]
    replace: Mapping[str, Mapping[str, str]]
    missing: Mapping[str, str]
    units: Mapping[str, str]
    is_text: Mapping[str, bool]  # where it is not left to the cells
    absent: Collection[str] = ()  # the columns that the sheet lacks, which are blank throughout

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
class ReadColumn:
    """One column over all of the sheet's rows."""

    data: Floats | Labels
    blank: Mask  # of its own, not for want of a source; also where `missing` has filled it
    faults: Mapping[int, Fault] = field(default_factory=dict)
    unit: str | None = None


class Values:
    """Each column is read when first asked for, so one that is never used is never at fault."""

    def __init__(self, sheet: Sheet, rules: Rules) -> None:
        self.sheet = sheet
        self.rules = rules
        self._read: dict[str, ReadColumn] = {}

    def __getitem__(self, name: str) -> ReadColumn:
        if name not in self._read:
            self._read[name] = self._derived(name) if name in self.rules.formulas else self._stated(name)
        return self._read[name]

    def forget(self, names: Iterable[str]) -> None:
        """Let these columns be labels as they were typed, whatever a trial reading made of their cells."""
        for name in names:
            self._read.pop(name, None)

    def cells(self, name: str, as_text: bool = False) -> Cells:
        """A column as it was typed, with `replace` applied. A derived one is its numbers."""
        if name in self.rules.absent:
            return np.full(len(self.sheet.rows), np.nan)
        if name not in self.rules.formulas:
            typed = self.sheet.columns[self.rules.places[name]]
            return replace_cells(typed, self.rules.replace.get(name, {}), as_text)
        data = self[name].data
        if isinstance(data, Labels):
            return data.per_row([float(text or "nan") for text in data.texts]).astype(float)
        return data

    def numbers(self, name: str) -> Floats:
        data = self[name].data
        return np.where(data.blank, np.nan, data.codes) if isinstance(data, Labels) else data

    def typed_numbers(self, names: Iterable[str]) -> Iterator[tuple[str, Floats]]:
        """Those of these columns that the sheet itself gives as numbers."""
        for name in names:
            numbers = self[name].data
            if name in self.rules.places and not isinstance(numbers, Labels):
                yield name, numbers

    def labels(self, name: str) -> Labels:
        """Any column as labels, which no cell can be wrong for."""
        data = self._read[name].data if name in self._read else self.cells(name, as_text=True)
        return data if isinstance(data, Labels) else Labels.of(data)

    def matrix(self, columns: Collection[Column], rows: Mask) -> Floats:
        arrays = [self.model_values(column) for column in columns]
        if not arrays:
            return np.empty((rows.sum(), 0))
        X = np.empty((len(rows), len(arrays)))
        # In blocks that fit the cache, since each column is spread over all of the matrix.
        for start in range(0, len(X), _ROWS_AT_ONCE):
            block = slice(start, start + _ROWS_AT_ONCE)
            X[block].T[:] = [values[block] for values in arrays]
        return X if rows.all() else X[rows]

    def model_values(self, column: Column) -> Floats:
        """One column of `matrix`, over all rows."""
        if column.levels:
            labels = self.labels(column.name)
            positions = labels.positions(column.levels)
            return np.where(labels.blank & ("" not in column.levels), np.nan, positions)
        return self.numbers(column.name)

    def evaluate(self, formula: Formula) -> Floats:
        """Text is compared whatever its letter case."""
        given: dict[str, Cells] = {}
        for name in formula.names:
            data = self[name].data
            given[name] = data.per_row(data.keys) if isinstance(data, Labels) else data
        return np.broadcast_to(
            Formula(_with_text_as_keys(formula.root)).evaluate(given), self.sheet.rows.shape
        )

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
            if self.rules.missing.get(name) == "model":
                continue  # blanks are expected, and each prediction names its own
            count = np.count_nonzero(self[name].blank & rows)
            if count and isinstance(self[name].data, Labels):
                counts["taken as a category of their own"].append(f"{name} ({count:,})")
            elif count:
                counts[fills[self.rules.missing[name]]].append(f"{name} ({count:,})")
        return [
            f"Blanks were {how}: {listed(columns)}. Fill in any that are known."
            for how, columns in counts.items()
        ]

    def to_drop(self, names: Iterable[str]) -> dict[str, Mask]:
        return {name: self[name].blank for name in names if self.rules.missing.get(name) == "drop"}

    def fault_problems(self, names: Iterable[str], rows: Mask, choices: Choices | None) -> list[str]:
        """`choices` collects what a spec could settle, and is None where there is no spec."""
        problems = []
        for name in names:
            faults = {row: fault for row, fault in self[name].faults.items() if rows[row]}
            problems += self.problems_of(name, faults, choices)
        return problems

    def problems_of(self, name: str, faults: Mapping[int, Fault], choices: Choices | None) -> list[str]:
        """The messages for these cells of one column, by row. They are added to the `choices`."""
        if not faults:
            return []
        if choices is not None:
            choices.add_faults(name, faults.values())
        place = self.rules.places[name]
        return fault_messages(self.sheet, place, faults, self[name].unit, in_spec=choices is not None)

    def unsettled_blanks(self, names: Iterable[str], rows: Mask) -> dict[str, Mask]:
        """The blanks among these rows for which `missing` has no rule, by column."""
        blanks = {name: self[name].blank & rows for name in names if name not in self.rules.missing}
        return {name: blank for name, blank in blanks.items() if blank.any()}

    def describe_blank(self, name: str) -> str:
        return f"the formula of {name} has no value" if name in self.rules.formulas else f"{name} is blank"

    def blank_problems(self, names: Iterable[str], rows: Mask, choices: Choices | None) -> list[str]:
        """A few examples, the counts, and the rows that each choice would keep."""
        blanks = self.unsettled_blanks(names, rows)
        if not blanks:
            return []
        counts = {name: int(blank.sum()) for name, blank in blanks.items()}
        problems = []
        for name in list(blanks)[:_BLANK_EXAMPLES]:
            place = self.sheet.place(self.rules.places.get(name), np.flatnonzero(blanks[name]).tolist())
            problems.append(f"{place}: {self.describe_blank(name)}.")
        if further := [f"{name} ({counts[name]:,})" for name in list(blanks)[_BLANK_EXAMPLES:]]:
            problems.append(f"There are blanks in {listed(further)} too.")
        if choices is None:
            return [*problems, "Fill them in: the study had no dataset.missing for these columns."]
        choices.blanks |= counts
        choices.rows = int(rows.sum())
        choices.complete_rows = choices.rows - int(np.any(list(blanks.values()), axis=0).sum())
        return [*problems, f"Say what to do with dataset.missing: {choices.for_blanks()}."]

    def _stated(self, name: str) -> ReadColumn:
        cells = self.cells(name)
        unit = self.rules.units.get(name)
        is_text = self.rules.is_text.get(name)
        if is_text or (is_text is None and not is_numeric(cells)):
            return self._categories(name, unit)
        numbers = read_numbers(cells, self.sheet.notation, unit)
        meanings = self.rules.replace.get(name, {})
        values = replace_numbers(numbers.values, meanings)
        values += 0.0  # no -0.0, which a copy would not keep
        blank = np.isnan(values)
        blank[list(numbers.faults)] = False
        if self.rules.missing.get(name) == "zero":
            values[blank] = np.nan_to_num(replace_numbers(np.zeros(1), meanings))
        return ReadColumn(values, blank, numbers.faults, unit or numbers.unit)

    def _categories(self, name: str, unit: str | None) -> ReadColumn:
        labels = self.labels(name)
        blank = labels.blank
        if self.rules.missing.get(name) in ("median", "zero"):
            labels = Labels(labels.codes, [text or BLANK_LEVEL for text in labels.texts])
        errors = [code for code, text in enumerate(labels.texts) if is_error(text)]
        rows = np.flatnonzero(np.isin(labels.codes, errors)).tolist() if errors else []
        return ReadColumn(
            labels, blank, {row: Fault("error", labels.texts[labels.codes[row]]) for row in rows}, unit
        )

    def _derived(self, name: str) -> ReadColumn:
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
        return ReadColumn(data, blank, unit=self.rules.units.get(name))


def _with_text_as_keys(node: Node) -> Node:
    if isinstance(node, Apply):
        return Apply(node.operator, tuple(map(_with_text_as_keys, node.operands)))
    return Text(label_key(text_of(node.text))) if isinstance(node, Text) else node
