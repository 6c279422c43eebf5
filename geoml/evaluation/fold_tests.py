"""Whether two ways of fitting differ, judged on the same folds.

The fits of any two folds share most of their rows, so the folds' scores agree more than independent ones
would. A plain paired t test takes that agreement for evidence.
"""

from typing import NamedTuple

import numpy as np

from geoml.arrays import Floats, Ints, root_mean_square
from geoml.evaluation.bootstrap import SLIGHT_DIFFERENCE
from geoml.evaluation.rank_tests import holm

SIGNIFICANCE = 0.05


class FoldTest(NamedTuple):
    """One RMSE less another, with its 95 % interval, and the test of whether it is 0."""

    rmse_difference: float
    low: float
    high: float
    t: float
    p: float


def corrected_t_test(first: Floats, second: Floats, folds: Ints, blocks: int) -> FoldTest:
    """The corrected resampled t test (Nadeau and Bengio 2003) on the folds' RMSE.

    The errors `first` and `second`, and `folds`, have a row for each shuffle of the folds. With the
    differences d of all J folds, of which k make a shuffle,

        t = mean(d) / sqrt((1 / J + 1 / (k - 1)) var(d)),

    where 1 / (k - 1) is the ratio of tested rows to fitted ones. It has J - 1 degrees of freedom, but fewer
    than there are `blocks`, since shuffling a few groups again gives the same folds again.
    """
    from scipy.special import stdtr, stdtrit

    shuffles = zip(*np.atleast_2d(first, second, folds), strict=True)
    differences = np.array([_fold_rmse(one, own) - _fold_rmse(other, own) for one, other, own in shuffles])
    value = float(differences.mean())
    tested_to_fitted = 1 / (differences.shape[1] - 1)
    error = np.sqrt((1 / differences.size + tested_to_fitted) * differences.var(ddof=1))
    freedom = min(differences.size, blocks) - 1
    reach = float(stdtrit(freedom, 1 - SIGNIFICANCE / 2) * error)
    if abs(value) <= SLIGHT_DIFFERENCE * root_mean_square(second):
        t = 0.0
    else:
        with np.errstate(divide="ignore"):
            t = float(value / error)
    return FoldTest(value, value - reach, value + reach, t, float(2 * stdtr(freedom, -abs(t))))


def _fold_rmse(errors: Floats, folds: Ints) -> Floats:
    """Each fold's RMSE to first order about that of all rows: RMSE + (its MSE - MSE) / (2 RMSE).

    A fold departs from the whole in proportion to its rows. So their mean is the RMSE of all rows, as the
    leaderboard has it, also where folds are uneven or hold a single row.
    """
    mse = np.mean(errors**2)
    departures = np.bincount(folds, errors**2 - mse)
    rows_a_fold = len(folds) / len(departures)
    return np.sqrt(mse) + departures / rows_a_fold / (2 * np.sqrt(mse) or 1.0)


def verdict(difference: float, p: float) -> str:
    """Of the first of the two."""
    if np.isnan(p):
        return "cannot tell"
    if p >= SIGNIFICANCE:
        return "within noise"
    return "better" if difference < 0 else "worse"


def verdicts(tests: list[FoldTest]) -> list[dict[str, float | str]]:
    """A table's columns for tests that are read together, with Holm's correction of their p-values."""
    corrected = holm([np.nan_to_num(test.p, nan=1.0) for test in tests])
    rows: list[dict[str, float | str]] = []
    for test, p_holm in zip(tests, corrected, strict=True):
        if np.isnan(test.p):
            p_holm = np.nan
        rows.append({**test._asdict(), "p_holm": p_holm, "verdict": verdict(test.rmse_difference, p_holm)})
    return rows
