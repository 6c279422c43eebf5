"""How much of a model's error is left in the mean of many results.

An error is the sum of a part that nearby results share (the model's own error, and the offset of their
site or mix) and of each result's own scatter. Only the second averages out:

    variance of the mean's error = share * variance of one result's error
"""

from dataclasses import dataclass

import numpy as np

from geoml.arrays import Floats, Ints, root_mean_square, sample_rows
from geoml.predictors.neighbours import nearest_rows

_MOST_ROWS = 3000
# Neighbours whose errors agree by more standard errors than this show that a formula misses the law.
_MISFIT = 3.0


@dataclass(frozen=True)
class Agreement:
    """The correlation between the errors of neighbouring rows."""

    correlation: float
    standard_error: float

    @classmethod
    def of(cls, points: Floats, errors: Floats, groups: Ints | None) -> "Agreement":
        """correlation = 1 - mean (e - e')² / (2 mean e²), with e' the error of the nearest row of e's group.

        Half the mean square difference of neighbours estimates the scatter alone (Rice 1984): the nugget
        of a variogram. Each group counts alike. Where no row has a neighbour, nothing averages out.
        """
        known = np.flatnonzero(np.isfinite(errors))
        rows = known[sample_rows(len(known), _MOST_ROWS)]
        sets = [rows] if groups is None else [rows[groups[rows] == code] for code in np.unique(groups[rows])]
        sets = [own for own in sets if len(own) > 1]
        if not sets or not errors[np.concatenate(sets)].any():
            return cls(1.0, 0.0)
        scatter = np.mean(
            [np.mean((errors[own] - errors[own][_nearest(points[own])]) ** 2) / 2 for own in sets]
        )
        whole = np.mean([np.mean(errors[own] ** 2) for own in sets])
        correlation = float(np.clip(1 - scatter / whole, 0, 1))
        units = len(rows) if groups is None else len(sets)
        return cls(correlation, (1 - correlation) / np.sqrt(units))

    @property
    def shows_misfit(self) -> bool:
        return self.correlation > _MISFIT * self.standard_error


def lasting_share(agreement: Agreement, leverage: float) -> float:
    """The larger of two estimates of the share, plus one standard error, since it is itself uncertain.

    Neighbours show the error that they share. They miss that of a model which follows its rows too closely,
    since two rows that are predicted from each other err in opposite ways. The leverage shows that one.
    """
    return min(max(agreement.correlation, leverage) + agreement.standard_error, 1.0)


def mean_leverage(fitted_errors: Floats, held_out_errors: Floats) -> float:
    """h = 1 - RMSE on the fitted rows / RMSE out of sample.

    In least squares with the scatter s, the first mean square is s² (1 - h) and the second s² / (1 - h).
    So h of the second is the model's own error. A model that passes through every row has h = 1.
    """
    fitted, held_out = (errors[np.isfinite(errors)] for errors in (fitted_errors, held_out_errors))
    if not held_out.any():
        return 1.0
    return 1 - root_mean_square(fitted) / root_mean_square(held_out)


def _nearest(points: Floats) -> Ints:
    """Each point's nearest other one. Among replicates the first found need not be the point itself."""
    first, second = nearest_rows(points, points, 2)[1].T
    return np.where(first == np.arange(len(points)), second, first)
