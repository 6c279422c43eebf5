"""A normal law for a row's columns and its target together, which says what its blanks may be."""

from dataclasses import dataclass

import numpy as np

from geoml.arrays import Floats, Mask, distinct_rows
from geoml.predictors.base import Predictor, in_blocks
from geoml.predictors.trees import Trees
from geoml.predictors.warp import Warp


def precisions(covariance: Floats, patterns: Mask) -> Floats:
    """For each pattern, the inverse covariance of its known columns, with zeros for the others."""
    pairs = patterns[:, :, None] & patterns[:, None, :]
    return np.linalg.inv(np.where(pairs, covariance, np.eye(len(covariance)))) * pairs


@dataclass(frozen=True, eq=False)
class JointNormal(Predictor, tag="joint_normal"):
    """The warped columns, and last the standardised target, are N(mean, C).

    Given the known cells k of a row z, the others u are normal too, with

        E(z_u) = mean_u + C_uk C_kk^-1 (z_k - mean_k)        Var(z_u) = C_uu - C_uk C_kk^-1 C_ku

    That holds for any set of known cells, whether or not a training row had it. A blank is NaN.
    """

    warp: Warp
    mean: Floats
    covariance: Floats
    target_centre: float
    target_spread: float

    def predict(self, X: Floats) -> Floats:
        return self.target_centre + self.target_spread * self._expected(X)[:, -1]

    def scores(self, X: Floats) -> Floats:
        """The columns in standard deviations on their warped scales, with the blanks filled."""
        return self._expected(X)[:, :-1]

    def filled(self, X: Floats) -> Floats:
        """Each blank as the median of what it may be, within the column's fitted range."""
        return np.where(np.isnan(X), self.warp.undo(self.scores(X)), X)

    def target_variance(self, known: Mask) -> Floats:
        """What is left of the target's variance, for rows with these cells known."""
        patterns, pattern_of_row = distinct_rows(known)
        links = self.covariance[-1, :-1]

        def explained(block: Floats) -> Floats:
            return precisions(self.covariance[:-1, :-1], block > 0) @ links @ links

        left = self.covariance[-1, -1] - in_blocks(explained, patterns.astype(float), self.covariance.size)
        return self.target_spread**2 * left[pattern_of_row]

    def squared_distances(self, X: Floats) -> Floats:
        """Mahalanobis's, of the known cells from their mean. Filling the others as expected adds nothing."""
        centred = self.scores(X) - self.mean[:-1]
        return np.maximum((centred @ np.linalg.inv(self.covariance[:-1, :-1]) * centred).sum(axis=1), 0)

    def _expected(self, X: Floats) -> Floats:
        def expected(block: Floats) -> Floats:
            patterns, pattern_of_row = distinct_rows(~np.isnan(block))
            slopes = precisions(self.covariance[:-1, :-1], patterns) @ self.covariance[:-1]
            centred = np.nan_to_num(self.warp.apply(block) - self.mean[:-1])
            return self.mean + np.einsum("ri,rij->rj", centred, slopes[pattern_of_row])

        return in_blocks(expected, X, self.covariance.size)


@dataclass(frozen=True, eq=False)
class Multilevel(Predictor, tag="multilevel"):
    """The mean of a line, the line with trees on its errors, and trees that see the line."""

    line: JointNormal
    on_errors: Trees
    on_target: Trees

    def predict(self, X: Floats) -> Floats:
        line = self.line.predict(X)
        corrected = line + self.on_errors.predict(X)
        return (line + corrected + self.on_target.predict(np.column_stack([X, line]))) / 3
