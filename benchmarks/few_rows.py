"""The share of new results below the 5 % design value of an equation fitted to a few synthetic rows.

python benchmarks/few_rows.py
The truth is a plane in the first two inputs, which is flat, gentle or steep, with normal noise.
"""

import itertools

import numpy as np
from scipy import stats

from geoml.models.base import Sample
from geoml.models.equations.kind import KIND
from geoml.optimizers.settings import OptimizerSettings

TABLES = 300
NEW_ROWS = 200
SLOPES = (0, 0.5, 2)  # about that many SDs of the noise for one SD of the first input
SHAPES = ((6, 1), (6, 3), (12, 5), (18, 8), (12, 12))


def share_below(rows: int, inputs: int, slope: float, rng: np.random.Generator) -> float:
    X = rng.uniform(1, 4.5, (rows + NEW_ROWS, inputs))
    y = 20 + slope * (X[:, 0] + X[:, 1:2].sum(axis=1) / 2) + rng.standard_normal(len(X))
    sample = Sample(
        X=X[:rows],
        y=y[:rows],
        names=tuple(f"x{index}" for index in range(inputs)),
        levels=(None,) * inputs,
        target="y",
        blocks=np.arange(rows),
        grouped=False,
        rows=np.arange(rows),
        whole=True,
        seed=0,
        optimizer=OptimizerSettings(),
    )
    fit = KIND.fit_one(KIND.Params(), sample)
    errors = fit.linearised
    offsets = errors.bias + stats.t.ppf(0.05, errors.covariance.freedom) * errors.prediction_errors(X[rows:])
    predicted = fit.predictor.predict(X[rows:])
    design = predicted * np.exp(offsets) if errors.linearisation.log else predicted + offsets
    return float(np.mean(y[rows:] < design))


def main() -> None:
    print("rows  inputs  slope  below")
    for (rows, inputs), slope in itertools.product(SHAPES, SLOPES):
        rng = np.random.default_rng([rows, inputs])
        below = np.mean([share_below(rows, inputs, slope, rng) for _ in range(TABLES)])
        print(f"{rows:4}{inputs:8}{slope:7}{100 * below:6.1f} %")


if __name__ == "__main__":
    main()
