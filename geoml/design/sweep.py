"""The numbers of a design chart: predictions over one or two inputs, with the others held or tied to them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from geoml.arrays import Floats, Mask
from geoml.columns import Column
from geoml.design.chart_layout import ChartLayout
from geoml.design.limits import Limit, read_limits
from geoml.design.region import Region, is_allowed
from geoml.design.variables import Variables
from geoml.errors import UserError, listed
from geoml.report import explain
from geoml.runs.folder import Run
from geoml.runs.model import SavedModels
from geoml.runs.weak_model import weak_model_notices

COLUMNS = ("predicted", "design")
_POINTS = 81
_DIGITS = 4  # of an axis's range, to which its points are rounded
_MOST_CURVES = 8
_CURVE_QUANTILES = (0.1, 0.37, 0.63, 0.9)  # of an input without levels
_CURVE_DIGITS = 3
_ROUNDING = 1e-9  # of the largest value drawn
_CLOSE = 0.1  # of an input's range: a specimen this near to every held value belongs on the chart


@dataclass(frozen=True, eq=False)
class Sweep:
    """Arrays are (levels of the second input, points along x); NaN marks what the data does not support."""

    variables: Variables
    label: str
    probability: float
    design_of: str
    x: int
    second: int | None
    contours: bool
    along: Floats
    across: Floats
    V: Floats
    predicted: Floats
    design: Floats
    held: dict[int, float]
    moving: list[int]  # the inputs that move because they are tied to an axis
    relations: list[str]
    notices: list[str]
    assumptions: list[str]  # of the design value

    def table(self) -> pd.DataFrame:
        shown = ~np.isnan(self.predicted)
        added = zip(COLUMNS, (self.predicted[shown], self.design[shown]), strict=True)
        return self.variables.frame(self.V[shown], dict(added))

    @property
    def close(self) -> Mask:
        """The specimens that were made much as the chart's settings are."""
        space = self.variables.space
        held = list(self.held)
        gaps = np.abs(self.variables.tested[:, held] - list(self.held.values()))
        reach = np.where(space.categorical, 0, _CLOSE * space.span)
        return np.asarray((gaps <= reach[held]).all(axis=1))


def sweep(
    run: Run,
    x: str,
    by: str | None = None,
    y: str | None = None,
    fixes: Sequence[str] = (),
    probability: float = 0.05,
    model: str | None = None,
    design_of: str = "single",
) -> Sweep:
    if by is not None and y is not None:
        raise UserError("Give --by for a curve at each level, or --y for contours, not both.")
    if not 0 < probability < 1:
        raise UserError(f"--design is {probability:g}, but must be between 0 and 1, such as 0.05.")
    models = run.models
    variables = Variables.of(run)
    label = models.label(model)
    limits, notices = read_limits(variables, fixes)
    axes = _axes(variables, limits, {"--x": x, "--by": by, "--y": y})
    along = _points(variables, axes[0], limits[axes[0]])
    across: Floats = np.zeros(1)
    if y is not None:
        across = _points(variables, axes[1], limits[axes[1]])
    elif by is not None:
        across = _curve_levels(variables, axes[1], limits[axes[1]], notices)
    region = Region(variables, [models.domain_of(label)], limits, driven=axes)
    plan = _Plan(models, label, probability, design_of, region, axes, along, across)
    V, allowed, values, assumptions = _obeying_trends(plan, notices)
    if shortfall := models.calibrations[label].shortfall(probability, one_sided=True):
        notices.append(f"There is no design value. {shortfall}")
    notices += weak_model_notices(run, label)
    kept = [i for i, limit in enumerate(limits) if i not in axes and (limit.fixed or i in region.free)]
    moving = [index for index in kept if np.ptp(V[allowed, index]) > 0]
    return Sweep(
        variables,
        label,
        probability,
        design_of,
        x=axes[0],
        second=axes[1] if len(axes) > 1 else None,
        contours=y is not None,
        along=along,
        across=across,
        V=V.reshape(len(across), len(along), -1),
        predicted=values[0],
        design=values[1],
        held={index: float(V[allowed][0, index]) for index in kept if index not in moving},
        moving=moving,
        relations=region.relation_texts,
        notices=notices + assumptions,
        assumptions=assumptions,
    )


class _Drawn(NamedTuple):
    V: Floats
    allowed: Mask
    values: Floats  # (predicted and design, second axis, first axis); NaN where nothing is drawn
    assumptions: list[str]

    def against_trends(self, axes: Sequence[Column]) -> list[str]:
        """The axes along which a curve reverses, as it can where other inputs move too."""
        rounding = _ROUNDING * np.abs(np.nan_to_num(self.values)).max()
        names = []
        for dimension, column in zip((-1, -2), axes, strict=False):
            heights = column.trend * self.values
            if (np.fmax.accumulate(heights, axis=dimension) - heights > rounding).any():
                names.append(column.name)
        return names


