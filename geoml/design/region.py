"""The settings that can be made and that the data supports."""

from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np

from geoml.arrays import Floats
from geoml.design.limits import Limit
from geoml.design.variables import Variables
from geoml.evaluation.domain import Domain
from geoml.evaluation.relations import find_relations

_NEWTON_STEPS = 6
_PIN_TOLERANCE = 0.005  # of its range: a derived input cannot be hit exactly from rounded sources


class Region:
    """Each equality (a relation, or a derived input held at a value) makes one input follow the others.

    `driven` inputs are set by the caller, row by row: they neither follow nor are rounded.
    """

    def __init__(
        self, variables: Variables, domain: Domain, limits: Sequence[Limit], driven: Collection[int] = ()
    ) -> None:
        self.variables, self.domain, self.limits, self.driven = variables, domain, limits, driven
        columns, space = variables.columns, variables.space
        stated = [index for index, column in enumerate(columns) if not column.formula]
        self.derived = [index for index, column in enumerate(columns) if column.formula]
        self.steps = 10.0**-variables.decimals
        numeric = [index for index in stated if not space.categorical[index]]
        self.relations = find_relations(variables.training, numeric, self.steps)
        self.pins = [i for i in self.derived if i in driven or (limits[i].given and limits[i].fixed)]
        self.adjustable = [index for index in stated if not limits[index].fixed and index not in driven]
        self.followers = self._choose_followers([index for index in self.adjustable if index in numeric])
        self.free = [index for index in self.adjustable if index not in self.followers]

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

    def complete(self, V: Floats, rounded: bool = True) -> tuple[Floats, Floats]:
        """Whole settings from their free inputs, and each one's faults: all 0 where it is allowed.

        The columns of the faults are the relations, the pins, the limits of derived inputs, and the domain.
        """
        V, wanted = V.copy(), V[:, self.pins]
        for index in self.free:
            V[:, index] = self.limits[index].nearest(V[:, index])
        self._follow(V, wanted)
        slack = np.zeros((len(V), len(self.relations) + len(self.pins)))
        for index, slopes in zip(self.followers, self._slopes(V, wanted, self.followers), strict=True):
            limit = self.limits[index]
            V[:, index] = limit.nearest(V[:, index]) if rounded else V[:, index].clip(limit.low, limit.high)
            if rounded and limit.levels is None:
                slack += 0.499 * self.steps[index] * np.abs(slopes)
        misses = np.abs(self._misses(V, wanted))
        V = self.variables.derive(V)
        faults = np.column_stack(
            [np.maximum(misses - np.maximum(slack, self._tolerances), 0) / self._sizes, *self._strayed(V)]
        )
        return V, np.nan_to_num(faults, nan=10.0, posinf=10.0)

    def obstacle(self, faults: Floats) -> str:
        """Why nothing is allowed, from the faults of every setting tried."""
        given = " ".join(limit.given for limit in self.limits if limit.given) or "the table's own limits"
        made = faults[:, :-1]
        if (made == 0).all(axis=1).any():
            return (
                f"With {given}, every setting is outside the data: no training row is near that combination."
            )
        names = [self.variables.columns[index] for index in (*self.pins, *self.derived)]
        rules = [*self.relation_texts, *(f"{column.name} = {column.formula}" for column in names)]
        broken = rules[int(made[made.sum(axis=1).argmin()].argmax())]
        return (
            f"With {given}, no setting within the tested ranges keeps {broken}: they contradict each other."
        )

    def _strayed(self, V: Floats) -> list[Floats]:
        """How far each derived input is beyond its limit, and then how far the row is outside the domain."""
        beyond = []
        for index in self.derived:
            limit, values = self.limits[index], V[:, index]
            allowed = limit.nearest(values) if limit.levels is not None and limit.given else values
            excess = np.abs(allowed.clip(limit.low, limit.high) - values) / self.variables.space.span[index]
            beyond.append(excess * (index not in self.pins))
        X = self.variables.inputs(V)
        return [*beyond, self.domain.excess(X)]

    @cached_property
    def _tolerances(self) -> Floats:
        pins = _PIN_TOLERANCE * self.variables.space.span[self.pins]
        return np.array([*(relation.tolerance for relation in self.relations), *pins])

    @cached_property
    def _sizes(self) -> Floats:
        """A large miss of each equality."""
        span = self.variables.space.span
        sizes = [1.0 if relation.product else span[relation.columns[0]] for relation in self.relations]
        return np.array([*sizes, *span[self.pins]])

    def _misses(self, V: Floats, wanted: Floats) -> Floats:
        pins = self.variables.derive(V)[:, self.pins] - wanted if self.pins else wanted
        return np.column_stack([*(relation.miss(V) for relation in self.relations), pins])

    def _slopes(self, V: Floats, wanted: Floats, indices: Sequence[int]) -> Floats:
        """(indices, rows, equalities): how the misses change with each of these inputs."""
        nudges = 1e-5 * self.variables.space.span[list(indices)]
        nudged = np.repeat(V[None], len(indices) + 1, axis=0)
        nudged[np.arange(len(indices)), :, list(indices)] += nudges[:, None]
        misses = self._misses(np.concatenate(nudged), np.tile(wanted, (len(nudged), 1)))
        misses = misses.reshape(len(nudged), len(V), misses.shape[1])
        return np.nan_to_num((misses[:-1] - misses[-1]) / nudges[:, None, None], posinf=0, neginf=0)

    def _follow(self, V: Floats, wanted: Floats) -> None:
        """Move the followers until the equalities hold, by Newton's method."""
        if not self.followers:
            return
        low, high, span = (
            getattr(self.variables.space, end)[self.followers] for end in ("low", "high", "span")
        )
        curved = self.pins or any(relation.product for relation in self.relations)
        for _ in range(_NEWTON_STEPS if curved else 2):
            slopes = self._slopes(V, wanted, self.followers).transpose(1, 0, 2) * span[:, None] / self._sizes
            misses = np.nan_to_num(self._misses(V, wanted) / self._sizes, posinf=0, neginf=0)
            normal = slopes @ slopes.transpose(0, 2, 1)
            normal += 1e-12 * (1 + normal.max(axis=(1, 2), keepdims=True)) * np.eye(len(span))
            step = np.linalg.solve(normal, slopes @ misses[..., None])[..., 0]
            V[:, self.followers] = np.clip(V[:, self.followers] - step * span, low, high)

    def _choose_followers(self, candidates: list[int]) -> list[int]:
        """Inputs with room to move are the best followers: those without levels, then with many steps."""
        if not self.relations and not self.pins:
            return []
        middle = self.start(self.variables.space.typical[None])
        span = self.variables.space.span[candidates]
        slopes = self._slopes(middle, middle[:, self.pins], candidates)[:, 0] * span[:, None] / self._sizes
        limits = [self.limits[index] for index in candidates]
        room = np.abs(slopes).max(axis=1, initial=0) * [limit.high - limit.low for limit in limits] / span
        chosen: list[int] = []
        for place in sorted(range(len(limits)), key=lambda p: (limits[p].levels is not None, -room[p])):
            if np.linalg.matrix_rank(slopes[[*chosen, place]], tol=1e-4) > len(chosen):
                chosen.append(place)
        return [candidates[place] for place in chosen]
