"""What a setting must meet, and how far it is from doing so.

Each side of each requirement is a limit, which a new result misses with some chance: its risk. However the
results are correlated, all limits are met with a chance of at least 1 - sum of the risks (Boole's
inequality). A setting qualifies where that reaches the confidence, so a limit that is easily met leaves its
share of the risk to the others. `bound.py` derives the distribution of each result.
"""

from dataclasses import dataclass, fields, replace

import numpy as np
from scipy.special import stdtr, stdtrit

from geoml.arrays import Floats, Ints, Mask

_LEAST_RISK = 1e-300


@dataclass(frozen=True, eq=False)
class Tried:
    """Settings that are allowed, as parallel arrays. The distributions have a column for each limit."""

    V: Floats
    predicted: Floats
    centre: Floats
    spread: Floats
    cost: Floats  # 0 without a formula

    def take(self, rows: Ints | Mask) -> "Tried":
        return Tried(*(getattr(self, field.name)[rows] for field in fields(self)))

    @classmethod
    def joined(cls, parts: list["Tried"]) -> "Tried":
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))


@dataclass(frozen=True, eq=False)
class Goal:
    """The arrays have a value for each limit."""

    sides: Floats
    values: Floats  # on the target's scale
    freedom: Floats
    confidence: float
    pushed: int | None = None  # the limit that is to be taken as far as it goes, whatever the cost

    def risks(self, tried: Tried) -> Floats:
        return np.asarray(stdtr(self.freedom, -self._t_values(tried)))

    def chance(self, tried: Tried) -> Floats:
        """That every limit is met."""
        return np.maximum(1 - self.risks(tried).sum(axis=1), 0)

    def margin(self, tried: Tried) -> Floats:
        """ln(the risk allowed / the risk run): a setting qualifies at 0 or more.

        A risk hardly changes once its limit is far out of reach, so that distance is added, to lead a search.
        """
        out_of_reach = np.maximum(-self._t_values(tried), 0)
        risk = (self.risks(tried) + out_of_reach).sum(axis=1)
        return np.log((1 - self.confidence) / np.maximum(risk, _LEAST_RISK))

    def bounds(self, tried: Tried) -> Floats:
        """What each result would keep to with the confidence, were it the only one."""
        return np.asarray(tried.centre - self.sides * tried.spread * stdtrit(self.freedom, self.confidence))

    def reach(self, tried: Tried, limit: int) -> Floats:
        """The hardest value of this limit that each setting meets, with the risk that the others leave."""
        others = np.delete(self.risks(tried), limit, axis=1).sum(axis=1)
        t = stdtrit(self.freedom[limit], np.minimum(self.confidence + others, 1))
        return np.asarray(tried.centre[:, limit] - self.sides[limit] * tried.spread[:, limit] * t)

    def price(self, tried: Tried) -> Floats:
        """What is minimised among the settings that qualify."""
        if self.pushed is None:
            return tried.cost
        return np.asarray(-self.sides[self.pushed] * self.reach(tried, self.pushed))

    def with_value(self, limit: int, value: float) -> "Goal":
        values = self.values.copy()
        values[limit] = value
        return replace(self, values=values)

    def without(self, limits: Mask) -> "Goal":
        return replace(self, values=np.where(limits, -self.sides * np.inf, self.values))

    def pushing(self, limit: int) -> "Goal":
        """To take this limit as far as the others let it go."""
        return replace(self.without(np.arange(len(self.sides)) == limit), pushed=limit)

    def _t_values(self, tried: Tried) -> Floats:
        return self.sides * (tried.centre - self.values) / tried.spread
