"""Imputing, encoding and transforms, learned from the rows being fitted and no others."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import Field

from geoml.arrays import Floats
from geoml.columns import Column
from geoml.errors import FitError
from geoml.predictors.prepared import Encoding, TargetScale
from geoml.settings import Settings


class Transform(Settings):
    inputs: Literal["none", "log"] = Field(
        "none", description="`log` takes the logarithm of positive inputs."
    )
    target: Literal["none", "sqrt", "log"] = Field("none", description="The scale that the model learns on.")
    nonnegative: bool = Field(False, description="Predict nothing negative if no fitted target is.")


def fit_encoding(X: Floats, inputs: Sequence[Column], transform: Transform) -> Encoding:
    """One column a number, and one indicator a category that occurs in these rows."""
    columns: list[tuple[int, float, float, float, float]] = []
    for index, column in enumerate(inputs):
        known = X[:, index][~np.isnan(X[:, index])]
        if column.levels is not None:
            columns += [(index, level, np.nan, np.nan, np.nan) for level in np.unique(known)]
            continue
        fill = float(np.median(known)) if len(known) else 0.0
        logged = transform.inputs == "log" and len(known) and known.min() > 0
        shift, floor = (0.0, known.min() / 10) if logged else (np.nan, np.nan)
        columns.append((index, np.nan, fill, shift, floor))
    source, *rest = np.array(columns).T.copy()
    return Encoding(source.astype(np.intp), *rest)


def fit_target_scale(y: Floats, transform: Transform) -> TargetScale:
    power = {"none": 1.0, "sqrt": 0.5, "log": 0.0}[transform.target]
    if power != 1 and (y.min() < 0 or (power == 0 and y.min() == 0)):
        raise FitError(f"transform.target: {transform.target} cannot take a target of {y.min():g}")
    return TargetScale(power, transform.nonnegative and bool(y.min() >= 0))
