"""The rows under a file's header, whatever the file's format."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from geoml.arrays import Ints, Mask
from geoml.data.parsing.cells import Cells, filled, sample, tidy
from geoml.data.parsing.names import Header, matches
from geoml.data.parsing.numbers import Notation, mostly_numbers, read_numbers
from geoml.errors import listed

MOST_CELLS_LISTED = 200


@dataclass(frozen=True)
class Reading:
    """What is asked of a file."""

    wanted: Sequence[str]  # names that the header holds
    sheet: str | None = None
    encoding: str | None = None
    decimal: str | None = None  # "." or ","
    header_row: int | None = None
    text: Collection[str] = ()  # columns whose cells are labels, even if they look like numbers
    replaced: Collection[str] = ()  # cells that have a meaning of the user's, so are not blanks
    predicting: bool = False  # there is no spec, and the columns that are not wanted stay as typed

    def option(self, name: str) -> str:
        """How the user sets `name`."""
        return f"--{name}" if self.predicting else f"dataset.{name}"


@dataclass(frozen=True, eq=False)
class Sheet:
    origin: str  # "lab.xlsx, sheet Results"
    headers: Sequence[Header]
    columns: Sequence[Cells]
    rows: Ints  # each row's number in the file, from 1
    notation: Notation
    notices: tuple[str, ...] = ()
    lettered: bool = True  # a data frame has no cell F9

    def take(self, keep: Mask) -> "Sheet":
        if keep.all():
            return self
        return replace(self, columns=[cells[keep] for cells in self.columns], rows=self.rows[keep])

    def place(self, column: int | None, rows: Sequence[int], most: int = MOST_CELLS_LISTED) -> str:
        """As in "lab.csv, cells F9, F12", from positions in this sheet."""
        letter = column_letter(column) if column is not None and self.lettered else ""
        noun = ("cell" if letter else "row") + "s" * (len(rows) > 1)
        return f"{self.origin}, {noun} {listed((f'{letter}{self.rows[row]}' for row in rows), most)}"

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

    def shown(self, index: int) -> Cells:
        """A column to be written out again: as it was typed, but with decimal points."""
        cells = self.columns[index]
        if cells.dtype == object and self.notation.mark == "," and mostly_numbers(sample(cells, 20)):
            numbers = read_numbers(cells, self.notation, None)
            if not (numbers.faults or numbers.unit) and any("," in str(cell) for cell in cells):
                cells = numbers.values
        return tidy(cells)

    def is_void(self, index: int) -> bool:
        """A margin or a gap between columns."""
        return not self.headers[index].name and not filled(self.columns[index]).any()


def column_letter(index: int) -> str:
    before, last = divmod(index, 26)
    return (column_letter(before - 1) if before else "") + chr(ord("A") + last)
