"""A tree written back in the formula language."""

import re

from geoml.formula.operators import OPERATORS
from geoml.formula.printer import Printer
from geoml.formula.tokens import NAME, WORDS
from geoml.formula.tree import Apply, Formula, Name, Number, Text
from geoml.wording import short_exponent


def quote(name: str) -> str:
    """A column's name as a formula must spell it."""
    plain = re.fullmatch(NAME, name) and name not in (*WORDS, "pi")
    return name if plain else _enclosed(name, "`")


def quote_text(text: str) -> str:
    return _enclosed(text, '"')


def _enclosed(text: str, mark: str) -> str:
    return mark + text.replace(mark, mark * 2) + mark


def number_text(value: float) -> str:
    """The shortest digits that read back as `value`."""
    return short_exponent(repr(float(value) + 0.0).removesuffix(".0"))  # -0.0 + 0.0 is 0.0


def to_text(formula: Formula) -> str:
    return _TextPrinter().write(formula)


class _TextPrinter(Printer):
    def leaf(self, node: Number | Name | Text) -> str:
        if isinstance(node, Number):
            return number_text(node.value)
        return quote(node.name) if isinstance(node, Name) else quote_text(node.text)

    def template(self, node: Apply) -> str:
        return OPERATORS[node.operator].text
