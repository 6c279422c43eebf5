"""How far held-out scores would move on another draw of specimens.

Predictions are one value for each row, or a row of them for each shuffle of the folds. The score is then the
mean of the shuffles' scores.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from geoml.arrays import Floats, Ints
from geoml.evaluation.metrics import weighted_scores
from geoml.scale import LINEAR, Scale

_LEAST_BLOCKS = 3  # for an interval of the RMSE
_LEAST_BLOCKS_RESAMPLED = 5  # fewer have too few distinct resamples
_RESAMPLES = 1000
_LEAST_RESAMPLES = 200
_MOST_CELLS = 4_000_000
_UPPER_TAIL = 0.975
_LEAST_DEFINED_SHARE = 0.9
# Converged optimizers differ in the last digits of their RMSE, and do so in every resample.
SLIGHT_DIFFERENCE = 1e-4


class Difference(NamedTuple):
    """One model's RMSE less another's, with its 95 % interval."""

    value: float
    low: float
    high: float
    verdict: str  # of the first model: better, worse, within noise, or cannot tell


def effective_blocks(blocks: Ints) -> float:
    """How many equal blocks would tell as much as these: (sum n)^2 / sum n^2 of their sizes (Kish 1965)."""
    sizes = np.unique(blocks, return_counts=True)[1]
    return float(sizes.sum() ** 2 / (sizes**2).sum())


class Bootstrap:
    """Resamples of whole blocks. Every model is scored on the same ones, so differences are paired."""

    def __init__(
        self, measured: Floats, blocks: Ints, seed: int, scale: Scale = LINEAR, inputs: int | None = None
    ) -> None:
        from scipy.special import ndtr, stdtrit

        self._measured = measured
        self._scale = scale
        self._inputs = inputs
        self._block_of_row = np.unique(blocks, return_inverse=True)[1]
        self._blocks = int(self._block_of_row.max()) + 1
        effective = max(effective_blocks(blocks), 2)  # Student's t needs a degree of freedom
        self._effective = effective
        self._student = float(stdtrit(effective - 1, _UPPER_TAIL))
        self._tail = float(ndtr(-self._student * np.sqrt(effective / (effective - 1))))
        resamples = int(np.clip(_MOST_CELLS // len(measured), _LEAST_RESAMPLES, _RESAMPLES))
        rng = np.random.default_rng(seed)
        self._weights = np.empty((resamples, len(measured)))
        for weights in self._weights:
            draw = rng.integers(self._blocks, size=self._blocks)
            weights[:] = np.bincount(draw, minlength=self._blocks)[self._block_of_row]

    def intervals(self, names: Iterable[str], predicted: Floats) -> dict[str, tuple[float, float]]:
        """A 95 % interval for each metric."""
        resampled = self._scores(list(names), predicted, self._weights)
        return {
            name: self._rmse_interval(predicted) if name == "rmse" else self._percentiles(values)
            for name, values in resampled.items()
        }

    def compare(self, first: Floats, second: Floats) -> Difference:
        other = self._rmse(second)
        value = self._rmse(first) - other
        resampled = [self._scores(["rmse"], each, self._weights)["rmse"] for each in (first, second)]
        low, high = self._percentiles(resampled[0] - resampled[1])
        if abs(value) <= SLIGHT_DIFFERENCE * other or low <= 0 <= high:
            verdict = "within noise"
        elif np.isnan(low):
            verdict = "cannot tell"
        else:
            verdict = "better" if high < 0 else "worse"
        return Difference(value, low, high, verdict)

    def _scores(self, names: list[str], predicted: Floats, weights: Floats | None) -> dict[str, Floats]:
        shuffles = [
            weighted_scores(names, self._measured, each, weights, self._scale, self._inputs)
            for each in np.atleast_2d(predicted)
        ]
        return {name: np.mean([scores[name] for scores in shuffles], axis=0) for name in names}

    def _rmse(self, predicted: Floats) -> float:
        return float(self._scores(["rmse"], predicted, None)["rmse"][0])

    def _rmse_interval(self, predicted: Floats) -> tuple[float, float]:
        """RMSE exp(-t s) to RMSE exp(t s), with s the standard error of ln RMSE.

        t is Student's for the effective number of blocks. Percentiles of resamples cannot reach past the
        worst block, and so are too narrow where the blocks are few.
        """
        rmse = self._rmse(predicted)
        if self._blocks < _LEAST_BLOCKS or np.isnan(rmse):
            return np.nan, np.nan
        if not rmse:
            return 0.0, 0.0
        errors = (np.atleast_2d(predicted) - self._measured) / rmse
        factor = float(np.exp(self._student * self._log_rmse_error(errors)))
        return rmse / factor, rmse * factor

    def _log_rmse_error(self, errors: Floats) -> float:
        """The larger of two standard errors of ln RMSE, from `errors` of shape (shuffles, rows).

        One is SE(MSE) / (2 MSE), by the jackknife over whole blocks (Efron and Tibshirani 1993). A few blocks
        can agree by luck, so the other is what normal errors would give: b / sqrt(2 n), for n effective
        blocks whose mean errors make up a share b of the MSE.
        """
        squares = np.mean(errors**2, axis=0)
        sizes = np.bincount(self._block_of_row)
        sums = np.bincount(self._block_of_row, squares)
        mse_without_each = (sums.sum() - sums) / (sizes.sum() - sizes)
        jackknife = np.sqrt((self._blocks - 1) * mse_without_each.var()) / (2 * squares.mean())
        block_means = np.bincount(self._block_of_row, errors.mean(axis=0)) / sizes
        shared = sizes @ block_means**2 / sums.sum()
        return float(max(jackknife, shared / np.sqrt(2 * self._effective)))

    def _percentiles(self, values: Floats) -> tuple[float, float]:
        """The expanded percentile interval (Hesterberg 2015), which allows for few blocks.

        For n blocks each tail holds Phi(-t sqrt(n / (n - 1))) of the resamples, in place of 2.5 %.
        """
        defined = values[~np.isnan(values)]
        if self._blocks < _LEAST_BLOCKS_RESAMPLED or len(defined) < _LEAST_DEFINED_SHARE * len(values):
            return np.nan, np.nan
        low, high = np.quantile(defined, [self._tail, 1 - self._tail])
        return float(low), float(high)
