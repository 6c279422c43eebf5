"""The numbers of a design chart: predictions over one or two inputs, with the others held."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from geoml.arrays import Floats, Mask, sample_rows
from geoml.design.limits import Limit, read_limits
from geoml.design.region import Region
from geoml.design.variables import Variables
from geoml.errors import UserError
from geoml.predictors.neighbours import nearest_rows
from geoml.runs.folder import Run

COLUMNS = ("predicted", "design")
_POINTS = 81
_MOST_CURVES = 8
_BASES = 40
_CLOSE = 0.1  # of an input's range: a specimen this near to every held value belongs on the chart


@dataclass(frozen=True, eq=False)
class Sweep:
    """Arrays are (levels of the second input, points along x); NaN marks what the data does not support."""

    variables: Variables
    label: str
    probability: float
    x: int
    second: int | None
    contours: bool
    along: Floats
    across: Floats
    V: Floats
    predicted: Floats
    design: Floats
    held: dict[int, float]
    relations: list[str]
    notices: list[str]

    def table(self) -> pd.DataFrame:
        shown = ~np.isnan(self.predicted)
        added = zip(COLUMNS, (self.predicted[shown], self.design[shown]), strict=True)
        return self.variables.frame(self.V[shown], dict(added))

    @property
    def close(self) -> Mask:
        """The specimens that were made much as the chart's settings are."""
        space, held = self.variables.space, list(self.held)
        gaps = np.abs(self.variables.tested[:, held] - list(self.held.values()))
        return np.asarray((gaps <= np.where(space.categorical, 0, _CLOSE * space.span)[held]).all(axis=1))


def sweep(
    run: Run,
    x: str,
    by: str | None = None,
    y: str | None = None,
    fixes: Sequence[str] = (),
    probability: float = 0.05,
    model: str | None = None,
) -> Sweep:
    if by is not None and y is not None:
        raise UserError("Give --by for a curve at each level, or --y for contours, not both.")
    if not 0 < probability < 1:
        raise UserError(f"--design is {probability:g}, but must be between 0 and 1, such as 0.05.")
    models, variables = run.models, Variables.of(run)
    label = models.label(model)
    limits, notices = read_limits(variables, fixes)
    axes = _axes(variables, limits, {"--x": x, "--by": by, "--y": y})
    along = _points(variables, axes[0], limits[axes[0]])
    across: Floats = np.zeros(1)
    if y is not None:
        across = _points(variables, axes[1], limits[axes[1]])
    elif by is not None:
        across = _curve_levels(variables, axes[1], limits[axes[1]], notices)
    region = Region(variables, models.domain, limits, driven=axes)
    with np.errstate(all="ignore"):
        V, faults = _lay_out(region, _base(region, axes, along, across), axes, along, across)
    if not (allowed := (faults == 0).all(axis=1)).any():
        raise UserError(f"There is nothing to draw. {region.obstacle(faults)}")
    calibration = models.calibrations[label]
    predicted, scales = models.predict(label, variables.inputs(V[allowed]))
    values = np.full((2, len(V)), np.nan)
    values[:, allowed] = predicted, calibration.quantile(predicted, scales, probability)
    values = models.schema.scale.back(values)
    if shortfall := calibration.shortfall(probability, one_sided=True):
        notices.append(f"There is no design value. {shortfall}")
    kept = [i for i, limit in enumerate(limits) if i not in axes and (limit.fixed or i in region.free)]
    shape = len(across), len(along)
    return Sweep(
        variables,
        label,
        probability,
        x=axes[0],
        second=axes[1] if len(axes) > 1 else None,
        contours=y is not None,
        along=along,
        across=across,
        V=V.reshape(*shape, -1),
        predicted=values[0].reshape(shape),
        design=values[1].reshape(shape),
        held={index: float(V[allowed][0, index]) for index in kept},
        relations=region.relation_texts,
        notices=notices,
    )


def _axes(variables: Variables, limits: Sequence[Limit], names: dict[str, str | None]) -> list[int]:
    axes: list[int] = []
    for option, name in names.items():
        if name is None:
            continue
        index = variables.find(name, option)
        column, limit = variables.columns[index], limits[index]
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
    """Even steps, and every tested level."""
    even = np.linspace(limit.low, limit.high, _POINTS)
    even[1:-1] = even[1:-1].round(3 - int(np.floor(np.log10(limit.high - limit.low))))
    if limit.levels is None:
        return even
    return limit.levels if variables.space.categorical[index] else np.union1d(even, limit.levels)


def _curve_levels(variables: Variables, index: int, limit: Limit, notices: list[str]) -> Floats:
    """The levels tested, the commonest if there are many; four values of an input that has none."""
    values, levels = variables.training[:, index], variables.space.levels[index]
    values = values[np.isin(values, limit.levels) if limit.levels is not None else values >= limit.low]
    values = values[values <= limit.high]
    if levels is None or not len(values):
        spread = np.quantile(values if len(values) else [limit.low, limit.high], [0.1, 0.37, 0.63, 0.9])
        return np.unique(limit.nearest(spread.round(2 - int(np.log10(variables.space.span[index]) // 1))))
    levels, counts = np.unique(values, return_counts=True)
    if len(levels) > _MOST_CURVES:
        name = variables.columns[index].name
        notices.append(f"{name} has {len(levels)} levels: the {_MOST_CURVES} tested most are drawn.")
    return np.sort(levels[np.argsort(-counts, kind="stable")[:_MOST_CURVES]])


def _lay_out(
    region: Region, base: Floats, axes: list[int], along: Floats, across: Floats
) -> tuple[Floats, Floats]:
    V = np.repeat(base[None], len(across) * len(along), axis=0)
    for index, values in zip(axes, np.meshgrid(along, across), strict=False):
        V[:, index] = values.ravel()
    return region.complete(V, rounded=False)


def _base(region: Region, axes: list[int], along: Floats, across: Floats) -> Floats:
    """The values to hold the other inputs at: their medians, unless a specimen's leave much more to draw."""
    space, training = region.variables.space, region.variables.training
    median = region.start(space.typical[None])
    rows = training[sample_rows(len(training), 2000)]
    like_median = rows.copy()
    like_median[:, axes] = median[0, axes]
    nearest = nearest_rows(space.place(median), space.place(like_median), _BASES // 2)[1][0]
    bases = np.vstack([median, region.start(rows[[*nearest, *sample_rows(len(rows), _BASES // 2)]])])
    coarse = along[:: 1 + len(along) // 20], across[:: 1 + len(across) // 10]
    drawn = np.array([(_lay_out(region, base, axes, *coarse)[1] == 0).all(axis=1).sum() for base in bases])
    return bases[np.argmax(drawn >= 0.7 * drawn.max())]
