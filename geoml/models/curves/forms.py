"""What a curve's `formula` means beside a table: which names are columns, and which are coefficients."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from geoml.data.parsing.names import Header, Loosely, columns_meant
from geoml.errors import nearest
from geoml.formula import Formula, quote, to_text
from geoml.formula.tree import Apply, Name, Node, substitute, walk
from geoml.models.curves.categories import parse_with_categories

FORMS = {
    "linear": "a*x + b",
    "power": "a*x^b",
    "exponential": "a*exp(b*x)",
    "quadratic": "a*x^2 + b*x + c",
    "polynomial": "a*x^2 + b*x + c",
    "logarithmic": "a*ln(x) + b",
}

SHORT_NAME = 2  # characters. A name no longer than this looks like a coefficient
_SIMILAR = 0.75


@dataclass(frozen=True)
class Curve:
    formula: Formula
    columns: tuple[str, ...]
    coefficients: tuple[str, ...]
    comparisons: Mapping[str, Node] = field(default_factory=dict)  # by the columns that stand for categories

    def text(self, formula: Formula) -> str:
        """Its formula, with numbers in it, as people write it."""
        return to_text(Formula(substitute(formula.root, self.comparisons)))


def column_for(name: str, columns: Collection[str]) -> str | None:
    found = columns_meant(name, columns)
    return found[0] if len(found) == 1 else None


def resolve(text: str, x: str | None, inputs: Collection[str], numeric: Sequence[str]) -> Curve | None:
    """None for a named form whose input is not settled.

    In a formula too, x stands for `params.x`, or for the only numeric input if no column is named.
    """
    formula, categories = parse_with_categories(FORMS.get(text, text))
    # The names of a named form are its own, and so is x once `params.x` says what it stands for.
    typed = () if text in FORMS else [name for name in formula.names if name not in categories]
    may_be_columns = [name for name in typed if name != "x" or x is None]
    found = {name: column for name in may_be_columns if (column := column_for(name, inputs))}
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
    named += categories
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
        if match := _column_resembling(name, curve, columns):
            slips.append(
                f"{name} is not a column, so it was fitted as a coefficient. Did you mean {quote(match)}?"
            )
        elif name == "e" and Name("e") in bases:
            slips.append("e was fitted as a coefficient. For the exponential function, write exp(...).")
    for column in curve.columns:
        if len(curve.columns) > 1 and (stem := Header(column).stem) in ("a", "b", "c") and stem != column:
            slips.append(f"{stem} is the column {column}, so it was not fitted as a coefficient.")
    has_inputs = len(columns) > 1  # the target is one of them
    if has_inputs and not curve.columns and not slips:
        slips.append("it names no column, so it is a constant. Use a column's name, or set params.x.")
    return slips


def _column_resembling(name: str, curve: Curve, columns: Sequence[str]) -> str | None:
    """One that is spelt nearly the same, has the same letters in another order, or has it as a word."""
    short = len(name) <= SHORT_NAME
    # A short name beside its look-alike, as in a*A, is meant.
    stems = [Header(column).stem for column in columns if not (short and column in curve.columns)]
    if match := nearest(name, stems, cutoff=_SIMILAR):
        return match
    matches = [stem for stem in stems if sorted(stem.casefold()) == sorted(name.casefold())]
    if not short:
        matches += [stem for stem in stems if name.casefold() in stem.casefold().split()]
    return next(iter(matches), None)
