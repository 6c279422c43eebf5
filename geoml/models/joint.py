"""Fitting a joint normal law through the blanks, on two levels where rows come in groups.

    row = mean + group's offset + own deviation,    offset ~ N(0, B),    deviation ~ N(0, W)

A row of a new group is N(mean, B + W). So a site with 300 rows counts once in B, and does not set the law for
all. This is a plain relative of the hierarchical model of Ching, Wu and Phoon (2021), fitted by EM (Dempster,
Laird and Rubin 1977).
"""

from dataclasses import fields

import numpy as np

from geoml.arrays import Floats, Ints, distinct_rows, sample_rows
from geoml.predictors.joint import JointNormal, precisions
from geoml.predictors.warp import Warp, box_cox

_STEPS = 25
_PRIOR_COUNT = 3.0  # of rows, and of groups, in which the columns are unrelated
_LEAST_VARIANCE = 1e-3  # of a standardised column in that prior, so that no covariance is singular
_POWERS = np.array([-0.5, -0.25, 1e-5, 0.25, 0.5, 0.75, 1.0])  # 1e-5 stands in for the logarithm
_SHIFT_QUANTILE = 0.1  # of the positive values: half of it is added to a column with zeros
_LEAST_DISTINCT = 4  # values, for a column's power to be chosen
_MOST_CELLS = 4_000_000  # rows x columns^2, which bounds the work of a step
_LEAST_ROWS = 300


def fit_joint(X: Floats, y: Floats, groups: Ints | None) -> JointNormal:
    """`X` has NaN for its blanks. Without `groups` there is one level."""
    powers = [_fit_power(column[~np.isnan(column)]) for column in X.T]
    warp = Warp(*np.reshape(powers, (-1, len(fields(Warp)))).T.copy())
    centre = float(y.mean())
    spread = float(y.std()) or 1.0
    Z = np.column_stack([warp.apply(X), (y - centre) / spread])
    rows = sample_rows(len(Z), max(_LEAST_ROWS, _MOST_CELLS // Z.shape[1] ** 2))
    codes = np.zeros(len(rows), int) if groups is None else np.unique(groups[rows], return_inverse=True)[1]
    return JointNormal(warp, *_fit_levels(Z[rows], codes), centre, spread)


def _fit_power(known: Floats) -> tuple[float, ...]:
    """One column's entries of a `Warp`, with the power that makes it most nearly normal (Box and Cox 1964).

    Of values over their geometric mean, that is the power whose transform has the least variance.
    """
    known = known if len(known) else np.zeros(1)
    low = known.min()
    high = known.max()
    takes_power = low >= 0 and len(np.unique(known)) >= _LEAST_DISTINCT
    if not takes_power:
        shift = (high - low or max(1.0, abs(low))) - low
    else:
        shift = 0.0 if low > 0 else np.quantile(known[known > 0], _SHIFT_QUANTILE) / 2
    unit = np.exp(np.log(known + shift).mean())
    powers = _POWERS if takes_power else np.ones(1)
    powered = box_cox(np.log((known + shift) / unit), powers[:, None])
    best = powered.std(axis=1).argmin()
    spread = powered[best].std() if high > low else 1.0
    return low, high, shift, unit, powers[best], powered[best].mean(), spread


def _fit_levels(Z: Floats, groups: Ints) -> tuple[Floats, Floats]:
    """The mean, and B + W.

    With P the precision of a row's known cells under W, a group's offset has the posterior covariance
    C = (B^-1 + sum of P)^-1 and the mean b = C sum of P (z - mean). A row's deviation has the mean
    W P (z - mean - b), and the covariance W P C P W + W - W P W. B and W become their mean squares.
    """
    count, width = Z.shape
    patterns, pattern_of_row = distinct_rows(~np.isnan(Z))
    counts = np.zeros((groups.max() + 1, len(patterns)))
    np.add.at(counts, (groups, pattern_of_row), 1)
    Z = np.nan_to_num(Z)  # a precision has zeros there
    mean = np.zeros(width)
    between: Floats = np.eye(width) / 2
    within: Floats = np.eye(width) / 2
    for _ in range(_STEPS):
        precision = precisions(within, patterns)
        of_rows = precision[pattern_of_row]
        evidence = np.zeros((len(counts), width))
        np.add.at(evidence, groups, np.einsum("rij,rj->ri", of_rows, Z - mean))
        uncertainty = np.linalg.inv(np.linalg.inv(between) + np.tensordot(counts, precision, 1))
        offsets = np.einsum("gij,gj->gi", uncertainty, evidence)
        deviations = np.einsum("rij,rj->ri", of_rows, Z - mean - offsets[groups]) @ within
        gain = within @ precision
        from_offsets = gain @ np.tensordot(counts.T, uncertainty, 1) @ gain.transpose(0, 2, 1)
        from_blanks = np.tensordot(counts.sum(axis=0), within - gain @ within, 1)
        within = _steadied(deviations.T @ deviations + from_offsets.sum(axis=0) + from_blanks, count)
        mean += offsets.mean(axis=0)
        offsets -= offsets.mean(axis=0)
        between = _steadied(offsets.T @ offsets + uncertainty.sum(axis=0), len(counts))
    return mean, between + within if len(counts) > 1 else within


def _steadied(squares: Floats, count: int) -> Floats:
    """The covariance from sums of squares, with its correlations drawn a little towards 0."""
    prior = np.diag(np.diag(squares) / count + _LEAST_VARIANCE)
    return ((squares + squares.T) / 2 + _PRIOR_COUNT * prior) / (count + _PRIOR_COUNT)
