"""Fitting a tree or network kind on bare arrays."""

import numpy as np

from geoml.models import kind_named
from geoml.models.base import Sample, Shape
from geoml.optimizers.settings import OptimizerSettings


def sample_of(X, y, seed=0):
    rows, columns = X.shape
    return Sample(
        X=X,
        y=y,
        names=tuple(f"x{index}" for index in range(columns)),
        levels=(None,) * columns,
        target="y",
        blocks=np.arange(rows),
        grouped=False,
        rows=np.arange(rows),
        whole=True,
        seed=seed,
        optimizer=OptimizerSettings(),
    )


def fitted(name, X, y, seed=0, **params):
    kind = kind_named(name)
    return kind.fit([kind.Params(**params)], [sample_of(X, y, seed)])[0][0].predictor


def share_key(name, columns, **params):
    kind = kind_named(name)
    return kind.share_key(kind.Params(**params), Shape(50, columns))


def friedman(rows, seed=0, noise=0.0):
    """Friedman's first test function, whose standard deviation is about 4.9."""
    rng = np.random.default_rng(seed)
    X = rng.random((rows, 5))
    y = 10 * np.sin(np.pi * X[:, 0] * X[:, 1]) + 20 * (X[:, 2] - 0.5) ** 2 + 10 * X[:, 3] + 5 * X[:, 4]
    return X, y + noise * rng.normal(size=rows)


def rmse(predictor, X, y):
    return np.sqrt(np.mean((predictor.predict(X) - y) ** 2))
