"""Combinations of inputs that vary little, such as the volume of a mix given in kg/m³."""

from dataclasses import dataclass

import numpy as np

from geoml.arrays import Floats, Mask
from geoml.design.question import Question

_THIN = 0.1  # of the variance that a direction has among unrelated inputs
_ROWS_PER_INPUT = 4  # in a shorter table, some directions are thin by chance
_ROUNDING_ROOM = 0.02  # standard deviations
# A stray row lies twice as far from a band's middle as 95 % of the rows: four SDs of normal scatter.
_USUAL = 0.95
_STRAY = 2.0


@dataclass(frozen=True, eq=False)
class Bands:
    directions: Floats
    low: Floats
    high: Floats

    def excess(self, numbers: Floats) -> Floats:
        """How far each row is outside the bands, in widths of them."""
        along = numbers @ self.directions
        return (np.abs(along.clip(self.low, self.high) - along) / (self.high - self.low)).sum(axis=1)


def bands_for_search(question: Question) -> Bands:
    """Those of the complete rows, but for strays.

    One mistyped dose would widen a band, and a search for the cheapest mix would go straight to that room.
    Strays do count where they are the only tests within the user's limits, as those of one odd soil are.
    """
    V = question.variables.complete
    numbers = question.variables.space.numbers(V)
    sound = ~_strays(numbers, find_bands(numbers))
    sound = ~_strays(numbers, find_bands(numbers[sound]))  # they had tilted the first directions
    asked = question.allows(V)
    kept = sound if sound[asked].any() else sound | asked
    return find_bands(numbers[kept])


def find_bands(numbers: Floats) -> Bands:
    """The inputs' principal components that have little variance, each just wide enough for all rows."""
    spread = np.where(np.ptp(numbers, axis=0) > 0, numbers.std(axis=0), np.inf)
    standard = (numbers - numbers.mean(axis=0)) / spread
    variances, axes = np.linalg.eigh(standard.T @ standard / len(numbers))
    thin = (variances < _THIN) & (len(numbers) >= _ROWS_PER_INPUT * numbers.shape[1])
    directions = axes[:, thin] / spread[:, None]
    along = numbers @ directions
    return Bands(directions, along.min(axis=0) - _ROUNDING_ROOM, along.max(axis=0) + _ROUNDING_ROOM)


def _strays(numbers: Floats, bands: Bands) -> Mask:
    along = numbers @ bands.directions
    distances = np.abs(along - np.median(along, axis=0))
    farthest = _STRAY * np.quantile(distances, _USUAL, axis=0) + _ROUNDING_ROOM
    return np.asarray((distances > farthest).any(axis=1))
