"""Text to a tree, by precedence climbing."""

import math

from geoml.errors import name_hint
from geoml.formula.operators import COMPARISONS, FUNCTIONS, INFIX, MINUS, NOT
from geoml.formula.tokens import Token, tokens
from geoml.formula.tree import Apply, Formula, FormulaError, Name, Node, Number, Text, walk

MAX_LENGTH = 4000
MAX_DEPTH = 100
_TOO_DEEP = f"The formula is too deep: the limit is {MAX_DEPTH} brackets or operations inside one another."


def parse(text: str, comparisons: bool = False) -> Formula:
    """Read arithmetic and, with `comparisons`, also == != < <= > >=, and, or, not and quoted text."""
    if len(text) > MAX_LENGTH:
        raise FormulaError(
            f"The formula is too long: {len(text):,} characters, and the limit is {MAX_LENGTH:,}."
        )
    if not text.strip():
        raise FormulaError("The formula is empty.")
    parser = _Parser(text, comparisons)
    root = parser.expression(0, 0)
    parser.expect("end", "")
    _check_depth(root)
    return Formula(root)


def _check_depth(root: Node) -> None:
    """A long sum is read in a loop, but is as deep a tree as it has terms."""
    level = [root]
    for _ in range(MAX_DEPTH + 1):
        level = [part for node in level if isinstance(node, Apply) for part in node.operands]
    if level:
        raise FormulaError(_TOO_DEEP)


class _Parser:
    def __init__(self, text: str, comparisons: bool) -> None:
        self.comparisons = comparisons
        self.pending = list(tokens(text, comparisons))[::-1]

    def sign(self) -> str:
        """The next token, if it is a sign."""
        return self.pending[-1].value if self.pending[-1].kind == "sign" else ""

    def expect(self, kind: str, value: str) -> None:
        token = self.pending.pop()
        if (token.kind, token.value) == (kind, value):
            return
        if token.kind == "end":
            raise FormulaError("A ( is never closed.")
        if token.value == ",":
            raise FormulaError(f"The {_place(token)} is out of place. Decimals take a point: 0.5.")
        if token.kind == "sign" and token.value != "(":
            raise FormulaError(f"The {_place(token)} is out of place.")
        raise FormulaError(
            f"An operator is missing before {_place(token)}. "
            "Multiply with *, and put a column's name with spaces in `backticks`."
        )

    def expression(self, weakest: int, depth: int) -> Node:
        """Everything that binds more tightly than `weakest`."""
        if depth > MAX_DEPTH:
            raise FormulaError(_TOO_DEEP)
        left = self.operand(depth + 1)
        compared: Node | None = None  # the b of a < b, should < c follow
        while (sign := self.sign()) in INFIX and INFIX[sign].binding > weakest:
            token = self.pending.pop()
            if sign in COMPARISONS and not self.comparisons:
                raise FormulaError(f"The comparison {_place(token)} is not allowed here: only arithmetic is.")
            binding = INFIX[sign].binding
            if sign == "^":  # it groups from the right, so its exponent takes in any further ^
                binding -= 1
            right = self.expression(binding, depth + 1)
            if sign in COMPARISONS and compared is not None:
                _refuse_nested_chain(compared)
                left = Apply("and", (left, Apply(sign, (compared, right))))
            else:
                left = Apply(sign, (left, right))
            compared = right if sign in COMPARISONS else None
        return left

    def operand(self, depth: int) -> Node:
        token = self.pending.pop()
        match token.kind, token.value:
            case "number", digits if math.isfinite(float(digits)):
                return Number(float(digits))
            case "number", _:
                raise FormulaError(f"The number {_place(token)} is too large.")
            case "name", _ if self.sign() == "(":
                return self.call(token, depth)
            case "name", "pi":
                return Apply("pi")
            case "name" | "quoted", name:
                return Name(name)
            case "text", text if self.comparisons:
                return Text(text)
            case "text", text:
                raise FormulaError(
                    f'The text "{text}" is not allowed here. A column\'s name goes in `backticks`.'
                )
            case "sign", "(":
                inner = self.expression(0, depth)
                self.expect("sign", ")")
                return inner
            case "sign", "+":
                return self.expression(MINUS, depth)
            case "sign", "-":
                inner = self.expression(MINUS, depth)
                return Number(-inner.value) if isinstance(inner, Number) else Apply("neg", (inner,))
            case "sign", "not":
                return Apply("not", (self.expression(NOT, depth),))
            case "end", _:
                raise FormulaError("The formula ends where a number or a name should follow.")
        raise FormulaError(f"A number or a name is missing before {_place(token)}.")

    def call(self, token: Token, depth: int) -> Node:
        function = "ln" if token.value == "log" else token.value
        if function not in FUNCTIONS:
            raise FormulaError(
                f"{function} is not a function. {name_hint(function, [*FUNCTIONS, 'log'])} "
                f"To multiply, write {function}*(...); a column's name with brackets goes in `backticks`."
            )
        operands: list[Node] = []
        while not operands or self.sign() == ",":
            self.pending.pop()
            operands.append(self.expression(0, depth))
        self.expect("sign", ")")
        several = FUNCTIONS[function].arity is None
        if several != (len(operands) > 1):
            expected = "two values or more" if several else "one value"
            raise FormulaError(f"{token.value} takes {expected}.")
        return Apply(function, tuple(operands))


def _refuse_nested_chain(middle: Node) -> None:
    """`a < b < c` holds b twice, so chains inside b would double the tree at each level."""
    if any(isinstance(node, Apply) and node.operator in COMPARISONS for node in walk(middle)):
        raise FormulaError("The middle of a < b < c cannot hold a comparison. Join the two with and.")


def _place(token: Token) -> str:
    return f"{token.value} at character {token.start + 1}"
