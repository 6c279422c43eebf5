"""Shapley values: each input's share of a prediction's distance from the mean prediction.

The worth of a set of inputs is the mean prediction when those come from the row being explained and
the rest from each background row (Lundberg and Lee 2017). Inputs that are tied to the set follow it, so
that no value rests on a combination that cannot occur, and tied inputs share their joint effect.
"""

from collections.abc import Callable, Sequence
from math import comb

import numpy as np

from geoml.arrays import Floats
from geoml.evaluation.ties import Tie, set_inputs

Predict = Callable[[Floats], Floats]


def exact_shapley(predict: Predict, rows: Floats, background: Floats, ties: Sequence[Tie] = ()) -> Floats:
    """(rows, inputs), from every set of inputs: 2^inputs predictions a row and background row.

    Of p inputs, i gets the sum over the sets S without it of (v(S + i) - v(S)) / (p C(p - 1, |S|)), where v
    is the worth. The divisor makes that the mean over all orders in which the inputs could join.
    """
    width = rows.shape[1]
    bits = np.arange(2**width)[:, None] >> np.arange(width)
    members = bits % 2 == 1  # (sets, inputs)
    shares = np.array([1 / (width * comb(width - 1, size)) for size in range(width)] + [0.0])
    sizes = members.sum(axis=1, keepdims=True)
    weights = np.where(members, shares[sizes - 1], -shares[sizes])

    def explain(row: Floats) -> Floats:
        predicted = predict(set_inputs(background, row, members[:, None], ties))
        worths = predicted.reshape(len(members), -1).mean(axis=1)
        return worths @ weights

    return np.array([explain(row) for row in rows])


def sampled_shapley(
    predict: Predict, rows: Floats, background: Floats, seed: int, ties: Sequence[Tie] = ()
) -> Floats:
    """As `exact_shapley`, from one random order and its reverse for each background row.

    That takes 2 (inputs + 1) predictions. The values still add up exactly, and are exact where no three
    inputs interact or are tied.
    """
    generator = np.random.default_rng(seed)
    count, width = background.shape
    starts = np.vstack([background, background])[:, None]

    def explain(row: Floats) -> Floats:
        places = generator.random((count, width)).argsort(axis=1)
        places = np.vstack([places, width - 1 - places])
        joined = places[:, None] < np.arange(width + 1)[:, None]  # (orders, steps, inputs)
        predicted = predict(set_inputs(starts, row, joined, ties))
        steps = np.diff(predicted.reshape(len(places), -1), axis=1)
        return np.take_along_axis(steps, places, axis=1).mean(axis=0)

    return np.array([explain(row) for row in rows])
