"""Writing a tree out in some notation, with the brackets that it needs and no others."""

import re
from string import Template

from geoml.formula.operators import ATOM, COMPARISON, MINUS, OPERATORS, POWER
from geoml.formula.tree import Apply, Formula, Name, Node, Number, Text

_READS_AS_SEVERAL = re.compile(r"[\s+\-−*×·/^]")  # in a name


class Printer:
    """A notation says how its leaves are written, and which of an operator's templates is its own."""

    brackets = "(%s)"
    separator = ", "
    bare_names = False  # whether nothing marks where a name begins and ends

    def leaf(self, node: Number | Name | Text) -> str:
        raise NotImplementedError

    def template(self, node: Apply) -> str:
        raise NotImplementedError

    def needs_brackets(self, node: Apply, position: int, written: str) -> bool:
        """Whether a reader could take this operand, which is `written` so, another way without them."""
        outer = binding(node)
        inner = binding(node.operands[position])
        if len(node.operands) == 1 or outer in (POWER, COMPARISON):
            return inner <= outer
        # The other operators group from the left, and two signs in a row are hard to read.
        if position == 0:
            return inner < outer
        return inner <= outer or inner == MINUS

    def write(self, formula: Formula) -> str:
        return self._write(fold_signs(formula.root))

    def _write(self, node: Node) -> str:
        if not isinstance(node, Apply):
            return self.leaf(node)
        operands = [self._write(operand) for operand in node.operands]
        fields = {"all": self.separator.join(operands)}
        for position, (letter, written) in enumerate(zip("uv", operands, strict=False)):
            enclose = self.needs_brackets(node, position, written) or self._is_loose(node.operands[position])
            fields[letter] = self.brackets % written if enclose else written
            fields[letter.upper()] = written
        return Template(self.template(node)).substitute(fields)

    def _is_loose(self, node: Node) -> bool:
        """Whether this is a name that a reader would take apart: x / w/c is not x / (w/c)."""
        return self.bare_names and isinstance(node, Name) and bool(_READS_AS_SEVERAL.search(node.name))


def binding(node: Node) -> int:
    if isinstance(node, Apply):
        return OPERATORS[node.operator].binding
    return MINUS if isinstance(node, Number) and node.value < 0 else ATOM


def fold_signs(node: Node) -> Node:
    """`a + -2*x` as `a - 2*x`, and `-(-2)` as `2`. No value changes."""
    if not isinstance(node, Apply):
        return node
    operands = tuple(map(fold_signs, node.operands))
    if node.operator == "neg" and isinstance(operands[0], Number):
        return Number(-operands[0].value)
    if node.operator in ("+", "-") and (positive := _without_minus(operands[1])):
        return Apply("-" if node.operator == "+" else "+", (operands[0], positive))
    return Apply(node.operator, operands)


def _without_minus(node: Node) -> Node | None:
    match node:
        case Number(value) if value < 0:
            return Number(-value)
        case Apply("*" | "/" as operator, (left, right)) if positive := _without_minus(left):
            return Apply(operator, (positive, right))
    return None
