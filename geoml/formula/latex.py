"""A formula for a paper: LaTeX math that needs only amsmath."""

import re
import unicodedata

from geoml.formula.operators import OPERATORS
from geoml.formula.printer import Printer
from geoml.formula.text import number_text
from geoml.formula.tree import Apply, Formula, Name, Number, Text

_ESCAPES = {
    **{character: "\\" + character for character in "#$%&_{} "},
    **{character: f"{{{character}}}" for character in "<>=:+*,;"},  # or they are spaced as operators
    "\\": r"\backslash{}",
    "^": r"\hat{\ }",
    "~": r"{\sim}",
    "-": r"\text{-}",
    "′": "{}'",
    "’": "{}'",
    "″": "{}''",
    "²": "{}^{2}",
    "³": "{}^{3}",
    "°": r"{}^{\circ}",
    "µ": r"\mu{}",
}
_GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"


def to_latex(formula: Formula) -> str:
    """Math without the enclosing dollars."""
    return _LatexPrinter().write(formula)


def _escaped(character: str) -> str:
    if character in _GREEK:
        letter = unicodedata.name(character).split()[-1].replace("LAMDA", "LAMBDA")
        command = letter.title() if character.isupper() else letter.lower()
        return f"\\{command}{{}}"
    if character.isspace():
        return "\\ "
    if character in _ESCAPES:
        return _ESCAPES[character]
    return character if character.isascii() else rf"\text{{{character}}}"


def _upright(text: str) -> str:
    return rf"\mathrm{{{''.join(map(_escaped, text))}}}"


class _LatexPrinter(Printer):
    bare_names = True
    brackets = r"\left(%s\right)"

    def leaf(self, node: Number | Name | Text) -> str:
        if isinstance(node, Number):
            return re.sub(r"e(.+)", r" \\times 10^{\1}", number_text(node.value))
        if isinstance(node, Text):
            return _upright(node.text)
        return node.name if re.fullmatch("[A-Za-z]", node.name) else _upright(node.name)

    def template(self, node: Apply) -> str:
        return OPERATORS[node.operator].latex

    def needs_brackets(self, node: Apply, position: int, written: str) -> bool:
        if node.operator == "^":  # a second superscript is an error in LaTeX
            return isinstance(node.operands[position], Apply) or bool(re.search(r"^-|\^|'", written))
        return super().needs_brackets(node, position, written)
