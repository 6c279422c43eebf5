"""The forms one step from a fitted one, ranked without fitting them.

To first order, every step adds a column z to the Jacobian J, takes one out, or both. With V = (J'J)^-1,
u = V J'z and d = z'z - z'J u, adding z gets the coefficient g = z'e / d and takes g² d off the sum of
squares. Taking column j out then puts back (b_j - g u_j)² / (V_jj + u_j² / d).
"""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from geoml.arrays import Floats, Ints
from geoml.models.equations.criterion import EXACT, Criterion
from geoml.models.equations.features import POWERS, UNITY, Feature
from geoml.models.equations.fitting import Fitted
from geoml.models.equations.form import TERM_SIZE, Draft, Term, features_of, is_plain

_REDUNDANT = 1e-7  # the share of a column's squared length that the others leave
_FIRST_EXPONENT = 0.5  # of a new term, and the largest with which a new factor starts
_FEW = 3
_MOST_AT_A_SITE = 12
_NEAR = 2.0  # standard errors
_NO_COLUMN = -1
_ALONE = 0  # the carrier of a multiplier that has its term to itself


class _Site(NamedTuple):
    """Where a step puts a feature. Its column z is the feature times the carrier."""

    term: Term | None  # None for a new term
    replaced: int  # the feature that it takes out; UNITY for none
    carrier: int
    column: int  # of the Jacobian, which it takes out
    start: float | None = None  # of its exponent, if that does not follow from g


class _Steps(NamedTuple):
    """With a row for each site, and a column for each feature."""

    squares: Floats  # the sum of squares that is left
    coefficient: Floats  # g
    effect: Floats  # positive where the prediction would rise with the feature
    growth: Ints  # in size
    rarity: Ints  # what it adds to that


def _in_turn(scores: Floats) -> Iterator[tuple[int, int]]:
    """Each site and feature with a finite score: the best few of every site by merit, then the next few."""
    ranked = np.argsort(scores, axis=1)
    for first in range(0, _MOST_AT_A_SITE, _FEW):
        places = ranked[:, first : first + _FEW]
        own = np.take_along_axis(scores, places, axis=1)
        for index in np.argsort(own, axis=None)[: np.isfinite(own).sum()].tolist():
            site, rank = divmod(index, places.shape[1])
            yield site, int(places[site, rank])


