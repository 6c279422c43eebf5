"""A formula for a paper: LaTeX math that needs only amsmath."""

import re
import unicodedata

from geoml.formula.text import fold_signs, number_text, sides
from geoml.formula.tree import BINDING, Apply, Formula, Name, Node, Number, Text, binding

_BRACKETS = r"\left(%s\right)"
_SIGNS = {
    "*": r"\cdot",
    "==": "=",
    "!=": r"\neq",
    "<=": r"\leq",
    ">=": r"\geq",
    "and": r"\wedge",
    "or": r"\vee",
}
_FUNCTIONS = {"log10": r"\log_{10}", "atan": r"\arctan"}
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
    return _write(fold_signs(formula.root))


def _escaped(character: str) -> str:
    if character in _GREEK:
        letter = unicodedata.name(character).split()[-1].replace("LAMDA", "LAMBDA")
        return f"\\{letter.title() if character.isupper() else letter.lower()}{{}}"
    if character.isspace():
        return "\\ "
    return _ESCAPES.get(character, character if character.isascii() else rf"\text{{{character}}}")


def _upright(text: str) -> str:
    return rf"\mathrm{{{''.join(map(_escaped, text))}}}"


def _write(node: Node) -> str:
    match node:
        case Number(value):
            return re.sub(r"e(.+)", r" \\times 10^{\1}", number_text(value))
        case Name(name):
            return name if re.fullmatch("[A-Za-z]", name) else _upright(name)
        case Text(text):
            return _upright(text)
        case Apply("pi"):
            return r"\pi"
        case Apply("neg" | "not" as operator, (inner,)):
            written = _BRACKETS % _write(inner) if binding(inner) <= binding(node) else _write(inner)
            return ("-" if operator == "neg" else r"\neg ") + written
        case Apply("/", (above, below)):
            return rf"\frac{{{_write(above)}}}{{{_write(below)}}}"
        case Apply("^", (base, exponent)):
            written = _write(base)
            bare = not isinstance(base, Apply) and not re.search(r"^-|\^|'", written)
            return f"{written if bare else _BRACKETS % written}^{{{_write(exponent)}}}"
        case Apply("sqrt", (inner,)):
            return rf"\sqrt{{{_write(inner)}}}"
        case Apply("abs", (inner,)):
            return rf"\left|{_write(inner)}\right|"
        case Apply("floor", (inner,)):
            return rf"\left\lfloor {_write(inner)}\right\rfloor"
    if node.operator in BINDING:
        return f" {_SIGNS.get(node.operator, node.operator)} ".join(sides(node, _write, _BRACKETS))
    function = _FUNCTIONS.get(node.operator, "\\" + node.operator)
    return function + _BRACKETS % ", ".join(map(_write, node.operands))
