"""An equation in lines that fit a page, with a short symbol for each long name."""

from collections.abc import Iterator, Sequence

from geoml.columns import Column
from geoml.formula import to_text
from geoml.formula.printer import binding, fold_signs
from geoml.formula.tree import Apply, Formula, Name, Node, substitute
from geoml.formula.word import sign, to_word, words
from geoml.typography import Symbols

Line = tuple[str, Node]  # the operator that joins it to the lines above, or "", and its terms
_LONGEST_SYMBOL = 10
_LINE = 70  # characters of a formula as text
_MOST_PARTS = 200
_CARRIED = {"+": "+", "-": "−", "*": "×"}  # the operators before which a line may break


def symbol_of(column: Column, otherwise: str) -> str:
    """Its title, less any unit, if that is one short word."""
    title = column.title.removesuffix(f"({column.unit})").strip()
    return title if len(title) <= _LONGEST_SYMBOL and " " not in title else otherwise


class EquationLines:
    def __init__(self, target: Column, inputs: Sequence[Column]) -> None:
        columns = [target, *inputs]
        numbered = ["y", *(f"x_{number}" for number in range(1, len(columns)))]
        short = [symbol_of(column, other) for column, other in zip(columns, numbered, strict=True)]
        if len(set(short)) < len(short):
            short = numbered
        self.symbols = {column.name: symbol for column, symbol in zip(columns, short, strict=True)}
        self._target = short[0]
        parts = (f"z_{number}" for number in range(1, _MOST_PARTS + 1))
        self._part_names = [name for name in parts if name not in short]
        self.labels = [*numbered, *self._part_names, *(column.display for column in columns)]
        self._scripts = Symbols(self.labels)

    def lines(self, formula: Formula) -> Iterator[str]:
        """Office Math for each line."""
        root = substitute(formula.root, {name: Name(symbol) for name, symbol in self.symbols.items()})
        for name, lines in in_parts(self._target, root, self._part_names):
            for operator, terms in lines:
                opening = (
                    words(f"    {_CARRIED[operator]} ") if operator else self._markup(Name(name)) + sign("=")
                )
                yield opening + self._markup(terms)

    def _markup(self, node: Node) -> str:
        return to_word(Formula(node), self._scripts)


def in_parts(target: str, root: Node, names: Sequence[str]) -> Iterator[tuple[str, list[Line]]]:
    """The lines that define the target, and then each part of it that was too long, under one of `names`."""
    definitions = [(target, fold_signs(root))]

    def defined(node: Node) -> Node:
        if not isinstance(node, Apply) or len(definitions) > len(names):
            return node
        name = names[len(definitions) - 1]
        definitions.append((name, node))
        return Name(name)

    for name, node in definitions:  # it grows on the way
        if not isinstance(node, Apply) or _length(node) <= _LINE:
            yield name, [("", node)]
        elif node.operator in _CARRIED:
            # A term that needs brackets is named too, since a line is printed without them.
            terms = [
                (operator, defined(term) if _length(term) > _LINE or binding(term) <= binding(node) else term)
                for operator, term in _chain(node)
            ]
            yield name, _filled(terms)
        else:
            share = _LINE / len(node.operands)
            operands = tuple(defined(each) if _length(each) > share else each for each in node.operands)
            yield name, [("", Apply(node.operator, operands))]


def _chain(node: Apply) -> list[Line]:
    """The terms of a sum, or the factors of a product."""
    left, right = node.operands
    if isinstance(left, Apply) and left.operator in _CARRIED and binding(left) == binding(node):
        return [*_chain(left), (node.operator, right)]
    return [("", left), (node.operator, right)]


def _filled(terms: list[Line]) -> list[Line]:
    """As many terms on a line as fit. A line is read as it is written, so its opening minus is one term's."""
    lines = terms[:1]
    for operator, term in terms[1:]:
        opening, line = lines[-1]
        if _length(longer := Apply(operator, (line, term))) <= _LINE:
            lines[-1] = (opening, longer)
        else:
            lines.append((operator, term))
    return lines


def _length(node: Node) -> int:
    return len(to_text(Formula(node)))