@dataclass(frozen=True, eq=False)
class _Plan:
    """What is to be predicted, and where."""

    models: SavedModels
    label: str
    probability: float
    design_of: str
    region: Region
    axes: list[int]
    along: Floats
    across: Floats

    def drawn(self, follow_axes: bool) -> _Drawn:
        layout = ChartLayout(self.region, self.axes, follow_axes)
        with np.errstate(all="ignore"):
            V, faults = layout.settings(layout.best_base(self.along, self.across), self.along, self.across)
        allowed = is_allowed(faults)
        if not allowed.any():
            raise UserError(f"There is nothing to draw. {self.region.obstacle(faults)}")
        X = self.region.variables.inputs(V[allowed])
        predicted, scales = self.models.predict(self.label, X)
        design, assumptions = self.models.design_values(
            self.label, X, predicted, scales, self.probability, self.design_of
        )
        values = np.full((2, len(V)), np.nan)
        values[:, allowed] = predicted, design
        in_units = self.models.schema.scale.back(values)
        return _Drawn(V, allowed, in_units.reshape(2, len(self.across), len(self.along)), assumptions)


def _obeying_trends(plan: _Plan, notices: list[str]) -> _Drawn:
    """Tied inputs follow the axes, unless that reverses a trend and the axes can move alone."""
    axes = [plan.region.variables.columns[axis] for axis in plan.axes]
    chart = plan.drawn(follow_axes=True)
    if chart.against_trends(axes):
        with suppress(UserError):  # nothing is left to draw
            alone = plan.drawn(follow_axes=False)
            if alone.allowed.reshape(alone.values.shape[1:]).sum(axis=1).max() > 1:
                chart = alone
    if against := chart.against_trends(axes):
        notices.append(
            f"The chart goes against the trend of {listed(against)}, because other inputs must move with it. "
            "Choose which with --fix."
        )
    return chart


def _axes(variables: Variables, limits: Sequence[Limit], names: dict[str, str | None]) -> list[int]:
    axes: list[int] = []
    for option, name in names.items():
        if name is None:
            continue
        index = variables.find(name, option)
        column = variables.columns[index]
        limit = limits[index]
        if index in axes:
            raise UserError(f"--x and {option} both name {column.name}. Choose two inputs.")
        if limit.fixed and option != "--by":
            cause = f"{limit.given} holds it" if limit.given else "the training rows have it"
            raise UserError(f"{option} {name} has nothing to vary: {cause} at one value.")
        if column.levels is not None and names["--y"] is not None:
            raise UserError(f"Contours need two numbers, and {column.name} is a category. Use --by, not --y.")
        axes.append(index)
    return axes


def _points(variables: Variables, index: int, limit: Limit) -> Floats:
    """Even steps along the axis, which may be logarithmic, and every tested level."""
    even = explain.across(np.array([limit.low, limit.high]), _POINTS)
    size = limit.low if explain.needs_log_axis(even) else limit.high - limit.low
    even[1:-1] = even[1:-1].round(_decimals(size, _DIGITS))
    if limit.levels is None:
        return even
    if variables.space.categorical[index]:
        return limit.levels
    return np.union1d(even, limit.levels)


def _decimals(span: float, digits: int) -> int:
    return digits - 1 - int(np.floor(np.log10(span)))


def _curve_levels(variables: Variables, index: int, limit: Limit, notices: list[str]) -> Floats:
    """The levels tested, the commonest if there are many; four values of an input that has none."""
    values = variables.training[:, index]
    values = values[(values >= limit.low) & (values <= limit.high)]
    if limit.levels is not None:
        values = values[np.isin(values, limit.levels)]
    if variables.space.levels[index] is None or not len(values):
        spread = np.quantile(values if len(values) else [limit.low, limit.high], _CURVE_QUANTILES)
        return np.unique(limit.nearest(spread.round(_decimals(variables.space.span[index], _CURVE_DIGITS))))
    levels, counts = np.unique(values, return_counts=True)
    if len(levels) > _MOST_CURVES:
        name = variables.columns[index].name
        notices.append(f"{name} has {len(levels)} levels: the {_MOST_CURVES} tested most are drawn.")
    return np.sort(levels[np.argsort(-counts, kind="stable")[:_MOST_CURVES]])
