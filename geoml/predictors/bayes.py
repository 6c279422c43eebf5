"""Naive Bayes models. Both predict the mean of the target's posterior."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from geoml.arrays import Floats, Ints, Mask, distinct_rows
from geoml.predictors.base import Predictor, in_blocks

# On more rows than this, a likelihood is tabulated at knots and interpolated.
_MANY_ROWS = 200
_KNOTS_A_WIDTH = 16
_WORK_ARRAYS = 8  # of the grid's size, for each row predicted
# Stopping short of underflow changes no sum, and avoids slow subnormal numbers in the products.
_LEAST_EXPONENT = -340


@dataclass(frozen=True, eq=False)
class BernoulliBayes(Predictor, tag="bernoulli_bayes"):
    """Classes of the target, told apart by which inputs are above a cut.

    With b_j = 1 where input j is above it, ln p(class | b) = `log_base` + sum of b_j `log_odds`_j + constant.
    """

    low: Floats  # (columns,) with `span`, scales an input to [0, 1]
    span: Floats
    cut: float
    log_odds: Floats  # (columns, classes) of an input being above the cut
    log_base: Floats  # (classes,) the joint probability of the class and no input above the cut
    means: Floats  # (classes,) of the target

    def posterior(self, X: Floats) -> Floats:
        above = (X - self.low) / self.span > self.cut
        return _softmax(above @ self.log_odds + self.log_base)

    def predict(self, X: Floats) -> Floats:
        return in_blocks(lambda block: self.posterior(block) @ self.means, X, len(self.means))


@dataclass(frozen=True, eq=False)
class KernelBayes(Predictor, tag="kernel_bayes"):
    """p(y | x) proportional to p(y) times the product of p(x_j | y), each a Gaussian kernel estimate."""

    X: Floats  # the fitted rows
    y: Floats
    input_of: Ints  # (columns,) a category's indicators are one input, and count as evidence once
    input_widths: Floats  # (columns,)
    target_width: float
    grid: Floats  # the values of the target at which the posterior is evaluated

    def predict(self, X: Floats) -> Floats:
        log_prior, likelihoods = self._densities

        def posterior_mean(block: Floats) -> Floats:
            return _softmax(log_prior + sum(each.at(block) for each in likelihoods)) @ self.grid

        return in_blocks(posterior_mean, X, _WORK_ARRAYS * len(self.grid))

    @cached_property
    def _densities(self) -> tuple[Floats, list["_Likelihood"]]:
        log_kernels = -0.5 * ((self.grid[:, None] - self.y) / self.target_width) ** 2
        shares = _softmax(log_kernels)
        inputs = [self.input_of == index for index in np.unique(self.input_of)]
        likelihoods = [_Likelihood(self.X, columns, self.input_widths, shares) for columns in inputs]
        return np.logaddexp.reduce(log_kernels, axis=1), likelihoods


class _Likelihood:
    """ln p(x_j | y) of one input, for each new row and each y of the grid, up to a constant for the row."""

    def __init__(self, X: Floats, columns: Mask, widths: Floats, shares: Floats) -> None:
        self._columns = columns
        self._widths = widths[columns]
        self._shares = shares  # of each fitted row in p(x | y), for each y
        self._fitted = X[:, columns] / self._widths
        self._table = None
        # On a long table a number's likelihood is tabulated once, not summed over every row for each.
        knots = int(np.ptp(self._fitted) * _KNOTS_A_WIDTH) + 2
        if self._fitted.shape[1] == 1 and max(knots, _MANY_ROWS) < len(X):
            self._table = self._summed(self._fitted.min() + np.arange(knots)[:, None] / _KNOTS_A_WIDTH)

    def at(self, X: Floats) -> Floats:
        new = X[:, self._columns] / self._widths
        if self._table is None:
            return self._summed(new)
        place = (new[:, 0] - self._fitted.min()) * _KNOTS_A_WIDTH
        knot = place.clip(0, len(self._table) - 2).astype(int)
        fraction = place - knot
        values = self._table[knot] + fraction[:, None] * (self._table[knot + 1] - self._table[knot])
        beyond = (fraction < 0) | (fraction > 1)
        if beyond.any():
            values[beyond] = self._summed(new[beyond])
        return values

    def _summed(self, new: Floats) -> Floats:
        def over_rows(block: Floats) -> Floats:
            nearness = _softmax(-0.5 * ((block[:, None] - self._fitted) ** 2).sum(axis=2))
            return np.log(nearness @ self._shares.T)

        distinct, position = distinct_rows(new)
        return in_blocks(over_rows, distinct, self._fitted.size)[position]


def _softmax(logs: Floats) -> Floats:
    weights = np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), _LEAST_EXPONENT))
    return weights / weights.sum(axis=1, keepdims=True)
