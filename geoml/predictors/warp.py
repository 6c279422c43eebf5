"""Monotone changes of each input's scale."""

from dataclasses import dataclass

import numpy as np

from geoml.arrays import Floats
from geoml.records import Record

# In standard deviations. Beyond it a squared distance could overflow.
_FARTHEST = 1e12


def box_cox(logs: Floats, power: Floats) -> Floats:
    """(x^power - 1) / power from ln x. No power may be exactly 0."""
    return np.expm1(power * logs) / power


@dataclass(frozen=True, eq=False)
class Warp(Record, tag="warp"):
    """A standardised power of each column. Outside the fitted range it goes on as a straight line."""

    low: Floats
    high: Floats
    shift: Floats
    unit: Floats
    power: Floats
    centre: Floats
    spread: Floats

    def apply(self, X: Floats) -> Floats:
        inside = np.clip(X, self.low, self.high)
        ratio = (inside + self.shift) / self.unit
        beyond = (X - inside) / self.unit * ratio ** (self.power - 1)
        warped = (box_cox(np.log(ratio), self.power) + beyond - self.centre) / self.spread
        return np.clip(warped, -_FARTHEST, _FARTHEST)

    def undo(self, warped: Floats) -> Floats:
        """The values behind these, brought within the fitted range."""
        powered = np.clip(warped, self.apply(self.low), self.apply(self.high)) * self.spread + self.centre
        values = self.unit * np.exp(np.log1p(self.power * powered) / self.power) - self.shift
        return np.clip(values, self.low, self.high)


@dataclass(frozen=True, eq=False)
class Spacing(Record, tag="spacing"):
    """A broken line for each column, level beyond its ends. Both arrays are (columns, knots)."""

    knots: Floats
    places: Floats

    def apply(self, X: Floats) -> Floats:
        """One row for each column of `X`."""
        return np.array([np.interp(*line) for line in zip(X.T, self.knots, self.places, strict=True)])
