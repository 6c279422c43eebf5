"""The settings that can be made and that the data supports."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from geoml.arrays import Floats, Mask
from geoml.design.conditions import InputCondition
from geoml.design.limits import Limit
from geoml.design.variables import Variables
from geoml.evaluation.domain import Domain
from geoml.evaluation.domain_rules import DomainRule, KnownBlends, KnownMaterials
from geoml.evaluation.power_laws import PowerLaw, find_power_laws
from geoml.evaluation.relations import find_relations, written_decimals

_NEWTON_STEPS = 6
_NEWTON_STEPS_FOR_SUMS = 2  # the second makes up for a follower that met the end of its range
_NUDGE = 1e-5  # of an input's range, to measure a slope
_DAMPING = 1e-12
_LEAST_SLOPE = 1e-4  # of a follower that can keep an equality
_UNDER_HALF = 0.499  # of a rounding step, by which a rounded follower may miss
_UNDEFINED_FAULT = 10.0
_EQUATION_TOLERANCE = 1e-9  # floating point
_PIN_TOLERANCE = 0.005  # of its range: a derived input cannot be hit exactly from rounded sources


def is_allowed(faults: Floats) -> Mask:
    return np.asarray((faults == 0).all(axis=1))


class Region:
    """Each equality (a relation, a condition, or a derived input held at a value) makes one input follow.

    `driven` inputs are set by the caller, row by row: they neither follow nor are rounded. A setting must
    be inside all of `domains`, and keep `rules` and `conditions` besides.
    """

    def __init__(
        self,
        variables: Variables,
        domains: Collection[Domain],
        limits: Sequence[Limit],
        driven: Collection[int] = (),
        conditions: Sequence[InputCondition] = (),
        rules: Sequence[DomainRule] = (),
    ) -> None:
        self.variables = variables
        self.domains = domains
        self.limits = limits
        self.driven = driven
        self._further_rules = rules
        self.rules = [*(rule for domain in domains for rule in domain.rules), *rules]
        self.equations = [condition for condition in conditions if condition.is_equality]
        self.inequalities = [condition for condition in conditions if not condition.is_equality]
        stated = [index for index, column in enumerate(variables.columns) if not column.formula]
        self.derived = [index for index, column in enumerate(variables.columns) if column.formula]
        self.numeric = [index for index in stated if not variables.space.categorical[index]]
        written = written_decimals(variables.training)
        rows = variables.training if variables.has_few_complete_rows else variables.complete
        self.relations = find_relations(rows, self.numeric, 10.0**-written)
        self.relations += self._power_laws()
        self.pins = [i for i in self.derived if i in driven or (limits[i].given and limits[i].fixed)]
        adjustable = [index for index in stated if not limits[index].fixed and index not in driven]
        self.followers = self._choose_followers([index for index in adjustable if index in self.numeric])
        self.free = [index for index in adjustable if index not in self.followers]
        # To keep an exact equality, a follower may need all the decimals that the table has.
        loose = [index for law in self.relations if isinstance(law, PowerLaw) for index in law.columns]
        self.limits = [
            replace(limit, decimals=written[index])
            if index in self.followers and index not in loose
            else limit
            for index, limit in enumerate(limits)
        ]

    @cached_property
    def relation_texts(self) -> list[str]:
        names = [column.name for column in self.variables.columns]
        return [relation.text(names) for relation in self.relations]

    def start(self, V: Floats) -> Floats:
        """Rows of the table with blanks filled and the fixed inputs put in."""
        V = self.variables.space.filled(V)
        for index, limit in enumerate(self.limits):
            if limit.fixed and index not in self.driven:
                V[:, index] = limit.low
        return V

    def to_shares(self, V: Floats) -> Floats:
        """The free inputs as a point of the unit box."""
        shares = [self.limits[index].to_share(V[:, index]) for index in self.free]
        return np.clip(np.reshape(shares, (len(self.free), len(V))).T, 0, 1)

    def from_shares(self, shares: Floats) -> Floats:
        V = np.repeat(self.start(self.variables.space.typical[None]), len(shares), axis=0)
        for index, share in zip(self.free, shares.T, strict=True):
            V[:, index] = self.limits[index].from_share(share)
        return V

    def nearest_allowed(self, V: Floats, rounded: bool = True) -> Floats:
        """`V` with its free inputs within their limits, and at a blend or a material that was tested."""
        movable = np.isin(np.arange(V.shape[1]), self.free)
        V = self._limited(V, self.free, rounded)
        for rule in self.rules:
            V = rule.nearest(V, movable)
        # A tested material keeps all of its decimals.
        return self._limited(V, self.free, rounded=False)

    def complete(self, V: Floats, rounded: bool = True) -> tuple[Floats, Floats]:
        """Whole settings from their free inputs, and each one's faults: all 0 where it is allowed.

        The columns of the faults are the equalities, the limits of derived inputs, the other conditions, and
        last the domain.
        """
        wanted = V[:, self.pins]
        V = self.nearest_allowed(V, rounded)
        self._follow(V, wanted)
        rounding = np.zeros((len(V), len(self._sizes)))
        for index, slopes in zip(self.followers, self._slopes(V, wanted, self.followers), strict=True):
            if rounded and self.limits[index].levels is None:
                rounding += _UNDER_HALF * 10.0 ** -self.limits[index].decimals * np.abs(slopes)
        V = self._limited(V, self.followers, rounded)
        misses = np.abs(self._misses(V, wanted)) - np.maximum(rounding, self._tolerances)
        V = self.variables.derive(V)
        X = self.variables.inputs(V)
        outside = [domain.excess(X) for domain in self.domains]
        outside += [rule.excess(X) for rule in self._further_rules]
        faults = np.column_stack(
            [
                np.maximum(misses, 0) / self._sizes,
                *(self._beyond_limit(index, V[:, index]) for index in self.derived),
                *(condition.breach(V) for condition in self.inequalities),
                sum(outside, np.zeros(len(V))),
            ]
        )
        return V, np.nan_to_num(faults, nan=_UNDEFINED_FAULT, posinf=_UNDEFINED_FAULT)

    def obstacle(self, faults: Floats) -> str:
        """Why nothing is allowed, from the faults of every setting tried."""
        options = [limit.given for limit in self.limits if limit.given]
        options += [f'--where "{condition}"' for condition in (*self.equations, *self.inequalities)]
        given = " ".join(options) or "the table's own limits"
        but_for_domain = faults[:, :-1]
        if is_allowed(but_for_domain).any():
            return (
                f"With {given}, every setting is outside the data: no training row is near that combination."
            )
        formulas = [self.variables.columns[index] for index in (*self.pins, *self.derived)]
        kept = [
            *self.relation_texts,
            *self.equations,
            *(f"{column.name} = {column.formula}" for column in formulas),
            *self.inequalities,
        ]
        nearest_miss = but_for_domain[but_for_domain.sum(axis=1).argmin()]
        broken = kept[int(nearest_miss.argmax())]
        return (
            f"With {given}, no setting within the tested ranges keeps {broken}: they contradict each other."
        )

    def _power_laws(self) -> list[PowerLaw]:
        """A material is named by a category or described by numbers. Of a new one, no level is known."""
        space = self.variables.space
        named = [
            KnownMaterials(np.array([index]), levels[:, None])
            for index, levels in enumerate(space.levels)
            if space.categorical[index] and levels is not None and len(levels) > 1
        ]
        fixed = np.array([[limit.low if limit.fixed else np.nan for limit in self.limits]])
        explained = [relation.columns[0] for relation in self.relations]
        columns = [index for index in self.numeric if index not in explained]
        laws = find_power_laws(self.variables.training, columns, [*self.variables.materials, *named])
        return [law for law in laws if law.known.matches(fixed).any()]

    def _limited(self, V: Floats, indices: Sequence[int], rounded: bool) -> Floats:
        V = V.copy()
        for index in indices:
            limit = self.limits[index]
            V[:, index] = limit.nearest(V[:, index]) if rounded else V[:, index].clip(limit.low, limit.high)
        return V

    def _beyond_limit(self, index: int, values: Floats) -> Floats:
        """How far a derived input is beyond its limit, in ranges. A pin has a fault of its own."""
        limit = self.limits[index]
        if index in self.pins:
            return np.where(np.isfinite(values), 0.0, np.nan)
        allowed = values
        if limit.levels is not None and limit.given:
            allowed = limit.nearest(values)
        return np.abs(allowed.clip(limit.low, limit.high) - values) / self.variables.space.span[index]

    @cached_property
    def _tolerances(self) -> Floats:
        pins = _PIN_TOLERANCE * self.variables.space.span[self.pins]
        equations = [_EQUATION_TOLERANCE] * len(self.equations)
        return np.array([*(relation.tolerance for relation in self.relations), *equations, *pins])

    @cached_property
    def _sizes(self) -> Floats:
        """A large miss of each equality."""
        span = self.variables.space.span
        sizes = [1.0 if each.product and not each.doses else span[each.columns[0]] for each in self.relations]
        return np.array([*sizes, *np.ones(len(self.equations)), *span[self.pins]])

    def _misses(self, V: Floats, wanted: Floats) -> Floats:
        """(rows, equalities)."""
        if self.pins:
            V = self.variables.derive(V)
        misses = [relation.miss(V) for relation in self.relations]
        misses += [equation.miss(V) for equation in self.equations]
        return np.column_stack([*misses, V[:, self.pins] - wanted])

    def _slopes(self, V: Floats, wanted: Floats, indices: Sequence[int]) -> Floats:
        """(indices, rows, equalities): how the misses change with each of these inputs."""
        nudges = _NUDGE * self.variables.space.span[list(indices)]
        nudged = np.repeat(V[None], len(indices) + 1, axis=0)
        nudged[np.arange(len(indices)), :, list(indices)] += nudges[:, None]
        misses = self._misses(np.concatenate(nudged), np.tile(wanted, (len(nudged), 1)))
        misses = misses.reshape(len(nudged), len(V), misses.shape[1])
        return np.nan_to_num((misses[:-1] - misses[-1]) / nudges[:, None, None], posinf=0, neginf=0)

    def _follow(self, V: Floats, wanted: Floats) -> None:
        """Move the followers until the equalities hold, by Newton's method."""
        if not self.followers:
            return
        space = self.variables.space
        low = np.minimum(space.low[self.followers], [self.limits[index].low for index in self.followers])
        high = np.maximum(space.high[self.followers], [self.limits[index].high for index in self.followers])
        span = space.span[self.followers]
        curved = self.pins or self.equations or any(relation.product for relation in self.relations)
        for _ in range(_NEWTON_STEPS if curved else _NEWTON_STEPS_FOR_SUMS):
            slopes = self._slopes(V, wanted, self.followers).transpose(1, 0, 2) * span[:, None] / self._sizes
            misses = np.nan_to_num(self._misses(V, wanted) / self._sizes, posinf=0, neginf=0)
            normal = slopes @ slopes.transpose(0, 2, 1)
            normal += _DAMPING * (1 + normal.max(axis=(1, 2), keepdims=True)) * np.eye(len(span))
            step = np.linalg.solve(normal, slopes @ misses[..., None])[..., 0]
            V[:, self.followers] = np.clip(V[:, self.followers] - step * span, low, high)

    def _choose_followers(self, candidates: list[int]) -> list[int]:
        """The best followers are no additions, which must often be 0, have no levels, and have room.

        But a dose that is written in two units follows first: nothing else can make the two 0 together.
        """
        if not len(self._sizes):
            return []
        middle = self.start(self.variables.space.typical[None])
        span = self.variables.space.span[candidates]
        slopes = self._slopes(middle, middle[:, self.pins], candidates)[:, 0] * span[:, None] / self._sizes
        limits = [self.limits[index] for index in candidates]
        room = np.abs(slopes).max(axis=1, initial=0) * [limit.high - limit.low for limit in limits] / span
        has_levels = [limit.levels is not None for limit in limits]
        blends = [rule for rule in self.rules if isinstance(rule, KnownBlends)]
        is_addition = [any(index in rule.columns for rule in blends) for index in candidates]
        clashes = [any(self._clashes(index, rule) for rule in blends) for index in candidates]
        order = np.lexsort(np.array([-room, has_levels, is_addition, clashes])).tolist()
        pairs = [relation.columns[:2] for relation in self.relations if relation.doses]
        doses = [
            place for pair in pairs for place in [each for each in order if candidates[each] in pair][:1]
        ]
        chosen: list[int] = []
        for place in [*doses, *order]:
            if np.linalg.matrix_rank(slopes[[*chosen, place]], tol=_LEAST_SLOPE) > len(chosen):
                chosen.append(place)
        return [candidates[place] for place in chosen]

    def _clashes(self, index: int, blends: KnownBlends) -> bool:
        """Whether this input was never used together with those that the caller sets."""
        highest = np.array([limit.high for limit in self.limits])
        present = np.array([limit.low > 0 for limit in self.limits])
        present[[index, *self.driven]] = True
        return bool(blends.excess(np.where(present, highest, 0.0)[None])[0])
