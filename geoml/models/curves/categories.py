"""Categories in a curve's formula. To the solver, (rock == "Sa") is one more column, of ones and zeros."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from geoml.columns import Column
from geoml.data.parsing.names import columns_meant
from geoml.errors import name_hint
from geoml.formula import Formula, FormulaError, parse, to_text
from geoml.formula.operators import COMPARISON, OPERATORS
from geoml.formula.tree import Apply, Name, Node, Number, Text, substitute, walk
from geoml.models.base import Sample


class Category(NamedTuple):
    column: str
    level: str

    @property
    def comparison(self) -> Node:
        return Apply("==", (Name(self.column), Text(self.level)))

    @property
    def name(self) -> str:
        """Of its column of ones and zeros."""
        return to_text(Formula(self.comparison))


def parse_with_categories(text: str) -> tuple[Formula, dict[str, Category]]:
    """The formula with a name in the place of each category, and the categories by those names."""
    categories = {}

    def named(node: Node) -> Node:
        match node:
            case Apply("==", (Name(column), Text(level))):
                category = Category(column, level)
                categories[category.name] = category
                return Name(category.name)
            case Apply(operator, operands):
                return Apply(operator, tuple(map(named, operands)))
        return node

    root = named(parse(text, comparisons="==" in text).root)
    for node in walk(root):
        if isinstance(node, Text) or (
            isinstance(node, Apply) and OPERATORS[node.operator].binding <= COMPARISON
        ):
            raise FormulaError('A comparison is not allowed here, except one of a category: (rock == "Sa").')
    return Formula(root), categories


def category_mistakes(categories: dict[str, Category], inputs: Sequence[Column]) -> Iterator[str]:
    levels = {column.name: column.levels for column in inputs if column.levels is not None}
    for column, level in categories.values():
        found = columns_meant(column, levels)
        if len(found) != 1:
            yield f"{column} is not an input that holds categories. {name_hint(column, levels)}"
        elif level not in levels[found[0]]:
            yield f"{level} is not a category of {found[0]}. {name_hint(level, levels[found[0]])}"


def as_columns(
    formula: Formula, categories: dict[str, Category], sample: Sample
) -> tuple[Formula, Sample, dict[str, Node]]:
    """The sample with these categories' columns renamed, and the comparison that each name stands for.

    In the formula, a category that none of these rows has becomes 0.
    """
    names = list(sample.names)
    meanings: dict[str, Node] = dict.fromkeys(categories, Number(0.0))
    comparisons = {}
    for written, (column, level) in categories.items():
        found = columns_meant(column, set(sample.names))
        for index, own in enumerate(map(Category, sample.names, map(str, sample.levels))):
            if own.column in found and own.level == level:
                names[index] = own.name
                meanings[written] = Name(own.name)
                comparisons[own.name] = own.comparison
    return Formula(substitute(formula.root, meanings)), replace(sample, names=tuple(names)), comparisons
