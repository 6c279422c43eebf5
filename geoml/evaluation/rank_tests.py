"""Friedman's and Wilcoxon's tests, as (statistic, p-value), also where everything ties."""

from collections.abc import Sequence

import numpy as np

from geoml.arrays import Floats

_EXACT_PAIRS = 100


def friedman(values: Floats) -> tuple[float, float]:
    """Whether any row of `values` (treatments, blocks) tends to be lower than another."""
    if (values == values[0]).all():
        return 0.0, 1.0
    from scipy import stats  # slow, and good optimizers often all tie

    if len(values) == 2:  # scipy takes three or more; for two, it is the test of wins against losses
        result = stats.chisquare([np.sum(values[0] < values[1]), np.sum(values[0] > values[1])])
    else:
        result = stats.friedmanchisquare(*values)
    return float(result.statistic), float(result.pvalue)


def wilcoxon(differences: Floats) -> tuple[float, float]:
    """The two-sided signed-rank test, without the zeros."""
    differences = differences[differences != 0]
    if not len(differences):
        return 0.0, 1.0
    from scipy import stats

    result = stats.wilcoxon(differences, method="exact" if len(differences) <= _EXACT_PAIRS else "auto")
    return float(result.statistic), float(result.pvalue)


def holm(p_values: Sequence[float]) -> list[float]:
    """p-values corrected for being tested together (Holm 1979)."""
    order = np.argsort(p_values, kind="stable")
    corrected = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1)[order.argsort()].tolist()
