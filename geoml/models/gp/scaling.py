"""The scales that a Gaussian process works on, and how they move with the powers that it learns."""

from dataclasses import dataclass

import numpy as np

from geoml.arrays import Floats, Mask
from geoml.models.preprocessing import log_shift
from geoml.predictors.warp import Spacing, Warp, box_cox

_KNOTS = 33
_LEAST_POWER = 1e-5  # stands in for 0, the logarithm
_LEAST_SHARE = 1e-12  # of a shifted column's largest value, for its smallest
# An evenly filled range is this many standard deviations long.
_RANGE = 3.5


@dataclass(frozen=True)
class Powered:
    """Columns raised to powers and standardised, with derivatives against each column's power."""

    values: Floats
    derivatives: Floats
    log_spread_derivatives: Floats
    warp: Warp


@dataclass(frozen=True)
class Powers:
    """Columns made positive, ready for any power. None may be constant."""

    logs: Floats
    low: Floats
    high: Floats
    shift: Floats
    unit: Floats
    indicator: Mask

    @classmethod
    def of(cls, X: Floats, shift: Floats, indicator: Mask) -> "Powers":
        logs = np.log(X + shift)
        unit = np.exp(logs.mean(axis=0))
        return cls(np.log((X + shift) / unit), X.min(axis=0), X.max(axis=0), shift, unit, indicator)

    def at(self, power: Floats) -> Powered:
        """b = (x^p - 1) / p (Box and Cox 1964), standardised. Its derivative is b ln x + (ln x - b) / p."""
        power = np.where(np.abs(power) < _LEAST_POWER, _LEAST_POWER, power)
        raw = box_cox(self.logs, power)
        raw_derivatives = self.logs * raw + (self.logs - raw) / power
        centre = raw.sum(axis=0) / len(raw)
        values = raw - centre
        deviation = np.sqrt((values * values).sum(axis=0) / len(raw))
        # An indicator keeps its step of 1, as in `Standard`. Its power stays 1, so it needs no derivative.
        spread = np.where(self.indicator, 1 / self.unit, deviation)
        values /= spread
        derivatives = (raw_derivatives - raw_derivatives.sum(axis=0) / len(raw)) / spread
        log_spread_derivatives = (values * derivatives).sum(axis=0) / len(raw)
        warp = Warp(self.low, self.high, self.shift, self.unit, power, centre, spread)
        return Powered(values, derivatives - values * log_spread_derivatives, log_spread_derivatives, warp)


def input_shifts(X: Floats) -> Floats:
    """What makes each column positive, keeping a natural zero where there is one, within 12 decades."""
    natural = np.array([log_shift(column) / 2 for column in X.T])
    shift = np.where(np.isnan(natural), np.ptp(X, axis=0) / 2 - X.min(axis=0), natural)
    return np.maximum(shift, _LEAST_SHARE * (X.max(axis=0) + shift) - X.min(axis=0))


def fit_spacing(X: Floats, indicator: Mask) -> Spacing:
    """Places each value midway between its rank and its size, so that crowded stretches are spread out."""
    ordered = np.sort(X, axis=0).T
    knots = ordered[:, np.linspace(0, len(X) - 1, _KNOTS).round().astype(int)]
    ranks = [
        (column.searchsorted(at) + column.searchsorted(at, side="right")) / (2 * len(X))
        for column, at in zip(ordered, knots, strict=True)
    ]
    sizes = (knots - knots[:, :1]) / np.ptp(knots, axis=1, keepdims=True)
    return Spacing(knots, np.where(indicator[:, None], sizes, _RANGE * (np.array(ranks) + sizes) / 2))
