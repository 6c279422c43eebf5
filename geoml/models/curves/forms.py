"""What a curve's `formula` means beside a table: which names are columns, and which are coefficients."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from geoml.data.parsing.names import Header, Loosely, columns_meant
from geoml.errors import nearest
from geoml.formula import Formula, parse, quote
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


def column_for(name: str, columns: Collection[str]) -> str | None:
    found = columns_meant(name, columns)
    return found[0] if len(found) == 1 else None


def resolve(text: str, x: str | None, inputs: Collection[str], numeric: Sequence[str]) -> Curve | None:
    """None for a named form whose input is not settled.

    In a formula too, x stands for `params.x`, or for the only numeric input if no column is named.
    """
    formula = parse(FORMS.get(text, text))
    own = [] if text in FORMS else [name for name in formula.names if name != "x" or x is None]
    found = {name: column for name in own if (column := column_for(name, inputs))}
    formula = Formula(substitute(formula.root, {name: Name(column) for name, column in found.items()}))
    named = list(found.values())
    x = x and column_for(Loosely(x), inputs)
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
        candidates = [Header(other).stem for other in columns if len(name) > 2 or other not in curve.columns]
        swapped = [column for column in candidates if sorted(column.casefold()) == sorted(name.casefold())]
        shortened = [
            column for column in candidates if len(name) > 2 and name.casefold() in column.casefold().split()
        ]
        if match := nearest(name, candidates, cutoff=0.75) or next(iter(swapped + shortened), None):
            slips.append(
                f"{name} is not a column, so it was fitted as a coefficient. Did you mean {quote(match)}?"
            )
        elif name == "e" and Name("e") in bases:
            slips.append("e was fitted as a coefficient. For the exponential function, write exp(...).")
    for column in curve.columns:
        if len(curve.columns) > 1 and (stem := Header(column).stem) in ("a", "b", "c") and stem != column:
            slips.append(f"{stem} is the column {column}, so it was not fitted as a coefficient.")
    if not curve.columns and not slips:
        slips.append("it names no column, so it is a constant. Use a column's name, or set params.x.")
    return slips
