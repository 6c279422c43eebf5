"""What a search leaves behind for the run's tables."""

from dataclasses import dataclass

import numpy as np

from geoml.arrays import Floats, Ints, Mask
from geoml.records import Record

# A value within this share of the optimum has reached it.
REACHED = 1e-3
_ROUNDING_SHARE = 1e-9


@dataclass(frozen=True, eq=False)
class SearchRecord(Record, tag="search_record"):
    """Every repeat of one optimizer on one problem. The objective is an RMSE."""

    problem: str  # "weights", "tuning", or a curve's formula as the spec gives it
    optimizer: str
    objectives: Floats  # (repeats,) the best value that each repeat found
    evaluations: Ints  # (repeats,) spent
    best_known: float  # the least of the reference optimum and every repeat
    history_evaluations: Ints  # (points,) rising, 100 at most
    history: Floats  # (repeats, points) the best value so far
    fell_back: bool = False  # the reference optimum was delivered in place of the optimizer's answer


def direct_record(problem: str, optimum: float, evaluations: int = 1) -> SearchRecord:
    """The record of `auto` where it computes the optimum itself, and has no repeats to tell apart."""
    spent = np.array([evaluations])
    return SearchRecord(
        problem=problem,
        optimizer="auto",
        objectives=np.array([optimum]),
        evaluations=spent,
        best_known=optimum,
        history_evaluations=spent,
        history=np.array([[optimum]]),
    )


def rounding_noise(history: Floats) -> float:
    """What counts as rounding where the optimum is all but zero: a billionth of the best first value."""
    start = float(history[:, 0].min())
    return _ROUNDING_SHARE * start if np.isfinite(start) else 0.0


def reaches(values: Floats | float, optimum: float) -> Mask:
    return np.less_equal(values, optimum + REACHED * abs(optimum))
