"""Columns measured from their mean in standard deviations, so that no result depends on units."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from geoml.arrays import Floats
from geoml.records import Record

_ROUNDING = 1e-13  # a column whose span is under this share of its mean is constant


@dataclass(frozen=True, eq=False)
class Standard(Record, tag="standard"):
    centre: Floats
    factor: Floats  # 0 for a constant column, which then has no effect whatever it holds later

    @classmethod
    def of(cls, X: Floats, levels: Sequence[str | None] = ()) -> "Standard":
        """A category's indicator keeps its step of 1: standardised, a rare one would dwarf the rest."""
        centre = X.mean(axis=0)
        span = np.ptp(X, axis=0)
        varies = span > _ROUNDING * np.abs(centre)
        factor = np.zeros(X.shape[1])
        # Through the span, so that squares neither overflow nor vanish.
        factor[varies] = 1 / (span[varies] * ((X - centre)[:, varies] / span[varies]).std(axis=0))
        indicators = [index for index, level in enumerate(levels) if level is not None]
        factor[indicators] = varies[indicators]
        return cls(centre, factor)

    def apply(self, X: Floats) -> Floats:
        return (X - self.centre) * self.factor


def standardised(y: Floats) -> tuple[Floats, float, float]:
    """`y` standardised, its mean and its standard deviation, which is 0 for a constant."""
    standard = Standard.of(y[:, None])
    factor = float(standard.factor[0])
    sd = 1 / factor if factor else 0.0
    return standard.apply(y[:, None])[:, 0], float(standard.centre[0]), sd
