"""A formula as a spreadsheet computes it."""

from collections.abc import Mapping

from geoml.formula.operators import ATOM, OPERATORS
from geoml.formula.printer import Printer, binding
from geoml.formula.text import number_text, quote_text
from geoml.formula.tree import Apply, Formula, Name, Number, Text

# Excel's own = ignores case.
_TEXT_COMPARISONS = {"==": "IF(EXACT($all),1,0)", "!=": "IF(EXACT($all),0,1)"}


def to_excel(formula: Formula, cells: Mapping[str, str]) -> str:
    """The formula without its leading `=`, with each name replaced by its cell or defined name."""
    return _ExcelPrinter(cells).write(formula)


class _ExcelPrinter(Printer):
    separator = ","

    def __init__(self, cells: Mapping[str, str]) -> None:
        self._cells = cells

    def leaf(self, node: Number | Name | Text) -> str:
        if isinstance(node, Number):
            return number_text(node.value).upper()
        return self._cells[node.name] if isinstance(node, Name) else quote_text(node.text)

    def template(self, node: Apply) -> str:
        if node.operator in _TEXT_COMPARISONS and any(isinstance(side, Text) for side in node.operands):
            return _TEXT_COMPARISONS[node.operator]
        return OPERATORS[node.operator].excel

    def needs_brackets(self, node: Apply, position: int, written: str) -> bool:
        if node.operator == "neg":  # Excel reads -x^2 as (-x)^2
            return binding(node.operands[0]) != ATOM
        return super().needs_brackets(node, position, written)
