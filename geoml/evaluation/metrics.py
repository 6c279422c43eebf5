"""Every accuracy metric. O is measured, P predicted and e = P - O. An undefined value is NaN."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from geoml.arrays import Floats
from geoml.scale import LINEAR, Scale

_ROUNDING = 1e-14  # a variance below this share of the mean square is what subtraction leaves of 0
_SLACK = 1e-12  # a prediction exactly 20 % off must count, whatever its binary rounding
_NORMAL_95 = 1.96


class Pairs:
    """Measured and predicted values, under one set of row weights or many (the bootstrap's)."""

    def __init__(
        self, measured: Floats, predicted: Floats, weights: Floats | None = None, inputs: int | None = None
    ) -> None:
        self.inputs = inputs  # how many the model had
        self.measured = measured
        self.predicted = predicted
        self.error = predicted - measured
        self._weights = np.full((1, len(measured)), 1.0) if weights is None else weights
        self._total = self._weights.sum(axis=1, keepdims=True)

    def mean(self, values: Floats) -> Floats:
        """A column, with one mean for each set of weights."""
        if values.ndim == 1:
            return (self._weights @ values)[:, None] / self._total
        return (self._weights * values).sum(axis=1, keepdims=True) / self._total

    def covariance(self, first: Floats, second: Floats) -> Floats:
        # Shifting by a member of the data keeps the digits, and makes a constant's variance exactly 0.
        first = first - first[0]
        second = second - second[0]
        return self.mean(first * second) - self.mean(first) * self.mean(second)

    def variance(self, values: Floats) -> Floats:
        variance = self.covariance(values, values)
        rounding = _ROUNDING * self.mean((values - values[0]) ** 2)
        return np.where(variance <= rounding, 0.0, variance)


def mse(p: Pairs) -> Floats:
    return p.mean(p.error**2)


def rmse(p: Pairs) -> Floats:
    return np.sqrt(mse(p))


def r2(p: Pairs) -> Floats:
    """1 - mean(e²) / var(O), which is also Nash and Sutcliffe's efficiency."""
    return 1 - mse(p) / p.variance(p.measured)


def adjusted_r2(p: Pairs) -> Floats:
    """1 - (1 - R²) (n - 1) / (n - k - 1), for n rows and k inputs (Ezekiel 1930)."""
    rows = len(p.measured)
    if p.inputs is None or rows <= p.inputs + 1:
        return np.full_like(mse(p), np.nan)
    return 1 - (1 - r2(p)) * (rows - 1) / (rows - p.inputs - 1)


def kge(p: Pairs) -> Floats:
    """1 - sqrt((r - 1)² + (SD P / SD O - 1)² + (mean P / mean O - 1)²) (Gupta et al. 2009)."""
    spread = np.sqrt(p.variance(p.predicted) / p.variance(p.measured))
    level = p.mean(p.predicted) / p.mean(p.measured)
    return 1 - np.sqrt((pearson(p) - 1) ** 2 + (spread - 1) ** 2 + (level - 1) ** 2)


def pearson(p: Pairs) -> Floats:
    return p.covariance(p.measured, p.predicted) / np.sqrt(p.variance(p.measured) * p.variance(p.predicted))


def vaf(p: Pairs) -> Floats:
    """The variance accounted for, in per cent. Unlike R², it forgives a bias."""
    return 100 * (1 - p.variance(p.error) / p.variance(p.measured))


def mae(p: Pairs) -> Floats:
    return p.mean(np.abs(p.error))


def mare(p: Pairs) -> Floats:
    """The mean absolute relative error."""
    return p.mean(np.abs(p.error / p.measured))


def share_within(p: Pairs, share: float) -> Floats:
    """The share of rows with |e| <= share * |O|."""
    return p.mean(1.0 * (np.abs(p.error) <= share * (1 + _SLACK) * np.abs(p.measured)))


def agreement(p: Pairs, predicted_centre: Floats) -> Floats:
    """1 - mean(e²) / mean((|P - c| + |O - mean O|)²). With c the mean of O, it is Willmott's index."""
    reach = np.abs(p.predicted - predicted_centre) + np.abs(p.measured - p.mean(p.measured))
    return 1 - mse(p) / p.mean(reach**2)


def u95(p: Pairs) -> Floats:
    """The expanded uncertainty, 1.96 sqrt(var(e) + RMSE²)."""
    return _NORMAL_95 * np.sqrt(p.variance(p.error) + mse(p))


@dataclass(frozen=True)
class Metric:
    label: str
    compute: Callable[[Pairs], Floats]
    best: Literal["high", "low", "zero"]
    in_target_units: bool = False
    relative: bool = False  # a share of the measured value, and so never taken of a logarithm

    def merit(self, values: Floats) -> Floats:
        """Values turned so that higher is better."""
        return values if self.best == "high" else -np.abs(values)


METRICS = {
    "r2": Metric("R²", r2, "high"),
    "nse": Metric("NSE", r2, "high"),
    "adjusted_r2": Metric("adj. R²", adjusted_r2, "high"),
    "kge": Metric("KGE", kge, "high", relative=True),
    "pearson_r2": Metric("r²", lambda p: pearson(p) ** 2, "high"),
    "vaf": Metric("VAF", vaf, "high"),
    "rmse": Metric("RMSE", rmse, "low", in_target_units=True),
    "mse": Metric("MSE", mse, "low"),
    "ase": Metric("ASE", mse, "low"),
    "mae": Metric("MAE", mae, "low", in_target_units=True),
    "bias": Metric("bias", lambda p: p.mean(p.error), "zero", in_target_units=True),
    "mape": Metric("MAPE", lambda p: 100 * mare(p), "low", relative=True),
    "mare": Metric("MARE", mare, "low", relative=True),
    "wmape": Metric("WMAPE", lambda p: mae(p) / p.mean(np.abs(p.measured)), "low", relative=True),
    "u95": Metric("U95", u95, "low", in_target_units=True),
    "a20": Metric("a20", lambda p: share_within(p, 0.2), "high", relative=True),
    "a10": Metric("a10", lambda p: share_within(p, 0.1), "high", relative=True),
    "ioa": Metric("IOA", lambda p: agreement(p, p.mean(p.measured)), "high"),
    "ios": Metric("IOS", lambda p: agreement(p, p.mean(p.predicted)), "high"),
    "scatter_index": Metric("SI", lambda p: rmse(p) / p.mean(p.measured), "zero", relative=True),
    "rsr": Metric("RSR", lambda p: np.sqrt(1 - r2(p)), "low"),
}


def weighted_scores(
    names: Iterable[str],
    measured: Floats,
    predicted: Floats,
    weights: Floats | None,
    scale: Scale = LINEAR,
    inputs: int | None = None,
) -> dict[str, Floats]:
    """Each metric under each row of `weights`, from values on `scale`.

    One missing prediction leaves them all undefined.
    """
    with np.errstate(all="ignore"):
        on_scale = Pairs(measured, predicted, weights, inputs)
        in_units = Pairs(scale.units(measured), scale.units(predicted), weights) if scale.log else on_scale
        values = {}
        for name in names:
            metric = METRICS[name]
            values[name] = metric.compute(in_units if metric.relative else on_scale)[:, 0]
    complete = np.isfinite(predicted).all()
    return {name: np.where(np.isfinite(value) & complete, value, np.nan) for name, value in values.items()}


def score(
    names: Iterable[str],
    measured: Floats,
    predicted: Floats,
    scale: Scale = LINEAR,
    inputs: int | None = None,
) -> dict[str, float]:
    return {
        name: float(value[0])
        for name, value in weighted_scores(names, measured, predicted, None, scale, inputs).items()
    }


def interval_scores(measured: Floats, lower: Floats, upper: Floats) -> dict[str, float]:
    """The share of rows inside their intervals, and the mean width."""
    width = float(np.mean(upper - lower))
    covered = float(np.mean((lower <= measured) & (measured <= upper)))
    return {"coverage": covered if np.isfinite(width) else np.nan, "width": width}
