"""Shapley values: each input's share of a prediction's distance from the mean prediction.

The worth of a set of inputs is the mean prediction when those come from the row being explained and
the rest from each background row (Lundberg and Lee 2017).
"""

from collections.abc import Callable
from math import comb

import numpy as np

from geoml.arrays import Floats

Predict = Callable[[Floats], Floats]


def exact_shapley(predict: Predict, rows: Floats, background: Floats) -> Floats:
    """(rows, inputs), from every set of inputs: 2^inputs predictions a row and background row."""
    width = rows.shape[1]
    members = (np.arange(2**width)[:, None] >> np.arange(width)) & 1 == 1
    # The share of all orders of the inputs in which one given set, of each size, precedes an input.
    share = np.array([1 / (width * comb(width - 1, size)) for size in range(width)] + [0.0])
    sizes = members.sum(axis=1, keepdims=True)
    weights = np.where(members, share[sizes - 1], -share[sizes])

    def explain(row: Floats) -> Floats:
        mixed = np.where(members[:, None], row, background)
        return predict(mixed.reshape(-1, width)).reshape(len(members), -1).mean(axis=1) @ weights

    return np.array([explain(row) for row in rows])


def sampled_shapley(predict: Predict, rows: Floats, background: Floats, seed: int) -> Floats:
    """As `exact_shapley`, from one random order and its reverse for each background row.

    That takes 2 (inputs + 1) predictions. The values still add up exactly, and are exact for a model
    in which no three inputs interact.
    """
    generator = np.random.default_rng(seed)
    count, width = background.shape
    starts = np.vstack([background, background])[:, None]

    def explain(row: Floats) -> Floats:
        places = generator.random((count, width)).argsort(axis=1)
        places = np.vstack([places, width - 1 - places])
        walks = np.where(places[:, None] < np.arange(width + 1)[:, None], row, starts)
        steps = np.diff(predict(walks.reshape(-1, width)).reshape(len(places), -1), axis=1)
        return np.take_along_axis(steps, places, axis=1).mean(axis=0)

    return np.array([explain(row) for row in rows])
