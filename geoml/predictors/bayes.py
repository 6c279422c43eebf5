"""Naive Bayes models. Both predict the mean of the target's posterior."""

from dataclasses import dataclass

import numpy as np

from geoml.arrays import Floats, Ints
from geoml.predictors.base import Predictor, in_blocks


@dataclass(frozen=True, eq=False)
class BernoulliBayes(Predictor, tag="bernoulli_bayes"):
    """Classes of the target, told apart by which inputs are above a cut."""

    low: Floats  # (columns,) with `span`, scales an input to [0, 1]
    span: Floats
    cut: float
    log_odds: Floats  # (columns, classes) of an input being above the cut
    log_base: Floats  # (classes,) the joint probability of the class and no input above the cut
    means: Floats  # (classes,) of the target

    def posterior(self, X: Floats) -> Floats:
        return _softmax(((X - self.low) / self.span > self.cut) @ self.log_odds + self.log_base)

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
        log_kernels = -0.5 * ((self.grid[:, None] - self.y) / self.target_width) ** 2
        log_prior = np.logaddexp.reduce(log_kernels, axis=1)
        shares = _softmax(log_kernels)  # of each fitted row in p(x | y), for each y of the grid
        inputs = [self.input_of == index for index in np.unique(self.input_of)]

        def posterior_mean(block: Floats) -> Floats:
            log_posterior = np.tile(log_prior, (len(block), 1))
            for columns in inputs:
                widths = self.input_widths[columns]
                log_posterior += _log_likelihood(
                    block[:, columns] / widths, self.X[:, columns] / widths, shares
                )
            return _softmax(log_posterior) @ self.grid

        widest = max(int(columns.sum()) for columns in inputs)
        return in_blocks(posterior_mean, X, len(self.y) * widest + len(self.grid))


def _log_likelihood(new: Floats, fitted: Floats, shares: Floats) -> Floats:
    """ln p(x_j | y) for each new row and each y, up to a constant for the row."""
    distinct, position = np.unique(new, axis=0, return_inverse=True)
    nearness = _softmax(-0.5 * ((distinct[:, None] - fitted) ** 2).sum(axis=2))
    return np.log(nearness @ shares.T)[position.ravel()]


def _softmax(logs: Floats) -> Floats:
    # Stopping short of underflow changes no sum, and avoids slow subnormal numbers in the products.
    weights = np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), -340))
    return weights / weights.sum(axis=1, keepdims=True)
