"""A formula as a spreadsheet computes it."""

from collections.abc import Mapping

from geoml.formula.text import fold_signs, number_text, quote_text, sides
from geoml.formula.tree import ATOM, BINDING, COMPARISONS, Apply, Formula, Name, Node, Number, Text, binding


def to_excel(formula: Formula, cells: Mapping[str, str]) -> str:
    """The formula without its leading `=`, with each name replaced by its cell or defined name.

    Excel reads -x^2 as (-x)^2 and a^b^c as (a^b)^c, so both are bracketed; and its `=` ignores
    case, so quoted text is compared with EXACT. A condition is 1 or 0, as in the formula language.
    """

    def write(node: Node) -> str:
        match node:
            case Number(value):
                return number_text(value).upper()
            case Name(name):
                return cells[name]
            case Text(text):
                return quote_text(text)
            case Apply("neg", (inner,)):
                return f"-{write(inner)}" if binding(inner) == ATOM else f"-({write(inner)})"
            case Apply("==" | "!=" as sign, pair) if any(isinstance(side, Text) for side in pair):
                return f"IF({call('exact', pair)},{'1,0' if sign == '==' else '0,1'})"
            case Apply("floor", operands):
                return call("int", operands)
            case Apply("and" | "or" | "not" as word, operands):
                return f"IF({call(word, operands)},1,0)"
        if node.operator in COMPARISONS:
            spelt = {"==": "=", "!=": "<>"}.get(node.operator, node.operator)
            return f"IF({spelt.join(sides(node, write))},1,0)"
        if node.operator in BINDING:
            return node.operator.join(sides(node, write))
        return call(node.operator, node.operands)

    def call(function: str, operands: tuple[Node, ...]) -> str:
        return f"{function.upper()}({','.join(map(write, operands))})"

    return write(fold_signs(formula.root))
