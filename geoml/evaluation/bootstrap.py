"""How far held-out scores would move on another draw of specimens."""

from collections.abc import Iterable

import numpy as np

from geoml.arrays import Floats, Ints
from geoml.evaluation.metrics import weighted_scores
from geoml.scale import LINEAR, Scale

LEAST_BLOCKS = 5
_RESAMPLES = 1000
_LEAST_RESAMPLES = 200
_MOST_CELLS = 4_000_000


class Bootstrap:
    """Resamples of whole blocks. Every model is scored on the same ones, so differences are paired."""

    def __init__(self, measured: Floats, blocks: Ints, seed: int, scale: Scale = LINEAR) -> None:
        self.measured = measured
        self._scale = scale
        _, block_of_row = np.unique(blocks, return_inverse=True)
        self.blocks = int(block_of_row.max()) + 1
        resamples = int(np.clip(_MOST_CELLS // len(measured), _LEAST_RESAMPLES, _RESAMPLES))
        rng = np.random.default_rng(seed)
        self._weights = np.empty((resamples, len(measured)))
        for weights in self._weights:
            draw = rng.integers(self.blocks, size=self.blocks)
            weights[:] = np.bincount(draw, minlength=self.blocks)[block_of_row]

    def intervals(self, names: Iterable[str], predicted: Floats) -> dict[str, tuple[float, float]]:
        """A 95 % percentile interval for each metric."""
        scores = weighted_scores(names, self.measured, predicted, self._weights, self._scale)
        return {name: self._interval(values) for name, values in scores.items()}

    def rmse_difference(self, first: Floats, second: Floats) -> tuple[float, float]:
        """A 95 % interval for the first's RMSE less the second's."""
        rmses = [weighted_scores(["rmse"], self.measured, p, self._weights)["rmse"] for p in (first, second)]
        return self._interval(rmses[0] - rmses[1])

    def _interval(self, values: Floats) -> tuple[float, float]:
        defined = values[~np.isnan(values)]
        if self.blocks < LEAST_BLOCKS or len(defined) < 0.9 * len(values):
            return np.nan, np.nan
        low, high = np.quantile(defined, [0.025, 0.975])
        return float(low), float(high)
