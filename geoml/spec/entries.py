"""Checking each entry under `models` against the parameters that its kind declares."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import Any

from pydantic import ValidationError

from geoml.errors import name_hint
from geoml.models import KINDS
from geoml.plugins.registry import HOW_TO_GIVE, regressors
from geoml.spec.candidates import (
    Point,
    TuningBox,
    grid_points,
    grid_size,
    kind_of,
    params_at,
    takes_whole_numbers,
)
from geoml.spec.document import Key
from geoml.spec.messages import SpecProblem, dotted, explain
from geoml.spec.schema import BASELINE, ENSEMBLE, MOST_CANDIDATES, Entry


def entry_problems(label: str, entry: Entry) -> list[SpecProblem]:
    at = ("models", label)
    if label in (ENSEMBLE, BASELINE) or not label.strip():
        return [(at, f'"{label}" cannot label an entry: the tables need another name for it.')]
    if entry.kind not in KINDS and entry.kind not in regressors():
        if str(entry.kind).casefold() == "gep":  # which is no misspelling of gp
            text = "gep (gene expression programming) is not offered. To discover a formula, use equation."
            return [((*at, "kind"), text)]
        hint = " An entry with a label of its own needs `kind`." if entry.kind == label else ""
        text = (
            f"{entry.kind} is not a model kind. {name_hint(str(entry.kind), [*regressors(), *KINDS])}{hint}"
        )
        return [((*at, "kind"), f"{text} If it is a plugin's, {HOW_TO_GIVE}.")]
    if (size := grid_size(entry)) > MOST_CANDIDATES:
        return [
            ((*at, "grid"), f"models.{label}.grid has {size:,} candidates; the limit is {MOST_CANDIDATES:,}.")
        ]
    problems = list(_clashes(entry, at))
    if not kind_of(entry).takes_transform and entry.transform != Entry().transform:
        problems.append(((*at, "transform"), f"models.{label}: a {entry.kind} takes no transform."))
    for point, origins in _points_to_check(entry, at):
        try:
            params_at(entry, point)
        except ValidationError as error:
            problems += explain(error, kind_of(entry).Params, point, partial(_place, origins, at))
    return list(dict.fromkeys(problems))


def _clashes(entry: Entry, at: Key) -> Iterator[SpecProblem]:
    """Values that would be passed over in silence."""
    for name, span in entry.tune.items():
        place = (*at, "tune", name)
        for section, holders in (("grid", entry.grid), ("params", [entry.params])):
            if any(name in holder for holder in holders):
                yield place, f"{dotted(at)}: {name} is under both tune and {section}. Keep one."
        if takes_whole_numbers(entry, name) and math.ceil(span.low) > span.high:
            yield place, f"{dotted(place)} is a whole number, and this range holds none."
    for name in entry.params:
        if entry.grid and all(name in grid for grid in entry.grid):
            yield (*at, "params", name), f"{dotted(at)}: {name} is under both params and grid. Keep one."


def _place(origins: dict[str, Key], at: Key, key: Key) -> Key:
    """Where in the spec a fault in a candidate's parameters comes from."""
    return (*origins.get(key[0], (*at, "params", key[0])), *key[1:]) if key else at


def _points_to_check(entry: Entry, at: Key) -> Iterator[tuple[Point, dict[str, Key]]]:
    """Every grid point, at both ends of the tuned ranges, with the key that each value comes from."""
    ends = (0.0, 1.0) if entry.tune else (0.0,)
    for point, origins in zip(grid_points(entry), _origins(entry, at), strict=True):
        box = TuningBox(entry, point)
        for end in ends:
            yield box.point_at([end] * len(entry.tune)), origins


def _origins(entry: Entry, at: Key) -> Iterator[dict[str, Key]]:
    """For each grid point, in the order of `grid_points`, the key of each value that is varied."""
    tuned = {name: (*at, "tune", name) for name in entry.tune}
    for number, grid in enumerate(entry.grid or [{}]):
        holder = (*at, "grid", str(number)) if len(entry.grid) > 1 else (*at, "grid")
        keys = [
            [(*holder, name, str(index)) for index in range(len(values))] for name, values in grid.items()
        ]
        for combination in product(*keys):
            yield dict(zip(grid, combination, strict=True)) | tuned


def with_defaults(entry: Entry) -> Entry:
    """A valid entry with its values in their declared types, and every other parameter at its default."""

    def typed(point: Point) -> dict[str, Any]:
        whole = TuningBox(entry, point).point_at([0.0] * len(entry.tune))
        return params_at(entry, whole).model_dump(mode="json")

    grids = []
    for grid in entry.grid:
        first = entry.params | {name: values[0] for name, values in grid.items()}
        grids.append(
            {name: tuple(typed(first | {name: value})[name] for value in grid[name]) for name in grid}
        )
    varied = {name for grid in entry.grid for name in grid}
    fixed = typed(next(grid_points(entry)))
    params = {name: value for name, value in fixed.items() if name not in varied and name not in entry.tune}
    # One that only some grids vary keeps what the entry gave it.
    partly = {name: entry.params[name] for name in varied & entry.params.keys()}
    return entry.model_copy(update={"params": params | dict(sorted(partly.items())), "grid": tuple(grids)})
