import numpy as np
import pytest

from geoml.models.base import Sample
from geoml.models.curves.kind import KIND
from geoml.optimizers.settings import OptimizerSettings


@pytest.fixture
def sample():
    def make(columns, y, *, groups=None, seed=0, whole=True, **optimizer):
        return Sample(
            X=np.column_stack(list(columns.values())).astype(float),
            y=np.asarray(y, dtype=float),
            names=tuple(columns),
            levels=(None,) * len(columns),
            target="y",
            blocks=np.arange(len(y)) if groups is None else groups,
            grouped=groups is not None,
            rows=np.arange(len(y)) + 2,
            whole=whole,
            seed=seed,
            optimizer=OptimizerSettings(**optimizer),
        )

    return make


@pytest.fixture
def fit():
    return lambda formula, sample, **params: KIND.fit([KIND.Params(formula=formula, **params)], [sample])[0][
        0
    ]
