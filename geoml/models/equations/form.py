"""The family that is searched: y = sum of terms a * (product of features) * exp(sum of b * feature)."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import chain, zip_longest
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from geoml.arrays import Floats, Ints, Mask
from geoml.models.equations.features import UNITY, Library

TERM_SIZE = 2  # its sign and its a
_TWICE = 2
_LARGEST_EXPONENT = 30.0


class Term(NamedTuple):
    """Places in the library, in order. With neither, the term is a constant."""

    multipliers: tuple[int, ...] = ()
    exponents: tuple[int, ...] = ()


Form = tuple[Term, ...]  # in order, so that equal forms compare equal
# Each term with its values of b, for standardised features. The values of a follow by least squares.
Draft = Mapping[Term, tuple[float, ...]]

CONSTANT: Draft = {Term(): ()}


class Directions(NamedTuple):
    """With a row for each draft, and a column for each input."""

    rises: Mask  # some factor raises the prediction with the input
    falls: Mask
    terms: Ints  # how many of them read it

    @property
    def cancels(self) -> Mask:
        """The input acts both ways, and stands in several terms."""
        return self.rises & self.falls & (self.terms > 1)


class Batch:
    """Many drafts as arrays, padded with the feature 1. Drafts are on the first axis of every array.

    A draft's exponents are numbered through all its terms, and each of those numbers is a slot.
    """

    def __init__(self, drafts: Sequence[Draft], library: Library) -> None:
        self.drafts = drafts
        self.library = library
        self.is_term = np.arange(max(map(len, drafts))) < np.array([len(draft) for draft in drafts])[:, None]
        of_terms = _padded([term.multipliers for draft in drafts for term in draft], UNITY)
        self.multipliers = np.full(
            (*self.is_term.shape, of_terms.shape[1]), UNITY
        )  # (drafts, terms, factors)
        self.multipliers[self.is_term] = of_terms
        self.places = _padded([[at for term in draft for at in term.exponents] for draft in drafts], UNITY)
        self.start = _padded([[b for own in draft.values() for b in own] for draft in drafts], 0.0)
        owners = [[index for index, term in enumerate(draft) for _ in term.exponents] for draft in drafts]
        # (drafts, terms, slots): 1 where the exponent is the term's
        self.owners = (_padded(owners, -1)[:, None] == np.arange(self.is_term.shape[1])[:, None]) * 1.0
        self.factors = (self.multipliers != UNITY).sum(axis=2) + self.owners.sum(axis=2)  # of each term

    def products(self, points: slice) -> Floats:
        """The product of each term's multipliers, at these points of the library."""
        first, *others = np.moveaxis(self.multipliers, -1, 0)
        products = self.library.scaled[first, points]
        for places in others:
            own = places != UNITY
            products[own] *= self.library.scaled[places[own], points]
        return products

    def powers(self, exponents: Floats, features: Floats) -> Floats:
        """exp(sum of b * feature) of each term, from each slot's b and the values of its feature."""
        return np.exp(np.minimum((self.owners * exponents[:, None]) @ features, _LARGEST_EXPONENT))

    def sizes(self, log: bool) -> Ints:
        """The count of operators, functions, names and numbers in each equation as it is written."""
        library = self.library
        sizes = TERM_SIZE * self.is_term.sum(axis=1) - 1
        sizes += library.sizes[self.multipliers].sum(axis=(1, 2))
        sizes += library.exponent_sizes[self.places].sum(axis=1)
        inside_exp = np.vecdot(self.owners, library.in_exp[self.places][:, None]).astype(int)
        sizes -= np.maximum(inside_exp - 1, 0).sum(axis=1)  # a term's factors share one exp
        if log:  # the equation is exp(sum), and a lone logarithm comes out of it as a power
            powers = (self.factors == 1) & library.is_log[self.multipliers[..., 0]]
            sizes += ((self.factors > 0) & ~powers).any(axis=1) - powers.sum(axis=1)
        return sizes

    def rarities(self) -> Ints:
        library = self.library
        in_product = library.multiplier_rarities[self.multipliers]
        of_multipliers = np.where(self.is_product[..., None], in_product, library.rarities[self.multipliers])
        return of_multipliers.sum(axis=(1, 2)) + library.rarities[self.places].sum(axis=1)

    @property
    def is_product(self) -> Mask:
        return self.factors > 1

    @property
    def is_sum(self) -> Mask:
        """Whether the draft has several terms beside a constant."""
        return (self.factors > 0).sum(axis=1) > 1

    def directions(self, amplitudes: Floats, exponents: Floats) -> Directions:
        of_multipliers = self.library.directions[self.multipliers] * amplitudes[..., None, None]
        effects = exponents * np.vecdot(self.owners.mT, amplitudes[:, None])
        of_exponents = self.library.directions[self.places] * effects[..., None]
        # (drafts, terms, columns)
        rising = (of_multipliers > 0).sum(axis=2) + self.owners @ (of_exponents > 0)
        falling = (of_multipliers < 0).sum(axis=2) + self.owners @ (of_exponents < 0)
        return Directions(rising.sum(axis=1) > 0, falling.sum(axis=1) > 0, (rising + falling > 0).sum(axis=1))


def _padded(rows: Sequence[Sequence[float]], filler: float) -> NDArray[Any]:
    """With one column at least."""
    columns = list(zip_longest(*rows, fillvalue=filler))
    return np.array(columns).T if columns else np.full((len(rows), 1), filler)


def form_of(draft: Draft) -> Form:
    return tuple(sorted(draft))


def features_of(draft: Draft) -> Iterator[int]:
    for term in draft:
        yield from term.multipliers
        yield from term.exponents


def outline_of(draft: Draft, library: Library) -> Hashable:
    """Which inputs meet in each term and in each of its factors, whatever the functions."""
    return frozenset(
        frozenset(library.features[at].columns for at in term.multipliers + term.exponents) for term in draft
    )


def is_plain(term: Term, library: Library) -> bool:
    """Whether each input stands once, or twice on its own and so can make a peak, as in x*exp(-b*x).

    x*x and x*ln(x) make none.
    """
    factors = [library.features[at].columns for at in term.multipliers + term.exponents]
    multipliers = factors[: len(term.multipliers)]
    columns = list(chain(*factors))
    return all(
        columns.count(column) == factors.count((column,)) == _TWICE > multipliers.count((column,))
        for column in columns
        if columns.count(column) > 1
    )


def is_sum(draft: Draft) -> bool:
    """Whether it has several terms beside a constant."""
    return len(draft) - (Term() in draft) > 1


def is_lone_log(term: Term, library: Library) -> bool:
    return len(term.multipliers) == 1 and not term.exponents and library.is_log[term.multipliers[0]]
