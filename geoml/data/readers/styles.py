"""What a workbook's cell shows, where its format or font says more than its value."""

import operator
import re
from dataclasses import dataclass
from functools import cache
from itertools import takewhile
from typing import NamedTuple

from geoml.data.parsing.cells import Quantity, Struck, text_of

MergedCells = tuple[tuple[int, int], tuple[int, int]]  # the first and the last (row, column) of merged cells

_RAISED = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")
_TOKEN = re.compile(r'"[^"]*"|[\\_*].|\[[^]]*]|general|e[+-]|.', re.IGNORECASE | re.DOTALL)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)(-?\d+\.?\d*)]")
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
_PLACEHOLDERS = {"0", "#", "?", "general"}
_DECORATION = " \u00a0()+-$€£¥"  # signs, padding and currencies leave a number as it is


@dataclass(frozen=True)
class CellStyle:
    number_format: str = "General"
    struck: bool = False
    raised: bool = False

    @property
    def matters(self) -> bool:
        changes_numbers = any(section.changes for section in _sections(self.number_format))
        return self.struck or self.raised or changes_numbers


class _Section(NamedTuple):
    """One part of a number format (ECMA-376, part 1, 18.8.31), such as `[<1]0.0" h"`."""

    condition: tuple[str, float] | None
    before: str
    factor: float
    after: str
    text: str = ""  # shown in place of the number

    @property
    def changes(self) -> bool:
        return bool(self.before or self.after or self.text or self.factor != 1)


def shown(cell: object, style: CellStyle) -> object:
    """The cell as a reader of the sheet would take it. Rounding for display is not applied."""
    if cell is None:
        return None
    if isinstance(cell, float):
        cell = _formatted(cell, style.number_format)
    if style.raised:
        cell = _superscript(text_of(cell))
    return Struck(cell) if style.struck else cell


def shown_runs(runs: list[tuple[str, CellStyle]]) -> object:
    """Text in several fonts. A struck-out part is gone, as in a value that was corrected in its cell."""
    kept = [_superscript(text) if style.raised else text for text, style in runs if not style.struck]
    return "".join(kept).strip() or Struck("".join(text for text, _ in runs))


def _superscript(text: str) -> str:
    """So that 10 with the footnote 1 is not 101, while 2×10 with the power -6 is still a number."""
    raised = text.translate(_RAISED)
    return f"^{raised}" if any(map(str.isalpha, raised)) else raised


def _formatted(value: float, number_format: str) -> object:
    section = _section_for(value, _sections(number_format))
    if section.text:
        return section.text
    if section.factor != 1:
        # A spreadsheet keeps 15 digits, and 0.07 * 100 is 7.000000000000001.
        value = float(f"{value * section.factor:.15g}")
    if not section.before and not section.after:
        return value
    is_unit = re.fullmatch(r"(?![x×e]\s?[-\d])[%‰°\w].*", section.after, re.IGNORECASE)
    if is_unit and not section.before:
        return Quantity(value, section.after)
    return f"{section.before}{text_of(value)}{section.after}"


def _section_for(value: float, sections: list[_Section]) -> _Section:
    if not any(section.condition for section in sections):
        # Positive; negative; zero. A zero that is shown as a dash is still zero.
        if value == 0 and len(sections) > 2 and sections[2].text:
            return sections[2]
        return sections[1] if value < 0 and len(sections) > 1 else sections[0]
    for section in sections:
        if section.condition is None or _COMPARISONS[section.condition[0]](value, section.condition[1]):
            return section
    return sections[-1]


@cache
def _sections(number_format: str) -> list[_Section]:
    parts: list[list[str]] = [[]]
    for token in _TOKEN.findall(number_format):
        if token == ";":
            parts.append([])
        else:
            parts[-1].append(token)
    return [_section(tokens) for tokens in parts[:3]]  # a fourth is for text


def _section(tokens: list[str]) -> _Section:
    stated = next(filter(None, map(_CONDITION.fullmatch, tokens)), None)
    condition = (stated[1], float(stated[2])) if stated else None
    digits = [index for index, token in enumerate(tokens) if token.lower() in _PLACEHOLDERS]
    if not digits:
        # Bare letters are a date's, and a dash or a blank says nothing new.
        text = _literal(tokens) if all(token[0] in '"\\[_*<> ' for token in tokens) else ""
        return _Section(condition, "", 1, "", text if any(map(str.isalnum, text)) else "")
    # A bare % multiplies by 100, and each comma that closes the digits divides by 1,000.
    closing = tokens[digits[-1] + 1 :]
    thousands = len(list(takewhile(",".__eq__, closing)))
    factor = 100.0 ** tokens.count("%") / 1000.0**thousands
    return _Section(condition, _literal(tokens[: digits[0]]), factor, _literal(closing))


def _literal(tokens: list[str]) -> str:
    """The text that these tokens print."""
    printed = []
    for token in tokens:
        if token[0] == '"':
            printed.append(token.strip('"'))
        elif token[0] == "\\":
            printed.append(token[1:])
        elif token[0] not in "[_*,.":
            printed.append(token)
    return "".join(printed).strip(_DECORATION)
