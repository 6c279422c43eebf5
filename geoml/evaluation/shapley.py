"""Shapley values: each input's share of a prediction's distance from the mean prediction.

The worth of a set of inputs is the mean prediction when those come from the row being explained and
the rest from each background row (Lundberg and Lee 2017). Inputs that are tied to the set follow it, so
that no value rests on a combination that cannot occur, and tied inputs share their joint effect.
"""

from collections.abc import Callable, Iterator, Sequence
from math import comb, prod

import numpy as np

from geoml.arrays import Floats, Mask
from geoml.evaluation.ties import Tie, set_inputs

Predict = Callable[[Floats], Floats]

_CELLS_AT_ONCE = 400_000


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

    mixtures = _predicted_mixtures(predict, rows, background, members[:, None], ties)
    return np.vstack([predicted.mean(axis=2) @ weights for predicted in mixtures])


def sampled_shapley(
    predict: Predict, rows: Floats, background: Floats, seed: int, ties: Sequence[Tie] = ()
) -> Floats:
    """As `exact_shapley`, from one random order and its reverse for each background row.

    That takes 2 (inputs + 1) predictions. The values still add up exactly, and are exact where no three
    inputs interact or are tied. All rows get the same orders, so that like rows get like values.
    """
    count, width = background.shape
    places = np.random.default_rng(seed).random((count, width)).argsort(axis=1)
    places = np.vstack([places, width - 1 - places])
    joined = places[:, None] < np.arange(width + 1)[:, None]  # (orders, steps, inputs)
    starts = np.vstack([background, background])[:, None]
    mixtures = _predicted_mixtures(predict, rows, starts, joined, ties)
    return np.vstack(
        [np.take_along_axis(np.diff(predicted), places[None], axis=2).mean(axis=1) for predicted in mixtures]
    )


def _predicted_mixtures(
    predict: Predict, rows: Floats, starts: Floats, known: Mask, ties: Sequence[Tie]
) -> Iterator[Floats]:
    """For some rows at a time, the predictions with their values where `known` and otherwise `starts`."""
    *shape, width = np.broadcast_shapes(starts.shape, known.shape)
    step = max(1, _CELLS_AT_ONCE // (prod(shape) * width))
    for first in range(0, len(rows), step):
        wanted = rows[first : first + step, None, None]
        yield predict(set_inputs(starts, wanted, known, ties)).reshape(-1, *shape)
