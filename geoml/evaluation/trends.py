"""Which way a prediction moves with each input, and allowances that do not move with a declared one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from geoml.arrays import Floats, Ints, sample_rows
from geoml.columns import Column
from geoml.evaluation.domain import Domain
from geoml.records import Record

LEVEL_STEP = 0.005  # of the target's SD: a smaller change is neither a rise nor a fall
STEPS = 10  # across an input's range
_MOST_SWEEPS = 100  # for each input
_MOST_PREDICTIONS = 20_000  # for all the inputs together
_LEAST_SWEEPS = 10
_MOST_SETTINGS = 20


class Shares(NamedTuple):
    """Of the steps along an input that lie inside the domain. NaN if there are none."""

    rises: float
    falls: float
    level: float


def swept(rows: Floats, index: int, values: Floats) -> Floats:
    """Each row in turn, with each of these values in one column."""
    points = np.repeat(rows, len(values), axis=0)
    points[:, index] = np.tile(values, len(rows))
    return points


def trend_shares(
    predict: Callable[[Floats], Floats], domain: Domain, X: Floats, index: int, target_sd: float
) -> Shares:
    """From rows of `X`, one input crosses its range in even steps while the others stay.

    The domain's rules are set aside: one that fixes a sum of inputs would let none of them move alone.
    """
    count = np.clip(_MOST_PREDICTIONS // (STEPS * X.shape[1]), _LEAST_SWEEPS, _MOST_SWEEPS)
    rows = X[sample_rows(len(X), int(count))]
    points = swept(rows, index, np.linspace(domain.space.low[index], domain.space.high[index], STEPS + 1))
    inside = ~replace(domain, rules=()).outside(points)
    predicted = np.full(len(points), np.nan)
    if inside.any():
        predicted[inside] = predict(points[inside])
    changes = np.diff(predicted.reshape(len(rows), -1), axis=1)
    changes = changes[np.isfinite(changes)]
    if not len(changes):
        return Shares(np.nan, np.nan, np.nan)
    least = LEVEL_STEP * target_sd
    return Shares(
        *(float(steps.mean()) for steps in (changes > least, changes < -least, abs(changes) <= least))
    )


@dataclass(frozen=True, eq=False)
class TrendSettings(Record, tag="trend_settings"):
    """Tested values of the inputs that have a trend.

    A margin that grew and shrank along such an input could turn a bound against the trend. One that is
    taken over these settings, in place of a row's own, is the same all along.
    """

    columns: Ints
    values: Floats  # (settings, columns)

    @classmethod
    def of(cls, X: Floats, inputs: Sequence[Column]) -> "TrendSettings | None":
        """A few rows of `X`, with those that hold each input's ends. None without any trend."""
        columns = np.flatnonzero([column.trend for column in inputs])
        if not len(columns):
            return None
        values = X[:, columns]
        ends = [*np.nanargmin(values, axis=0), *np.nanargmax(values, axis=0)]
        return cls(columns, values[np.union1d(sample_rows(len(X), _MOST_SETTINGS), ends)])

    def over(self, margin: Callable[[Floats], Floats], X: Floats) -> Floats:
        """(settings, rows): the margin at each row, with each setting in place of its own values."""
        margins = []
        for setting in self.values:
            moved = X.copy()
            moved[:, self.columns] = setting
            margins.append(margin(moved))
        return np.array(margins)
