"""The rows under a file's header, whatever the file's format."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from geoml.arrays import Ints, Mask
from geoml.data.parsing.cells import Cells, filled, sample, text_of, tidy
from geoml.data.parsing.names import Header, fold, matches
from geoml.data.parsing.numbers import Notation, mostly_numbers, read_numbers
from geoml.errors import UserError, name_hint

MOST_CELLS_LISTED = 6
NO_COLUMN = -1


@dataclass(frozen=True)
class Reading:
    """What is asked of a file."""

    wanted: Sequence[str]  # names that the header holds
    also_wanted: Sequence[str] = ()  # columns that may be in other AGS4 groups
    sheets: Sequence[str] = ()
    every_sheet: bool = False  # of an AGS4 file, all of the laboratory's groups
    encoding: str | None = None
    decimal: str | None = None  # "." or ","
    header_row: int | None = None
    text: Collection[str] = ()  # columns whose cells are labels, even if they look like numbers
    replaced: Collection[str] = ()  # cells that have a meaning of the user's, so are not blanks
    predicting: bool = False  # the columns that are not wanted stay as typed
    from_spec: bool = True  # or else from the command line

    def option(self, name: str) -> str:
        """How the user sets `name`."""
        return f"dataset.{name}" if self.from_spec else f"--{name.replace('_', '-')}"


@dataclass(frozen=True, eq=False)
class Addresses:
    """Where each cell of a joined, stacked or reshaped table stands in the user's file."""

    origins: Sequence[str]
    cells: Ints  # (columns, rows, 3): the origin's position, the column or NO_COLUMN, and the row's number


@dataclass(frozen=True, eq=False)
class Sheet:
    origin: str  # "lab.xlsx, sheet Results"
    headers: Sequence[Header]
    columns: Sequence[Cells]
    rows: Ints  # each row's number in the file, from 1
    notation: Notation
    notices: tuple[str, ...] = ()
    name: str = ""  # of the workbook's sheet or the AGS4 group
    is_ags: bool = False
    struck: Collection[int] = ()  # the numbers of the rows that are struck through
    lettered: bool = True  # a data frame has no cell F9
    moved: Addresses | None = None

    def take(self, keep: Mask | Ints) -> "Sheet":
        if keep.dtype == bool and keep.all():
            return self
        moved = self.moved and replace(self.moved, cells=self.moved.cells[:, keep])
        return replace(
            self, columns=[cells[keep] for cells in self.columns], rows=self.rows[keep], moved=moved
        )

    def pick(self, columns: Sequence[int]) -> "Sheet":
        """These columns alone, each still with its place in the file."""
        addresses = self.addresses()
        return replace(
            self,
            headers=[self.headers[index] for index in columns],
            columns=[self.columns[index] for index in columns],
            moved=replace(addresses, cells=addresses.cells[list(columns)]),
        )

    def addresses(self) -> Addresses:
        if self.moved:
            return self.moved
        cells = np.zeros((len(self.columns), len(self.rows), 3), np.intp)
        cells[:, :, 1] = np.arange(len(self.columns))[:, None]
        cells[:, :, 2] = self.rows
        return Addresses([self.origin], cells)

    def place(self, column: int | None, rows: Sequence[int], most: int = MOST_CELLS_LISTED) -> str:
        """As in "lab.csv, cells F9, F12", from positions in this sheet."""
        addresses = list(dict.fromkeys(self._address(column, row) for row in rows[:most]))
        found = defaultdict(list)
        for origin, letter, number in addresses:
            found[origin, "cell" if letter else "row"].append(f"{letter}{number}")
        places = []
        for (origin, noun), cells in found.items():
            plural = "s" if len(cells) > 1 else ""
            places.append(f"{origin}, {noun}{plural} {', '.join(cells)}")
        more = f" and {len(rows) - most:,} more" if len(rows) > most else ""
        return "; ".join(places) + more

    def column_place(self, column: int) -> str:
        """As in "lab.csv, column F"."""
        if self.moved is None:
            return f"{self.origin}, column {column_letter(column)}"
        stated = np.flatnonzero(self.moved.cells[column, :, 1] != NO_COLUMN)
        if not len(stated):
            return self.origin
        origin, letter, _ = self._address(column, int(stated[0]))
        return f"{origin}, column {letter}"

    def _address(self, column: int | None, row: int) -> tuple[str, str, int]:
        """The origin, the column's letter if a cell is meant, and the row's number."""
        origin, index, number = self.origin, column or 0, self.rows[row]
        if self.moved:
            source, index, number = self.moved.cells[column or 0, row]
            origin = self.moved.origins[source]
        is_cell = column is not None and self.lettered and index != NO_COLUMN
        return origin, column_letter(index) if is_cell else "", int(number)

    @cached_property
    def names(self) -> list[str]:
        """A name for each column, no two alike: one without a name of its own is told by its letter."""
        taken = Counter(header.name for header in self.headers)
        names = []
        for index, header in enumerate(self.headers):
            name = header.name
            while not name or taken[name] > (name == header.name):
                name = f"{name} column {column_letter(index)}".strip()
            names.append(name)
        return names

    def find(self, name: str, any_unit: bool = False) -> list[int]:
        if name in self.names:
            return [self.names.index(name)]
        return matches(name, self.headers, any_unit)

    def find_one(self, name: str, called: str) -> int:
        """The one column that a name must mean. A refusal begins with `called`, as in "The key Mix"."""
        found = self.find(name)
        if len(found) != 1:
            problem = "fits several columns" if found else "is not a column"
            raise UserError(f"{called} {problem} of {self.origin}. {name_hint(name, self.names)}")
        return found[0]

    def shown(self, index: int) -> Cells:
        """A column to be written out again: as it was typed, but with decimal points."""
        cells = self.columns[index]
        if cells.dtype == object and self.notation.mark == "," and mostly_numbers(sample(cells, 20)):
            numbers = read_numbers(cells, self.notation, None)
            if not (numbers.faults or numbers.unit) and any("," in str(cell) for cell in cells):
                cells = numbers.values
        return tidy(cells)

    def texts(self, row: int) -> list[str]:
        """The cells of a row that are not blank."""
        return [text for cells in self.columns if (text := text_of(cells[row]))]

    def is_void(self, index: int) -> bool:
        """A margin or a gap between columns."""
        return not self.headers[index].name and not filled(self.columns[index]).any()


def column_letter(index: int) -> str:
    before, last = divmod(index, 26)
    letter = chr(ord("A") + last)
    return column_letter(before - 1) + letter if before else letter


def sheets_named(asked: Sequence[str], names: Sequence[str], file: str) -> list[str]:
    """The sheets that these names mean, whatever their letter case."""
    by_spelling = {fold(name): name for name in names}
    for name in asked:
        if fold(name) not in by_spelling:
            raise UserError(f"{file} has no sheet {name}. {name_hint(name, names)}")
    return list(dict.fromkeys(by_spelling[fold(name)] for name in asked))
