"""Imputing, encoding and transforms, learned from the rows being fitted and no others."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from geoml.arrays import Floats, Ints
from geoml.columns import Column
from geoml.errors import FitError
from geoml.models.joint import fit_joint
from geoml.predictors.prepared import Encoding, TargetScale
from geoml.predictors.standard import Standard
from geoml.settings import Settings

# Inputs are logged under `inputs: auto` from this skewness up.
_SKEWED = 1.0
_SHIFT_QUANTILE = 0.1  # of the positive values, added to a column with zeros
_FLOOR_DIVISOR = 10  # a new value counts as no less than the least fitted one over this
_POWERS = {"none": 1.0, "sqrt": 0.5, "log": 0.0}


class Transform(Settings):
    inputs: Literal["none", "log", "auto"] = Field(
        "none",
        description="`log` takes the logarithm of every positive input, and `auto` that of the skewed ones.",
    )
    target: Literal["none", "sqrt", "log", "auto"] = Field(
        "none",
        description="The scale on which the model is fitted. `auto` is `sqrt` unless a result is negative.",
    )
    detrend: bool = Field(
        False,
        description="Fit a ridge regression first. The model learns its residuals, and gets its prediction"
        " as a further input.",
    )
    nonnegative: bool = Field(
        False, description="Never predict a negative value, unless a training result is negative."
    )


class _ModelColumn(NamedTuple):
    """One entry of each array of an `Encoding`."""

    source: int
    level: float = np.nan
    fill: float = np.nan
    log_shift: float = np.nan
    log_floor: float = np.nan


def fit_encoding(X: Floats, inputs: Sequence[Column], transform: Transform) -> Encoding:
    """One column a number, and one indicator a category that occurs in these rows."""
    columns: list[_ModelColumn] = []
    for index, column in enumerate(inputs):
        known = X[:, index][~np.isnan(X[:, index])]
        if column.levels is not None:
            columns += [_ModelColumn(index, level) for level in np.unique(known)]
            continue
        fill = float(np.median(known)) if len(known) else 0.0
        shift = log_shift(known) if _is_logged(known, transform) else np.nan
        floor = (known.min(initial=np.inf) + shift) / _FLOOR_DIVISOR
        columns.append(_ModelColumn(index, fill=fill, log_shift=shift, log_floor=floor))
    source, *rest = np.array(columns).reshape(-1, len(_ModelColumn._fields)).T.copy()
    return Encoding(source.astype(np.intp), *rest)


def fit_joint_encoding(X: Floats, y: Floats, inputs: Sequence[Column], groups: Ints | None) -> Encoding:
    """The plain encoding, with the joint law of its columns and `y`."""
    encoding = fit_encoding(X, inputs, Transform())
    withheld = tuple(place for place, index in enumerate(encoding.source) if inputs[index].trend)
    return replace(encoding, joint=fit_joint(encoding.columns(X), y, groups), withheld=withheld)


def filling_from(encoding: Encoding, law: Encoding, modelled: Collection[int]) -> Encoding:
    """`encoding`, with the blanks of the `modelled` inputs left to the joint law of the same rows."""
    fill = np.where(np.isin(encoding.source, list(modelled)), np.nan, encoding.fill)
    return replace(encoding, fill=fill, joint=law.joint, withheld=law.withheld)


def log_shift(values: Floats) -> float:
    """What to add before a logarithm: a small measured value if zeros occur, NaN if negatives do."""
    if values.min() > 0:
        return 0.0
    positive = values[values > 0]
    if values.min() < 0 or not len(positive):
        return np.nan
    return float(np.quantile(positive, _SHIFT_QUANTILE, method="lower"))


def _is_logged(known: Floats, transform: Transform) -> bool:
    if transform.inputs == "none" or not len(known):
        return False
    if transform.inputs == "log":
        return bool(known.min() > 0)
    return bool(skewness(known[:, None])[0] >= _SKEWED)


def skewness(X: Floats) -> Floats:
    """Of each column: the mean cube of its standardised values."""
    return np.mean(Standard.of(X).apply(X) ** 3, axis=0)


def fit_target_scale(y: Floats, transform: Transform) -> TargetScale:
    name = transform.target
    if name == "auto":
        name = "sqrt" if y.min() >= 0 else "none"
    if (name == "sqrt" and y.min() < 0) or (name == "log" and y.min() <= 0):
        raise FitError(f"transform.target: {transform.target} cannot take a target of {y.min():g}")
    return TargetScale(_POWERS[name], transform.nonnegative and bool(y.min() >= 0))
