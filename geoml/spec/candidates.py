"""An entry's candidates: the points of its grids, and the box that `tune` searches."""

import math
from collections.abc import Iterator
from itertools import product
from typing import Any

from pydantic import ValidationError

from geoml.models import kind_named
from geoml.models.base import Kind
from geoml.optimizers import ALGORITHMS
from geoml.optimizers.settings import OptimizerSettings
from geoml.settings import Settings
from geoml.spec.document import Key
from geoml.spec.schema import TUNING_EVALUATIONS, Entry, Range, Spec
from geoml.wording import significant

Point = dict[str, Any]


def kind_of(entry: Entry) -> Kind[Any]:
    return kind_named(str(entry.kind))


def grid_size(entry: Entry) -> int:
    return sum(math.prod(map(len, grid.values())) for grid in entry.grid or [{}])


def grid_points(entry: Entry) -> Iterator[Point]:
    for grid in entry.grid or [{}]:
        for values in product(*grid.values()):
            yield entry.params | dict(zip(grid, values, strict=True))


def params_at(entry: Entry, point: Point) -> Settings:
    return kind_of(entry).Params.model_validate(point)


class TuningBox:
    """Maps the unit box to the tuned parameters around one grid point."""

    def __init__(self, entry: Entry, point: Point) -> None:
        self._entry = entry
        self._point = point
        self._whole = {name for name in entry.tune if takes_whole_numbers(entry, name)}

    def point_at(self, unit: list[float]) -> Point:
        tuned = zip(self._entry.tune.items(), unit, strict=True)
        return self._point | {
            name: _value_at(span, share, name in self._whole) for (name, span), share in tuned
        }


def takes_whole_numbers(entry: Entry, name: str) -> bool:
    """The kind's own declaration knows: it refuses a fraction for being one, whatever its bounds."""
    try:
        params_at(entry, {name: 0.5})
    except ValidationError as error:
        return any(fault["type"] == "int_from_float" for fault in error.errors())
    return False


def _value_at(span: Range, share: float, whole: bool) -> float:
    """The value that lies `share` of the way through the range."""
    # Half a step more at each end gives the first and last whole numbers their fair share of the box.
    margin = 0.5 if whole and span.low >= 1 else 0.0
    low = span.low - margin
    high = span.high + margin
    value = low * (high / low) ** share if span.log else low + share * (high - low)
    if whole:
        return min(max(round(value), math.ceil(span.low)), math.floor(span.high))
    return min(max(significant(value, 6), span.low), span.high)


def tuning_optimizer(entry: Entry, top_level: OptimizerSettings) -> OptimizerSettings:
    """The top-level optimizer lends tuning its algorithm, never its budget."""
    no_budget = {"population": None, "iterations": None, "evaluations": None, "repeats": 1}
    optimizer = entry.optimizer or top_level.model_copy(update=no_budget)
    if not (optimizer.iterations or optimizer.evaluations):
        optimizer = optimizer.model_copy(update={"evaluations": TUNING_EVALUATIONS})
    # Stated, so that spec.yaml and the methods paragraph say what was used.
    budget = ALGORITHMS[optimizer.name].budget(optimizer)
    return optimizer.model_copy(update={"population": budget.population})


def candidate_count(entry: Entry, top_level: OptimizerSettings) -> int:
    """The most that the entry can ask for: tuning may stop early, or meet a point twice."""
    if not entry.tune:
        return grid_size(entry)
    optimizer = tuning_optimizer(entry, top_level)
    return grid_size(entry) * ALGORITHMS[optimizer.name].budget(optimizer).evaluations * optimizer.repeats


def total_candidates(spec: Spec) -> int:
    return sum(candidate_count(entry, spec.optimizer) for entry in spec.entries.values())


def named_optimizers(spec: Spec) -> Iterator[tuple[Key, OptimizerSettings]]:
    """Each optimizer that the spec states, with its key."""
    yield ("optimizer",), spec.optimizer
    if spec.blend and spec.blend.optimizer:
        yield ("ensemble", "optimizer"), spec.blend.optimizer
    for label, entry in spec.entries.items():
        if entry.optimizer:
            yield ("models", label, "optimizer"), entry.optimizer


def libraries_of(spec: Spec) -> list[str]:
    """What its kinds import to fit."""
    return [name for entry in spec.entries.values() for name in kind_of(entry).libraries]
