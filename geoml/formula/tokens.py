"""A formula's text cut into numbers, names, quoted text and signs."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from geoml.formula.tree import FormulaError

WORDS = ("and", "or", "not")
# `x²` is refused: as a name it would quietly become a coefficient.
_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
# Names are kept as typed, with their primes and combining accents: σ′v, c', x̄.
NAME = rf"[^\W\d{_SUPERSCRIPTS}](?:[^\W{_SUPERSCRIPTS}]|[′″'’\u0300-\u036f])*"
_TOKEN = re.compile(
    r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)"
    rf"|(?P<name>{NAME})"
    r"|(?P<quoted>`(?:[^`]|``)+`)"
    r"""|(?P<text>"(?:[^"]|"")*"|'(?:[^']|'')*')"""
    r"|(?P<sign>\*\*|[=!<>]=|[-+*/^(),<>−–×·÷])"
    r"|(?P<other>\S)"
)
# As they come when pasted from a paper.
_SPELLINGS = {"**": "^", "−": "-", "–": "-", "×": "*", "·": "*", "÷": "/"}


class Token(NamedTuple):
    kind: str  # number, name, quoted (a name in backticks), text, sign or end
    value: str
    start: int


def tokens(text: str, comparisons: bool) -> Iterator[Token]:
    for match in _TOKEN.finditer(text):
        kind = str(match.lastgroup)
        value = match.group()
        if kind == "other":
            raise FormulaError(_refusal(value, match.start(), comparisons))
        if kind in ("quoted", "text"):
            mark = value[0]
            value = value[1:-1].replace(mark * 2, mark)
        elif kind == "sign" or (comparisons and value in WORDS):
            kind = "sign"
            value = _SPELLINGS.get(value, value)
        yield Token(kind, value, match.start())
    yield Token("end", "", len(text))


def _refusal(character: str, start: int, comparisons: bool) -> str:
    place = f"{character} at character {start + 1}"
    if character in "`\"'":
        return f"The {place} is never closed."
    if character == "=":
        advice = "Compare with ==." if comparisons else "Write only the right-hand side of the equation."
    elif character in _SUPERSCRIPTS:
        advice = "Write a power with ^, and put a column's name in `backticks`."
    elif character in "&|!~" and comparisons:
        advice = "Join conditions with and, or, not."
    else:
        advice = "Brackets are round, and a column's name with such signs goes in `backticks`."
    return f"{place} has no meaning in a formula. {advice}"
