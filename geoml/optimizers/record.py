"""What a search leaves behind for the run's tables."""

from dataclasses import dataclass

from geoml.arrays import Floats, Ints
from geoml.plain import Plain


@dataclass(frozen=True, eq=False)
class SearchRecord(Plain, tag="search_record"):
    """Every repeat of one optimizer on one problem. The objective is an RMSE."""

    problem: str  # "weights", "tuning", or a curve's formula as the spec gives it
    optimizer: str
    objectives: Floats  # (repeats,) the best value that each repeat found
    evaluations: Ints  # (repeats,) spent
    best_known: float  # the least of the reference optimum and every repeat
    history_evaluations: Ints  # (points,) rising, 100 at most
    history: Floats  # (repeats, points) the best value so far
    fell_back: bool = False  # the reference optimum was delivered in place of the optimizer's answer
