"""Whether the inputs that a row has go together as they do in the training rows, whatever it lacks."""

from dataclasses import dataclass, replace

import numpy as np

from geoml.arrays import Floats
from geoml.predictors.prepared import Encoding
from geoml.records import Record

_NORMAL_SCORE = 3.09  # leaves 1 row in 1,000 outside
_MARGIN_OVER_FARTHEST = 1.05


@dataclass(frozen=True, eq=False)
class KnownCells(Record, tag="known_cells"):
    """The Mahalanobis distance D of a row's k known numbers, under the joint law of the training rows.

    D^2 follows the chi-square law on k degrees of freedom, whose far quantile is about
    k (1 - 2 / 9k + z sqrt(2 / 9k))^3 (Wilson and Hilferty 1931).
    """

    law: Encoding
    # Most training rows have blanks, so that complete rows have no neighbours to be judged by.
    every_row: bool
    stretch: float = 1.0  # so that no training row is outside

    @classmethod
    def of(cls, law: Encoding, X: Floats, every_row: bool) -> "KnownCells":
        plain = cls(law, every_row)
        return replace(plain, stretch=max(1.0, _MARGIN_OVER_FARTHEST * float(plain.reach(X).max())))

    def reach(self, X: Floats) -> Floats:
        """1 at the edge."""
        assert self.law.joint
        numbers = np.where(np.isnan(self.law.level), self.law.columns(X), np.nan)
        count = np.maximum((~np.isnan(numbers)).sum(axis=1), 1)
        variance = 2 / (9 * count)
        limit = count * (1 - variance + _NORMAL_SCORE * np.sqrt(variance)) ** 3
        return np.sqrt(self.law.joint.squared_distances(numbers) / limit) / self.stretch
