"""Combinations of inputs that vary little, such as the volume of a mix given in kg/m³."""

from dataclasses import dataclass

import numpy as np

from geoml.arrays import Floats

_THIN = 0.1  # of the variance that a direction has among unrelated inputs
_ROWS_PER_INPUT = 4  # in a shorter table, some directions are thin by chance
_ROUNDING_ROOM = 0.02  # standard deviations


@dataclass(frozen=True, eq=False)
class Bands:
    directions: Floats
    low: Floats
    high: Floats

    def excess(self, numbers: Floats) -> Floats:
        """How far each row is outside the bands, in widths of them."""
        along = numbers @ self.directions
        return (np.abs(along.clip(self.low, self.high) - along) / (self.high - self.low)).sum(axis=1)


def find_bands(numbers: Floats) -> Bands:
    """The inputs' principal components that have little variance, each just wide enough for all rows."""
    spread = np.where(np.ptp(numbers, axis=0) > 0, numbers.std(axis=0), np.inf)
    standard = (numbers - numbers.mean(axis=0)) / spread
    variances, axes = np.linalg.eigh(standard.T @ standard / len(numbers))
    thin = (variances < _THIN) & (len(numbers) >= _ROWS_PER_INPUT * numbers.shape[1])
    directions = axes[:, thin] / spread[:, None]
    along = numbers @ directions
    return Bands(directions, along.min(axis=0) - _ROUNDING_ROOM, along.max(axis=0) + _ROUNDING_ROOM)
