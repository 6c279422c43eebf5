"""Synthetic rows near the measured ones, which steady the search as a prior would.

Among thousands of forms, some follow the noise of a short table, or swing freely between its rows. A Gaussian
process does neither, so a form must also agree with one at points around the rows. This is a catalytic prior
(Huang, Stein, Rubin and Kou 2020).
"""

from dataclasses import replace

import numpy as np

from geoml.arrays import Floats
from geoml.models.equations.fitting import Rows
from geoml.models.equations.inputs import Inputs
from geoml.models.gp.kind import KIND as GAUSSIAN_PROCESS
from geoml.models.gp.params import GaussianParams

_PROCESS = GaussianParams(noise="heavy_tailed", iterations=20, search_rows=300, centres=400)
# A synthetic row counts as a measured one where a fit leaves this share of the variance, and less below it.
_FULL_WEIGHT_FROM = 0.1


def with_synthetic_rows(rows: Rows, inputs: Inputs, share_left: float) -> Rows:
    """The measured rows, followed by the points of `inputs.nearby`."""
    on_rows, nearby = np.split(_smoothed(inputs, rows.y), [rows.measured])
    weight = min(share_left / _FULL_WEIGHT_FROM, 1)
    return replace(
        rows,
        y=np.append(rows.y, nearby),
        root_weights=np.append(rows.root_weights, np.full(len(nearby), np.sqrt(weight))),
        scatter=float(np.mean((on_rows - rows.y) ** 2)),
    )


def _smoothed(inputs: Inputs, y: Floats) -> Floats:
    """A Gaussian process's values for `y`, at the rows and then at the points near them."""
    sample = inputs.sample
    columns = inputs.offered
    own = replace(
        sample,
        X=inputs.X[:, columns],
        y=y,
        names=tuple(sample.names[column] for column in columns),
        levels=tuple(sample.levels[column] for column in columns),
        blocks=sample.blocks[inputs.rows],
        rows=sample.rows[inputs.rows],
        log=False,
        trends=(),
        blank=None,
    )
    params = _PROCESS.model_copy(update={"warp_target": not sample.log})
    process = GAUSSIAN_PROCESS.fit_one(params, own).predictor
    return process.predict(np.vstack([inputs.X, inputs.nearby])[:, columns])
