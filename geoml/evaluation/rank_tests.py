"""Friedman's and Wilcoxon's tests, as (statistic, p-value).

scipy.stats has both, and is the oracle of their tests, but importing it takes about as long as the
searches that they judge.
"""

from collections.abc import Sequence
from math import erfc, exp, lgamma, log, sqrt

import numpy as np

from geoml.arrays import Floats

_EXACT_PAIRS = 100


def ranks(values: Floats) -> Floats:
    """From 1 for the least; ties share their mean rank."""
    ordered = np.sort(values)
    return (ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right") + 1) / 2


def friedman(values: Floats) -> tuple[float, float]:
    """Whether any row of `values` (treatments, blocks) tends to be lower than another, allowing for ties."""
    treatments = len(values)
    centred = np.array([ranks(block) for block in values.T]) - (treatments + 1) / 2
    if not centred.any():
        return 0.0, 1.0
    statistic = float((treatments - 1) * np.sum(centred.sum(axis=0) ** 2) / np.sum(centred**2))
    return statistic, _chi_squared_tail(statistic, treatments - 1)


def wilcoxon(differences: Floats) -> tuple[float, float]:
    """The two-sided signed-rank test without the zeros: exact, ties included, for up to 100 others."""
    differences = differences[differences != 0]
    rank = ranks(np.abs(differences))
    statistic = float(min(rank[differences > 0].sum(), rank[differences < 0].sum()))
    if len(rank) > _EXACT_PAIRS:
        return statistic, erfc((rank.sum() / 2 - statistic) / sqrt(np.sum(rank**2) / 2))
    chances = np.ones(1)  # of each sum of doubled ranks, when every sign is the toss of a coin
    for step in (2 * rank).astype(int):
        chances = (np.pad(chances, (0, step)) + np.pad(chances, (step, 0))) / 2
    return statistic, min(1.0, 2 * float(chances[: int(2 * statistic) + 1].sum()))


def holm(p_values: Sequence[float]) -> list[float]:
    """p-values corrected for being tested together (Holm 1979)."""
    order = np.argsort(p_values, kind="stable")
    corrected = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1)[order.argsort()].tolist()


def _chi_squared_tail(statistic: float, freedom: int) -> float:
    """The finite series that the tail has for a whole number of degrees of freedom."""
    if statistic == 0:
        return 1.0
    half = statistic / 2
    powers = np.arange(freedom % 2 / 2, freedom / 2)
    series = sum(exp(power * log(half) - half - lgamma(power + 1)) for power in powers)
    return min(1.0, series + (erfc(sqrt(half)) if freedom % 2 else 0))
