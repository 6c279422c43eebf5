"""The family that is searched: y = sum of terms a * (product of features) * exp(sum of b * feature)."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from geoml.models.equations.features import Library


class Term(NamedTuple):
    """Places in the library, in order. With neither, the term is a constant."""

    multipliers: tuple[int, ...] = ()
    exponents: tuple[int, ...] = ()

    @property
    def is_product(self) -> bool:
        return len(self.multipliers) + len(self.exponents) > 1


Form = tuple[Term, ...]  # in order, so that equal forms compare equal
# Each term with its values of b, for standardised features. The values of a follow by least squares.
Draft = Mapping[Term, tuple[float, ...]]

_TWICE = 2
CONSTANT: Draft = {Term(): ()}


def form_of(draft: Draft) -> Form:
    return tuple(sorted(draft))


def features_of(draft: Draft) -> Iterator[int]:
    for term in draft:
        yield from term.multipliers
        yield from term.exponents


def size_of(draft: Draft, library: Library, log: bool) -> int:
    """The count of operators, functions, names and numbers in the equation as it is written."""
    size = 2 * len(draft) - 1
    for term in draft:
        size += sum(library.sizes[place] for place in term.multipliers)
        size += sum(library.exponent_sizes[place] for place in term.exponents)
        inside_exp = sum(library.features[place].in_exp for place in term.exponents)
        size -= max(inside_exp - 1, 0)  # they share one exp
    if log:  # the equation is exp(sum), and a lone logarithm comes out of it as a power
        powers = sum(is_lone_log(term, library) for term in draft)
        size += any(term != Term() and not is_lone_log(term, library) for term in draft) - powers
    return int(size)


def rarity_of(draft: Draft, library: Library) -> int:
    rarity = 0
    for term in draft:
        of_multipliers = library.multiplier_rarities if term.is_product else library.rarities
        rarity += sum(of_multipliers[at] for at in term.multipliers)
        rarity += sum(library.rarities[at] for at in term.exponents)
    return int(rarity)


def is_plain(term: Term, library: Library) -> bool:
    """Whether no input stands in two multipliers, as in x*x or x*ln(x), nor in three factors."""
    multiplied = [column for at in term.multipliers for column in library.features[at].columns]
    columns = multiplied + [column for at in term.exponents for column in library.features[at].columns]
    return len(set(multiplied)) == len(multiplied) and all(
        columns.count(column) <= _TWICE for column in columns
    )


def is_sum(draft: Draft) -> bool:
    """Whether it has several terms beside a constant."""
    return len(draft) - (Term() in draft) > 1


def is_lone_log(term: Term, library: Library) -> bool:
    return len(term.multipliers) == 1 and not term.exponents and library.features[term.multipliers[0]].is_log
