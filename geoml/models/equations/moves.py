"""The forms one step from a fitted one, ranked without fitting them.

To first order, every step adds a column z to the Jacobian J, takes one out, or both. With V = (J'J)^-1,
u = V J'z and d = z'z - z'J u, adding z gets the coefficient g = z'e / d and takes g² d off the sum of
squares. Taking column j out then puts back (b_j - g u_j)² / (V_jj + u_j² / d).
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from geoml.arrays import Floats, Ints
from geoml.models.equations.criterion import EXACT, Criterion
from geoml.models.equations.features import ONE, POWERS, Feature
from geoml.models.equations.fitting import Fitted
from geoml.models.equations.form import Draft, Term, features_of, is_plain, size_of

_REDUNDANT = 1e-7  # the share of a column's squared length that the others leave
_FIRST_EXPONENT = 0.5  # of a new term, and the largest with which a new factor starts
_TERM_SIZE = 2  # its sign and its a
_MOST_OF_A_KIND = 3
_NEAR = 2.0  # standard errors


class _Added(NamedTuple):
    """For each feature, what its product with one carrier would do as a further column."""

    coefficient: Floats  # g
    shifts: Floats  # u, as (coefficients, features)
    spare: Floats  # d
    squares: Floats  # the sum of squares that is left


class _Steps(NamedTuple):
    """Steps of one kind, with an entry for each feature."""

    squares: Floats
    growth: Ints  # in size
    rarity: Ints  # what it adds to that
    effect: Floats  # positive where the prediction would rise with the feature
    make: Callable[[int], Draft]


class Moves:
    def __init__(self, parent: Fitted, criterion: Criterion) -> None:
        self._parent = parent
        self._library = criterion.library
        self._rows = criterion.rows
        self._criterion = criterion
        self._values = np.array([*parent.amplitudes, *(b for own in parent.draft.values() for b in own)])
        self._squares = parent.residuals @ parent.residuals
        self._against = np.vstack([parent.jacobian, parent.residuals])

    def best(self) -> Iterator[Draft]:
        """The most promising first."""
        for child in chain(self._without_weakest_exponent(), self._with_simple_powers(), self._screened()):
            if all(is_plain(term, self._library) for term in child if term not in self._parent.draft):
                yield child

    def _screened(self) -> Iterator[Draft]:
        draft = self._parent.draft
        kinds = list(self._kinds())
        growth = np.array([kind.growth for kind in kinds])
        unread = ~self._library.reads[list(features_of(draft))].any(axis=0)
        rounding = EXACT * len(self._rows.y)
        squares = np.array([kind.squares for kind in kinds]) + rounding
        rarities = np.array([kind.rarity for kind in kinds])
        scores = self._criterion.promise(
            squares / (self._squares + rounding), growth, rarities, self._library.reads @ unread
        )
        room = self._criterion.max_size - size_of(draft, self._library, self._criterion.log)
        effects = np.array([kind.effect for kind in kinds])
        scores[(growth > room) | self._criterion.goes_against_trends(effects) | np.isnan(scores)] = np.inf
        leaders = np.argsort(scores, axis=1)[:, :_MOST_OF_A_KIND]
        scores = np.take_along_axis(scores, leaders, axis=1)
        for index in np.argsort(scores, axis=None)[: np.isfinite(scores).sum()]:
            kind, rank = divmod(index, leaders.shape[1])
            yield kinds[kind].make(int(leaders[kind, rank]))

    def _without_weakest_exponent(self) -> Iterator[Draft]:
        """Screening does not see that this may save the price of an input, so it is always tried."""
        draft = self._parent.draft
        slots = [(term, place) for term in draft for place in term.exponents]
        if slots:
            strengths = self._values**2 / self._parent.covariance.diagonal()
            term, place = slots[strengths[len(draft) :].argmin()]
            yield self._with_exponent(term, place, np.empty(0), ONE)

    def _with_simple_powers(self) -> Iterator[Draft]:
        """x^b as x, 1/x, sqrt(x) or x^2, where b is within noise of that."""
        library = self._library
        errors = np.sqrt(self._parent.covariance.diagonal() * self._squares / len(self._rows.y))
        slots = [(term, place) for term in self._parent.draft for place in term.exponents]
        for slot, (term, place) in enumerate(slots, len(self._parent.draft)):
            if library.features[place].function != "log":
                continue
            for function, power in POWERS.items():
                simple = library.places.get(Feature(function, library.features[place].columns))
                if simple and abs(self._values[slot] - power * library.spreads[place]) < _NEAR * errors[slot]:
                    exponents = dict(zip(term.exponents, self._parent.draft[term], strict=True))
                    del exponents[place]
                    yield self._replacing(term, (*term.multipliers, simple), exponents)

    def _kinds(self) -> Iterator[_Steps]:
        library = self._library
        draft = self._parent.draft
        alone = self._add(self._rows.root_weights, multiplies=True)
        yield _Steps(
            alone.squares, library.sizes + _TERM_SIZE, library.rarities, alone.coefficient, self._new_term
        )
        if not self._criterion.log:
            for sign in (1, -1):
                make = partial(self._new_curved_term, sign * _FIRST_EXPONENT)
                yield _Steps(
                    alone.squares,
                    library.exponent_sizes + _TERM_SIZE,
                    library.rarities,
                    alone.coefficient,
                    make,
                )
        slot = len(draft)
        for index, term in enumerate(draft):
            if term != Term() or not self._criterion.log:  # whose constant carries the target's unit
                yield from self._multiplier_kinds(index, term)
                yield from self._exponent_kinds(index, term, slot)
            slot += len(term.exponents)

    def _exponent_kinds(self, index: int, term: Term, first_slot: int) -> Iterator[_Steps]:
        """A further exponent in the term, and another in the place of each."""
        sizes = self._library.exponent_sizes
        rarities = self._library.rarities
        amplitude = self._values[index]
        added = self._add(amplitude * self._parent.jacobian[index], multiplies=False)
        make = partial(self._with_exponent, term, None, added.coefficient)
        yield _Steps(added.squares, sizes, rarities, amplitude * added.coefficient, make)
        for slot, place in enumerate(term.exponents, first_slot):
            squares, coefficient = self._swap(added, slot)
            make = partial(self._with_exponent, term, place, coefficient)
            yield _Steps(
                squares, sizes - sizes[place], rarities - rarities[place], amplitude * coefficient, make
            )

    def _multiplier_kinds(self, index: int, term: Term) -> Iterator[_Steps]:
        """A further multiplier in the term, and another in the place of each."""
        library = self._library
        for place in (ONE, *term.multipliers):
            kept = list(term.multipliers)
            carrier = self._parent.jacobian[index]
            if place != ONE:
                kept.remove(place)
                powers = np.array(self._parent.draft[term]) @ library.standard[list(term.exponents)]
                carrier = self._rows.root_weights * library.scaled[kept].prod(axis=0) * np.exp(powers)
            squares, coefficient = self._swap(self._add(carrier, multiplies=True), index)
            growth = library.sizes - library.sizes[place]
            make = partial(self._with_multiplier, term, kept)
            if place == ONE:  # a term times 1 is no step, so this stands for taking the term out
                growth[ONE] = -size_of({term: ()}, library, log=False) - 1
                squares[ONE] = squares[ONE] if len(self._parent.draft) > 1 else np.inf
            rarities = library.multiplier_rarities if kept or term.exponents else library.rarities
            yield _Steps(squares, growth, rarities - rarities[place], coefficient, make)

    def _add(self, carrier: Floats, multiplies: bool) -> _Added:
        library = self._library
        features = library.scaled if multiplies else library.standard
        lengths = (library.scaled_squares if multiplies else library.standard_squares) @ carrier**2
        products = (self._against * carrier) @ features.T
        shifts = self._parent.covariance @ products[:-1]
        spare = lengths - np.einsum("cf,cf->f", products[:-1], shifts)
        spare[spare <= _REDUNDANT * lengths] = np.inf
        coefficient = products[-1] / spare
        return _Added(coefficient, shifts, spare, self._squares - coefficient * products[-1])

    def _swap(self, added: _Added, column: int) -> tuple[Floats, Floats]:
        """The sum of squares once this column is taken out too, and the new column's coefficient then."""
        shift = added.shifts[column]
        value = self._values[column] - added.coefficient * shift
        variance = self._parent.covariance[column, column] + shift**2 / added.spare
        return added.squares + value**2 / variance, added.coefficient + value * shift / added.spare / variance

    def _new_term(self, place: int) -> Draft:
        return {**self._parent.draft, Term(() if place == ONE else (place,)): ()}

    def _new_curved_term(self, exponent: float, place: int) -> Draft:
        if place == ONE:
            return self._new_term(place)
        return {**self._parent.draft, Term((), (place,)): (exponent,)}

    def _with_exponent(self, term: Term, replaced: int | None, starts: Floats, place: int) -> Draft:
        exponents = dict(zip(term.exponents, self._parent.draft[term], strict=True))
        limit = _FIRST_EXPONENT + abs(exponents.pop(replaced or ONE, 0))
        if place != ONE:
            exponents[place] = min(max(starts[place], -limit), limit)
        return self._replacing(term, term.multipliers, exponents)

    def _with_multiplier(self, term: Term, kept: list[int], place: int) -> Draft:
        exponents = dict(zip(term.exponents, self._parent.draft[term], strict=True))
        if place == ONE and len(kept) == len(term.multipliers):
            return {other: values for other, values in self._parent.draft.items() if other != term}
        return self._replacing(term, tuple(kept) if place == ONE else (*kept, place), exponents)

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
