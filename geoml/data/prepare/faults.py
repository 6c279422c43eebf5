"""Telling the user about cells that cannot be used, and the setting that resolves each."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from geoml.data.parsing.cells import STRUCK, UNCALCULATED
from geoml.data.parsing.numbers import Fault, parse_number
from geoml.data.readers.sheet import Sheet
from geoml.errors import UserError, listed

_MOST_VALUES = 4  # told of in one column
_MOST_PROBLEMS = 12
LONGEST_QUOTE = 80
_SPARSE_BELOW = 2 / 3  # of the rows being complete


@dataclass
class Choices:
    """What only the user can decide, by column."""

    blanks: dict[str, int] = field(default_factory=dict)
    faults: dict[str, list[Fault]] = field(default_factory=dict)
    summaries: list[int] = field(default_factory=list)  # rows of the file that may be averages
    columns: dict[str, str] = field(default_factory=dict)  # why each may or may not be an input
    rows: int = 0
    complete_rows: int = 0  # those of `rows` that have none of the `blanks`

    @property
    def are_sparse(self) -> bool:
        """Whether so many rows have a blank that leaving them out would be no choice."""
        return self.complete_rows < _SPARSE_BELOW * self.rows

    def for_blanks(self) -> str:
        """The rules of `missing`, with what each would leave."""
        every = f"all {self.rows:,} rows" if self.blanks else "every row"
        kept = f", which keeps {self.complete_rows:,} of {self.rows:,} rows" if self.blanks else ""
        return (
            f"model (predict from the inputs that a row has), median (fill it in) or zero (a blank means "
            f"none) keep {every}; drop leaves the row out{kept}"
        )

    def add_faults(self, name: str, faults: Iterable[Fault]) -> None:
        self.faults[name] = list(dict.fromkeys([*self.faults.get(name, ()), *faults]))

    def include(self, other: "Choices") -> None:
        """Add those of another target. The counts of rows stay those of the first that has blanks."""
        if not self.blanks:
            self.rows = other.rows
            self.complete_rows = other.complete_rows
        self.blanks = other.blanks | self.blanks
        for name, faults in other.faults.items():
            self.add_faults(name, faults)
        self.columns |= other.columns
        self.summaries = sorted({*self.summaries, *other.summaries})

    def for_columns(self) -> list[str]:
        """Each doubt once, after the columns that raise it."""
        names = defaultdict(list)
        for name, doubt in self.columns.items():
            names[doubt].append(name)
        return [f"{listed(own)}: {doubt}" for doubt, own in names.items()]

    def __bool__(self) -> bool:
        return bool(self.blanks or self.faults or self.summaries or self.columns)


class Undecided(UserError):
    """A refusal that also gives `geoml init` the choices to write out."""

    choices: Choices


def yaml_text(text: str) -> str:
    """`text` as any YAML reader takes it for text, also inside brackets."""
    plain = re.fullmatch(r"[^\W\d_][\w./()%' -]*(?<! )", text)
    keyword = text.casefold() in ("null", "true", "false", "yes", "no", "on", "off", "y", "n")
    if plain and not keyword:
        return text
    quoted = json.dumps(text, ensure_ascii=False)
    return "".join(char if char.isprintable() else f"\\U{ord(char):08x}" for char in quoted)


def within_a_screen(problems: Sequence[str]) -> list[str]:
    distinct = list(dict.fromkeys(problems))
    if len(distinct) <= _MOST_PROBLEMS:
        return distinct
    # The last may be the advice that closes a list.
    further = len(distinct) - _MOST_PROBLEMS
    return [*distinct[: _MOST_PROBLEMS - 1], f"... and {further:,} more.", distinct[-1]]


def example_meaning(fault: Fault) -> str:
    """A value for an example of `replace`. It is never applied."""
    text = fault.text
    if fault.kind == "code":
        return '""'
    if text.casefold() == "np":
        return "0"
    repaired = text.lstrip("<>≤≥=~ ").translate(str.maketrans("OoIl,", "0011."))
    if re.fullmatch(r"-?\d+(\.\d+)?", repaired) and re.search(r"\d", text):
        return repaired
    return '""'


def fault_messages(
    sheet: Sheet, column: int, faults: Mapping[int, Fault], unit: str | None, in_spec: bool
) -> list[str]:
    """One for each distinct value, with some of its cells."""
    name = sheet.names[column]
    rows = defaultdict(list)
    for row, fault in faults.items():
        rows[fault].append(row)
    messages = [
        f"{sheet.place(column, where)}: {describe_fault(fault, name, unit)} {_remedy(fault, name, in_spec)}"
        for fault, where in list(rows.items())[:_MOST_VALUES]
    ]
    if len(rows) > _MOST_VALUES:
        messages.append(f"{sheet.origin}: and {len(rows) - _MOST_VALUES:,} more such values in {name}.")
    if in_spec and sum(fault.kind == "text" for fault in rows) > 2:
        messages.append(
            f"If {name} holds categories, list it under dataset.categorical; "
            "if it is no input, list the inputs under dataset.features."
        )
    return messages


def describe_fault(fault: Fault, name: str, unit: str | None) -> str:
    text = f'"{fault.text[:LONGEST_QUOTE]}"'
    if fault.text == UNCALCULATED:
        return f"a formula in the column {name} has never been calculated."
    if fault.text.endswith(STRUCK):
        return f"{text} in the column {name}."
    if fault.kind == "code":
        return f"{fault.text} in the column {name} looks like a code for no data."
    if fault.kind == "error":
        return f"{text}, a spreadsheet's error, in the column {name}."
    if fault.kind == "two ways" and (number := parse_number(fault.text)):
        return f"{text} in the column {name} could be {number.value:g} or {number.if_thousands:g}."
    if fault.kind == "unit":
        return f"{text} in the column {name} is not in {unit or 'the unit of the other cells'}."
    if fault.kind == "share":
        return f"{text} among the percentages of {name} could be a percentage or a fraction."
    return f"{text} in the numeric column {name}."


def _remedy(fault: Fault, name: str, in_spec: bool) -> str:
    if fault.text == UNCALCULATED:
        return "Open the workbook in a spreadsheet, recalculate and save it."
    if fault.kind == "two ways":
        if in_spec:
            return "Name the decimal mark with dataset.decimal: point or comma."
        return "Write it with one more decimal, or without the thousands separator."
    if not in_spec:
        return "Correct the cell, or say what it means with dataset.replace and run the study again."
    example = f"{{{yaml_text(name)}: {{{yaml_text(fault.text[:LONGEST_QUOTE])}: {example_meaning(fault)}}}}}"
    remedy = f"Say what it means with dataset.replace, e.g. {example}."
    if fault.kind == "code":
        remedy += " If it was measured, replace it by itself."
    return remedy
