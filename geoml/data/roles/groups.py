"""Which rows belong together where the spec does not say, and what a score on such groups is a score of."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from geoml.arrays import Floats, Mask
from geoml.columns import Column
from geoml.data.parsing.cell_types import is_numeric
from geoml.data.parsing.names import Header
from geoml.data.prepare.request import Request
from geoml.data.prepare.values import Values
from geoml.data.roles.codes import count_of, divides, group_codes
from geoml.data.roles.mixes import composition_columns, is_condition
from geoml.data.roles.replicates import idle_counts
from geoml.data.roles.soundings import is_distance, stretch_length
from geoml.data.roles.sources import PLACES, plural_of
from geoml.formula import Formula
from geoml.formula.tree import Apply, Name, Node, Number, walk

_ENOUGH_GROUPS = 3


@dataclass(frozen=True)
class Grouping:
    """A `dataset.group`. With a `formula`, its one column is yet to be derived."""

    columns: Sequence[str] = ()
    formula: Formula | None = None


def find_groups(
    request: Request, values: Values, rows: Mask, inputs: Sequence[Column], labels: Collection[str]
) -> Grouping:
    """A column of `labels`, or else materials, mixes, stretches of depth or numbered replicates."""
    # Laid out by column, which is how it is searched.
    X = np.array([values.model_values(column)[rows] for column in inputs]).reshape(len(inputs), rows.sum()).T
    counts = idle_counts(inputs, X, values.numbers(request.target)[rows])
    if counts:
        kept = [not set(counts) & set(request.rules.closure([column.name])) for column in inputs]
        inputs, X = list(compress(inputs, kept)), X[:, kept]
    made_of = composition_columns(inputs, X)
    usable = list(labels)
    if made_of and labels:
        # An operator, or a batch for each age, would part the tests of one mix.
        mixes = group_codes(values, made_of, rows)
        usable = [
            name
            for name in labels
            if plural_of(name) in PLACES or not divides(group_codes(values, [name], rows), mixes)
        ]
    if usable:
        return Grouping([max(usable, key=lambda name: _merit(values, name, rows))])
    if made_of:
        return Grouping(made_of)
    stretches = _stretches(request, values, rows, inputs, X)
    if stretches.columns or not counts:
        return stretches
    others = [column.name for column in inputs]
    have_replicates = _ENOUGH_GROUPS <= count_of(group_codes(values, others, rows)) < rows.sum()
    return Grouping(others if have_replicates else ())


def _merit(values: Values, name: str, rows: Mask) -> tuple[bool, int, bool, int]:
    """Enough groups, few blanks, a header that vouches for it, then the site rather than its boreholes."""
    count = count_of(group_codes(values, [name], rows))
    blanks = int(values.labels(name).blank[rows].sum())
    return count >= _ENOUGH_GROUPS, -blanks, bool(plural_of(name)), -count


def _stretches(request: Request, values: Values, rows: Mask, inputs: Sequence[Column], X: Floats) -> Grouping:
    numeric = {column.name: index for index, column in enumerate(inputs) if column.levels is None}
    y = values.numbers(request.target)[rows]
    for name, place in request.rules.places.items():
        header = values.sheet.headers[place]
        if name not in numeric and (name in request.outcomes or not _is_spare_distance(values, name, header)):
            continue
        others = [index for other, index in numeric.items() if other != name]
        depth = values.numbers(name)[rows]
        if length := stretch_length(header, depth, X, others, y):
            stretch = f"{header.stem} stretch"
            while stretch in request.rules.places or stretch in request.formulas:
                stretch += "_"
            return Grouping([stretch], _stretch_formula(name, depth, length))
    return Grouping()


def _stretch_formula(name: str, depth: Floats, length: float) -> Formula:
    """floor(depth / length). A short piece at either end joins its neighbour, or it would weigh as much."""
    node = Apply("floor", (Apply("/", (Name(name), Number(length))),))
    first = math.floor(depth.min() / length)
    last = math.floor(depth.max() / length)
    if (first + 1) * length - depth.min() < length / 2:
        node = Apply("max", (node, Number(first + 1)))
    if depth.max() - last * length < length / 2:
        node = Apply("min", (node, Number(last - 1)))
    return Formula(node)


def _is_spare_distance(values: Values, name: str, header: Header) -> bool:
    return is_distance(header) and is_numeric(values.cells(name))


def question(request: Request, inputs: Sequence[Column], X: Floats) -> str:
    """What the held-out error is the error of, as in "on mixes never tested". Empty without groups."""
    return f"on {_groups_in_words(request, inputs, X)} never tested" if request.group else ""


def _groups_in_words(request: Request, inputs: Sequence[Column], X: Floats) -> str:
    first = request.group[0]
    formula = request.formulas.get(first)
    if formula and formula.names and any(_is_floor(node) for node in walk(formula.root)):
        return f"stretches of {Header(formula.names[0]).stem}"
    if len(request.group) == 1 and (plural := plural_of(first)):
        return plural
    if not {column.name for column in inputs} >= set(request.group):
        return f"values of {first}" if len(request.group) == 1 else "groups"
    varied = [
        column
        for column, values in zip(inputs, X.T, strict=True)
        if not (column.name in request.group or column.formula or is_condition(column, values))
    ]
    return "materials" if len(varied) > 1 else "mixes"


def _is_floor(node: Node) -> bool:
    return isinstance(node, Apply) and node.operator == "floor"