class Moves:
    def __init__(self, parent: Fitted, criterion: Criterion) -> None:
        self._parent = parent
        self._library = criterion.library
        self._rows = criterion.rows
        self._criterion = criterion
        self._values = np.array([*parent.amplitudes, *chain(*parent.draft.values())])
        self._squares = parent.residuals @ parent.residuals
        self._slots = [(term, place) for term in parent.draft for place in term.exponents]

    def best(self, room: int) -> Iterator[Draft]:
        """The most promising first. They may grow by `room` in size."""
        for child in chain(
            self._without_weakest_exponent(), self._with_simple_powers(), self._screened(room)
        ):
            if all(is_plain(term, self._library) for term in child if term not in self._parent.draft):
                yield child

    def _without_weakest_exponent(self) -> Iterator[Draft]:
        """Screening does not see that this may save the price of an input, so it is always tried."""
        if self._slots:
            strengths = self._values**2 / self._parent.covariance.diagonal()
            term, place = self._slots[strengths[len(self._parent.draft) :].argmin()]
            yield self._with_exponent(term, place, UNITY, 0)

    def _with_simple_powers(self) -> Iterator[Draft]:
        """x^b as x, 1/x, sqrt(x) or x^2, where b is within noise of that."""
        library = self._library
        errors = np.sqrt(self._parent.covariance.diagonal() * self._squares / self._rows.measured)
        for slot, (term, place) in enumerate(self._slots, len(self._parent.draft)):
            if library.features[place].function != "log":
                continue
            for function, power in POWERS.items():
                simple = library.places.get(Feature(function, library.features[place].columns))
                if simple and abs(self._values[slot] - power * library.spreads[place]) < _NEAR * errors[slot]:
                    exponents = self._exponents_of(term)
                    del exponents[place]
                    yield self._replacing(term, (*term.multipliers, simple), exponents)

    def _screened(self, room: int) -> Iterator[Draft]:
        library = self._library
        multiplier_sites, as_multipliers = self._multiplier_steps()
        exponent_sites, as_exponents = self._exponent_steps()
        sites = multiplier_sites + exponent_sites
        steps = _Steps._make(map(np.vstack, zip(as_multipliers, as_exponents, strict=True)))
        reads = library.directions != 0
        unread = ~reads[list(features_of(self._parent.draft))].any(axis=0)
        rounding = EXACT * len(self._rows.y)
        share_left = (steps.squares + rounding) / (self._squares + rounding)
        scores = self._criterion.promise(share_left, steps.growth, steps.rarity, (reads & unread).sum(axis=1))
        scores[(steps.growth > room) | np.isnan(scores)] = np.inf
        if library.inputs.trends.any():
            signs = steps.effect[..., None] * library.directions
            scores[library.inputs.against_trends(signs > 0, signs < 0).any(axis=2)] = np.inf
        for number, place in _in_turn(scores):
            site = sites[number]
            if site.term is None:
                yield self._with_term(place, site.start)
            elif number < len(multiplier_sites):
                yield self._with_multiplier(site.term, site.replaced, place)
            else:
                yield self._with_exponent(site.term, site.replaced, place, steps.coefficient[number, place])

    def _open_terms(self) -> Iterator[tuple[int, Term]]:
        """Under `log` the constant carries the target's unit, and stays as it is."""
        for index, term in enumerate(self._parent.draft):
            if term != Term() or not self._criterion.log:
                yield index, term

    def _multiplier_sites(self) -> tuple[list[_Site], Floats]:
        """A new term, a further multiplier in each term, and another in the place of each; with carriers."""
        library = self._library
        points = slice(len(self._rows.y))
        starts = [None] if self._criterion.log else [None, _FIRST_EXPONENT, -_FIRST_EXPONENT]
        sites = [_Site(None, UNITY, _ALONE, _NO_COLUMN, start) for start in starts]
        carriers = [self._rows.root_weights]
        for index, term in self._open_terms():
            if term == Term():
                sites.append(_Site(term, UNITY, _ALONE, index))
                continue
            sites.append(_Site(term, UNITY, len(carriers), index))
            carriers.append(self._parent.jacobian[index])
            for place in term.multipliers:
                kept = [other for other in term.multipliers if other != place]
                if not kept and not term.exponents:
                    sites.append(_Site(term, place, _ALONE, index))
                    continue
                logs = np.array(self._parent.draft[term]) @ library.standard[list(term.exponents), points]
                sites.append(_Site(term, place, len(carriers), index))
                carriers.append(
                    self._rows.root_weights * library.scaled[kept, points].prod(axis=0) * np.exp(logs)
                )
        return sites, np.array(carriers)

    def _multiplier_steps(self) -> tuple[list[_Site], _Steps]:
        library = self._library
        sites, carriers = self._multiplier_sites()
        squares, coefficient = self._linearised(sites, carriers, library.scaled)
        growth = library.sizes - library.sizes[[site.replaced for site in sites], None]
        rarity = np.empty_like(growth)
        for row, site in enumerate(sites):
            rarities = library.rarities if site.carrier == _ALONE else library.multiplier_rarities
            rarity[row] = rarities - rarities[site.replaced]
            if site.term is None:
                growth[row] = TERM_SIZE + (library.exponent_sizes if site.start else library.sizes)
            elif site.replaced == UNITY:  # a term times 1 is no step, so this stands for taking the term out
                growth[row, UNITY] = -self._size_of(site.term)
                if len(self._parent.draft) == 1:
                    squares[row, UNITY] = np.inf
        return sites, _Steps(squares, coefficient, coefficient, growth, rarity)

    def _size_of(self, term: Term) -> int:
        of_multipliers = sum(self._library.sizes[place] for place in term.multipliers)
        of_exponents = sum(self._library.exponent_sizes[place] for place in term.exponents)
        return int(TERM_SIZE + of_multipliers + of_exponents)

    def _exponent_steps(self) -> tuple[list[_Site], _Steps]:
        """A further exponent in each term, and another in the place of each exponent."""
        library = self._library
        terms = list(self._parent.draft)
        sites = [_Site(term, UNITY, index, _NO_COLUMN) for index, term in self._open_terms()]
        for slot, (term, place) in enumerate(self._slots, len(terms)):
            sites.append(_Site(term, place, terms.index(term), slot))
        amplitudes = self._parent.amplitudes[:, None]
        carriers = amplitudes * self._parent.jacobian[: len(terms)]
        squares, coefficient = self._linearised(sites, carriers, library.standard)
        replaced = [site.replaced for site in sites]
        return sites, _Steps(
            squares,
            coefficient,
            coefficient * amplitudes[[site.carrier for site in sites]],
            library.exponent_sizes - library.exponent_sizes[replaced, None],
            library.rarities - library.rarities[replaced, None],
        )

    def _linearised(self, sites: list[_Site], carriers: Floats, features: Floats) -> tuple[Floats, Floats]:
        """The sum of squares after each step, and the coefficient of its new column."""
        parent = self._parent
        features = features[:, : len(self._rows.y)]
        against = np.vstack([parent.jacobian, parent.residuals])
        products = (carriers[:, None] * against).reshape(-1, against.shape[1]) @ features.T
        products = products.reshape(len(carriers), len(against), -1)
        lengths = carriers**2 @ (features**2).T
        shifts = parent.covariance @ products[:, :-1]
        spare = lengths - np.einsum("kcf,kcf->kf", products[:, :-1], shifts)
        spare[spare <= _REDUNDANT * lengths] = np.inf
        own = [site.carrier for site in sites]
        columns = np.array([site.column for site in sites], dtype=int)
        spare = spare[own]
        coefficient = products[own, -1] / spare
        squares = self._squares - coefficient * products[own, -1]
        shift = shifts[own, columns]
        value = self._values[columns, None] - coefficient * shift
        value[columns == _NO_COLUMN] = 0
        variance = parent.covariance.diagonal()[columns, None] + shift**2 / spare
        return squares + value**2 / variance, coefficient + value * shift / spare / variance

    def _exponents_of(self, term: Term) -> dict[int, float]:
        return dict(zip(term.exponents, self._parent.draft[term], strict=True))

    def _with_term(self, place: int, exponent: float | None) -> Draft:
        if place == UNITY:
            return {**self._parent.draft, Term(): ()}
        if exponent is None:
            return {**self._parent.draft, Term((place,)): ()}
        return {**self._parent.draft, Term((), (place,)): (exponent,)}

    def _with_exponent(self, term: Term, replaced: int, place: int, start: float) -> Draft:
        exponents = self._exponents_of(term)
        limit = _FIRST_EXPONENT + abs(exponents.pop(replaced, 0))
        if place != UNITY:
            exponents[place] = min(max(start, -limit), limit)
        return self._replacing(term, term.multipliers, exponents)

    def _with_multiplier(self, term: Term, replaced: int, place: int) -> Draft:
        if place == replaced == UNITY:
            return {other: values for other, values in self._parent.draft.items() if other != term}
        multipliers = tuple(each for each in (*term.multipliers, place) if each not in (replaced, UNITY))
        return self._replacing(term, multipliers, self._exponents_of(term))

    def _replacing(self, old: Term, multipliers: tuple[int, ...], exponents: dict[int, float]) -> Draft:
        """The parent with another term. In that, x * x^b becomes one power."""
        library = self._library
        kept = []
        for place in multipliers:
            feature = library.features[place]
            log = library.places.get(Feature("log", feature.columns))
            if feature.function in POWERS and log in exponents:
                exponents[log] += POWERS[feature.function] * library.spreads[log]
            else:
                kept.append(place)
        term = Term(tuple(sorted(kept)), tuple(sorted(exponents)))
        draft = {other: values for other, values in self._parent.draft.items() if other != old}
        return {**draft, term: tuple(exponents[place] for place in term.exponents)}
