"""The scale on which a study works on its target, and the values that the target can take."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from geoml.arrays import Floats, Mask
from geoml.records import Record


@dataclass(frozen=True, eq=False)
class Scale(Record, tag="scale"):
    """`dataset.scale` and `dataset.limits`, as they were resolved.

    A study's `y`, its predictors, their errors and their intervals are all on the scale: ln(target) if
    `log`, and otherwise the target itself. `back` turns them into the target's units for people to read.
    """

    log: bool = False
    low: float | None = None  # the limits, in the target's units
    high: float | None = None
    zero: float = 1.0  # under `log`, what stands in for a value that has no logarithm
    logarithm: str | None = None  # under `log`, what the scores are of: `ln k`

    @property
    def nonnegative(self) -> bool:
        """Whether values on the scale are never below 0."""
        return not self.log and self.low is not None and self.low >= 0

    def forward(self, values: ArrayLike) -> Floats:
        """From the target's units to the scale."""
        values = np.asarray(values, dtype=float)
        if not self.log:
            return values
        return np.log(np.where(values <= 0, self.zero, values))

    def units(self, scaled: ArrayLike) -> Floats:
        """From the scale to the target's units, without regard to the limits."""
        scaled = np.asarray(scaled, dtype=float)
        with np.errstate(over="ignore"):
            return np.exp(scaled) if self.log else scaled

    def back(self, scaled: ArrayLike) -> Floats:
        """From the scale to the target's units, within the limits."""
        values = self.units(scaled)
        return np.where(np.isfinite(scaled), _within(values, self.low, self.high), values)

    def clip(self, scaled: Floats) -> Floats:
        """Values on the scale, brought within the limits."""
        ends = [self.low, self.high]
        if self.log:
            ends = [np.log(end) if end and end > 0 else None for end in ends]
        # An overflow is a failure to predict, which a limit must not hide.
        return np.where(np.isfinite(scaled), _within(scaled, *ends), scaled)

    def is_beyond_limits(self, measured: Floats) -> Mask:
        """For values in the target's units."""
        return np.asarray(_within(measured, self.low, self.high) != measured)

    def name_of(self, target: str) -> str:
        """What the scores are of: `k` or `ln k`."""
        return f"ln {target}" if self.log else target


# The target as it was measured, without limits.
LINEAR = Scale()


def _within(values: Floats, low: float | None, high: float | None) -> Floats:
    if low is None and high is None:
        return values
    return np.clip(values, low, high)
