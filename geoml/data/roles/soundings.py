"""Close readings along one depth, each of which all but repeats its neighbours."""

import re

import numpy as np
import pandas as pd

from geoml.arrays import Floats, Ints
from geoml.data.parsing.names import Header
from geoml.data.parsing.units import same_unit
from geoml.elimination import residuals_of

_LEAST_READINGS = 30
_STRETCHES = 10
_LEAST_AUTOCORRELATION = 0.3
_LEAST_STANDARD_ERRORS = 3
_TREND_TERMS = 4  # a cubic
_EXACT = 1e-9
_MOST_STEPS = 0.9  # the rest may be gaps, repeated depths or the start of another sounding
_ROUND_LENGTHS = np.array([1, 2, 3, 5, 10])
_DEPTH_WORD = re.compile(r"depth|chainage", re.IGNORECASE)


def is_distance(header: Header) -> bool:
    """Whether the header speaks of a place along a borehole or a route."""
    in_length = any(same_unit(header.unit or "", unit) for unit in ("m", "cm", "km", "ft"))
    return in_length or bool(_DEPTH_WORD.search(header.name))


def stretch_length(header: Header, depth: Floats, X: Floats, others: list[int], y: Floats) -> float | None:
    """A round tenth of the range of `depth`, if the rows are close readings along it.

    They are if what a smooth trend and the `others` columns of `X` leave of the target is much the same in
    neighbouring rows. A table that is merely sorted leaves unrelated residuals.
    """
    order = _order_along(depth)
    if order is None:
        return None
    position = (depth[order] - depth.mean()) / np.ptp(depth)
    trend = np.vander(position, _TREND_TERMS)
    inputs = X[order][:, others]
    inputs = np.nan_to_num(inputs - pd.DataFrame(inputs).mean().to_numpy())
    # A curve of one variable also has smooth residuals, so either the header or another input must agree.
    if not (is_distance(header) or any(_is_smooth(column, trend) for column in inputs.T)):
        return None
    if not _is_smooth(y[order], np.column_stack([trend, inputs])):
        return None
    tenth = np.ptp(depth) / _STRETCHES
    lengths = _ROUND_LENGTHS * 10 ** np.floor(np.log10(tenth))
    return float(f"{lengths[np.abs(np.log(lengths / tenth)).argmin()]:.1g}")


def _order_along(depth: Floats) -> Ints | None:
    """The file's order if it follows the depth, or else the sorted order if the depths are evenly spaced."""
    if len(depth) < _LEAST_READINGS or np.isnan(depth).any():
        return None
    steps = np.diff(depth)
    if max(np.mean(steps > 0), np.mean(steps < 0)) >= _MOST_STEPS:
        return np.arange(len(depth))
    steps = np.diff(np.sort(depth))
    usual = np.median(steps)
    if usual > 0 and np.isclose(steps, usual, rtol=0.01, atol=0).mean() >= _MOST_STEPS:
        return np.argsort(depth, kind="stable")
    return None


def _is_smooth(values: Floats, terms: Floats) -> bool:
    """Whether the residuals e of a linear fit have a high autocorrelation, sum(e[i] e[i+1]) / sum(e[i]^2).

    Among n unrelated residuals it is near 0, with a standard error of 1 / sqrt(n).
    """
    residuals = residuals_of(values, terms)
    if residuals.std() <= _EXACT * np.abs(values).max():
        return False
    autocorrelation = residuals[1:] @ residuals[:-1] / (residuals @ residuals)
    return bool(autocorrelation >= max(_LEAST_AUTOCORRELATION, _LEAST_STANDARD_ERRORS / np.sqrt(len(values))))
