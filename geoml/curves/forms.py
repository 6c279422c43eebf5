"""What a curve's `formula` means beside a table: which names are columns, and which are coefficients."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from geoml.errors import nearest
from geoml.formula import Formula, parse
from geoml.formula.tree import Apply, Name, Node, substitute, walk

FORMS = {
    "linear": "a*x + b",
    "power": "a*x^b",
    "exponential": "a*exp(b*x)",
    "quadratic": "a*x^2 + b*x + c",
    "polynomial": "a*x^2 + b*x + c",
    "logarithmic": "a*ln(x) + b",
}


@dataclass(frozen=True)
class Curve:
    formula: Formula
    columns: tuple[str, ...]
    coefficients: tuple[str, ...]


def resolve(text: str, x: str | None, inputs: Collection[str], numeric: Sequence[str]) -> Curve | None:
    """None for a named form whose input is not settled.

    In a formula too, x stands for `params.x`, or for the only numeric input if no column is named.
    """
    formula = parse(FORMS.get(text, text))
    named = [] if text in FORMS else [name for name in formula.names if name in inputs]
    if x is None and not named and len(numeric) == 1:
        x = numeric[0]
    if x is None and text in FORMS:
        return None
    if x is not None and "x" in formula.names:
        # A column called b must not be taken for the form's own b.
        renamed: dict[str, Node] = {x: Name(f"{x}_")} if text in FORMS else {}
        formula = Formula(substitute(formula.root, renamed | {"x": Name(x)}))
        named.append(x)
    return Curve(
        formula,
        tuple(name for name in formula.names if name in named),
        tuple(name for name in formula.names if name not in named),
    )


def likely_slips(curve: Curve, columns: Sequence[str]) -> list[str]:
    """A sentence for each coefficient that was probably meant as something else."""
    slips = []
    bases = [
        node.operands[0]
        for node in walk(curve.formula.root)
        if isinstance(node, Apply) and node.operator == "^"
    ]
    for name in curve.coefficients:
        # A short name beside its look-alike, as in a*A, is meant.
        candidates = [column for column in columns if len(name) > 2 or column not in curve.columns]
        swapped = [column for column in candidates if sorted(column.casefold()) == sorted(name.casefold())]
        if match := nearest(name, candidates, cutoff=0.75) or next(iter(swapped), None):
            slips.append(f"{name} is not a column, so it was fitted as a coefficient. Did you mean {match}?")
        elif name == "e" and Name("e") in bases:
            slips.append("e was fitted as a coefficient. For the exponential function, write exp(...).")
    if not curve.columns and not slips:
        slips.append("it names no column, so it is a constant. Use a column's name, or set params.x.")
    return slips
