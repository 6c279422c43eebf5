"""A formula for Word: Office Math markup (ECMA-376, part 1, 22.1), which its equation editor opens."""

import html
import re

from geoml.formula.operators import COMPARISON, OPERATORS
from geoml.formula.printer import Printer, binding
from geoml.formula.text import number_text
from geoml.formula.tree import Apply, Formula, Name, Number, Text
from geoml.typography import SUBSCRIPT, Symbols
from geoml.wording import with_minus

_BRACKETS = "<m:d><m:e>%s</m:e></m:d>"
_POWER = "<m:sSup><m:e>%s</m:e><m:sup>%s</m:sup></m:sSup>"
_INDEX = "<m:sSub><m:e>%s</m:e><m:sub>%s</m:sub></m:sSub>"
# The operators that are not written along the line. All others are set as in HTML.
_BUILT_UP = {
    "/": "<m:f><m:num>$U</m:num><m:den>$V</m:den></m:f>",
    "^": _POWER % ("$u", "$V"),
    "sqrt": '<m:rad><m:radPr><m:degHide m:val="1"/></m:radPr><m:deg/><m:e>$U</m:e></m:rad>',
}


def to_word(formula: Formula, symbols: Symbols) -> str:
    """The content of an `m:oMath` element."""
    return _WordPrinter(symbols).write(formula)


def sign(text: str) -> str:
    """An operator or a number, which Word spaces as mathematics."""
    return f"<m:r><m:t>{html.escape(text)}</m:t></m:r>"


def words(text: str) -> str:
    """Upright, and never read as mathematics."""
    printable = "".join(character if character.isprintable() else " " for character in text)
    return f'<m:r><m:rPr><m:nor/></m:rPr><m:t xml:space="preserve">{html.escape(printable)}</m:t></m:r>'


class _WordPrinter(Printer):
    bare_names = True
    brackets = _BRACKETS
    separator = words(", ")

    def __init__(self, symbols: Symbols) -> None:
        self._symbols = symbols

    def leaf(self, node: Number | Name | Text) -> str:
        if isinstance(node, Number):
            digits, _, power = with_minus(number_text(node.value)).partition("e")
            return sign(f"{digits}×") + _POWER % (sign("10"), sign(power)) if power else sign(digits)
        if isinstance(node, Text):
            return words(f"“{node.text}”")
        written = ""
        for text, script in self._symbols.spans(node.name):
            if script:
                written = (_INDEX if script == SUBSCRIPT else _POWER) % (written or words(""), words(text))
            else:
                written += sign(text) if len(text) == 1 and text.isalpha() else words(text)
        return written

    def template(self, node: Apply) -> str:
        if node.operator == "^" and binding(node.operands[1]) <= COMPARISON:
            return _POWER % ("$u", "$v")  # a raised "=" is easily misread without brackets
        if node.operator in _BUILT_UP:
            return _BUILT_UP[node.operator]
        linear = html.unescape(OPERATORS[node.operator].html)
        if linear.endswith("($all)"):
            return words(linear.removesuffix("($all)")) + _BRACKETS % "$all"
        return "".join(map(_piece, filter(None, re.split(r"(\$\w+)", linear))))


def _piece(text: str) -> str:
    if text.startswith("$"):
        return text
    is_word = text.isascii() and text.strip().isalpha()
    return words(text) if is_word else sign(text.strip().replace("·", "⋅"))
