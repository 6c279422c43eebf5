"""Fitting many forms at once. Forms are on the first axis of every array, and rows on the last."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from geoml.arrays import Floats, Ints
from geoml.models.equations.form import Batch, Draft
from geoml.models.equations.stepwise import FEW_GROUPS

_STEPS = 3
_RIDGE = 1e-10  # keeps a singular system solvable
_LONGEST_STEP = 1.0  # in an exponent of a standardised feature
_AFTER_FAILED_STEP = 0.3
_LEAST_SPARE = 1e-3  # 1 - leverage, of a block that decides a coefficient alone


@dataclass(frozen=True)
class Rows:
    """What is fitted: the measured rows, with those of a block next to each other, and any synthetic ones."""

    y: Floats  # the target, or its logarithm, in multiples of `unit`
    unit: float
    root_weights: Floats
    block_sizes: Ints
    scatter: float = 0.0  # the variance of a measurement, which the synthetic rows lack

    @cached_property
    def measured(self) -> int:
        return int(self.block_sizes.sum())

    @property
    def has_few_blocks(self) -> bool:
        return len(self.block_sizes) < FEW_GROUPS

    @cached_property
    def synthetic_weight(self) -> float:
        return float(np.sum(self.root_weights[self.measured :] ** 2))

    @cached_property
    def _block_starts(self) -> Ints:
        return np.cumsum(self.block_sizes) - self.block_sizes

    def block_means(self, values: Floats) -> Floats:
        values = values[..., : self.measured]
        if len(self.block_sizes) == self.measured:
            return values
        return np.add.reduceat(values, self._block_starts, axis=-1) / self.block_sizes


class Fitted(NamedTuple):
    """One form at its optimum. Coefficients are the terms' a, and then their b."""

    draft: Draft
    amplitudes: Floats  # the a
    jacobian: Floats  # (coefficients, rows), weighted
    covariance: Floats  # (J'J + prior)^-1
    residuals: Floats  # weighted
    left_out: Floats  # those of the measured rows, were each block left out


class Fits(NamedTuple):
    """The fields of `Fitted` for a whole batch, padded as that is."""

    batch: Batch
    amplitudes: Floats
    exponents: Floats
    jacobian: Floats
    covariance: Floats
    residuals: Floats
    left_out: Floats

    def one(self, number: int) -> Fitted:
        draft = self.batch.drafts[number]
        values = iter(self.exponents[number].tolist())
        terms = self.amplitudes.shape[1]
        own = [*range(len(draft)), *range(terms, terms + sum(map(len, draft.values())))]
        return Fitted(
            {term: tuple(next(values) for _ in term.exponents) for term in draft},
            self.amplitudes[number, : len(draft)],
            self.jacobian[number, own],
            self.covariance[number, own][:, own],
            self.residuals[number],
            self.left_out[number],
        )


def fit_batch(batch: Batch, rows: Rows) -> Fits:
    """Gauss-Newton with variable projection, on n ln(RSS) + sum of b².

    The last part is a standard normal prior on each b: one SD of a feature seldom moves a term by more than
    a factor of e. It keeps a form from fitting a few rows with a steep power.
    """
    count = rows.measured
    points = slice(len(rows.y))
    features = batch.library.standard[batch.places, points]
    multiplied = batch.products(points)
    multiplied *= batch.is_term[..., None] * rows.root_weights
    wanted = rows.y * rows.root_weights
    terms = multiplied.shape[1]
    slots = terms + np.arange(batch.places.shape[1])
    jacobian = np.empty((len(features), terms + len(slots), len(wanted)))

    def project(exponents: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """The terms without their a, the best a, the residuals, and the cost."""
        basis = multiplied * batch.powers(exponents, features)
        amplitudes = np.linalg.solve(_steadied(basis @ basis.mT), (basis @ wanted)[..., None])
        residuals = wanted - (amplitudes.mT @ basis)[:, 0]
        cost = count * np.log(np.vecdot(residuals, residuals) + _RIDGE**2) + np.vecdot(exponents, exponents)
        return basis, amplitudes[..., 0], residuals, cost

    def linearise() -> tuple[Floats, Floats]:
        jacobian[:, :terms] = basis
        np.multiply((batch.owners * amplitudes[..., None]).mT @ basis, features, out=jacobian[:, terms:])
        variance = np.vecdot(residuals, residuals)[:, None] / count
        curvature = jacobian @ jacobian.mT
        curvature[:, slots, slots] += variance
        downhill = jacobian @ residuals[..., None]
        downhill[:, terms:, 0] -= variance * exponents
        return _steadied(curvature), downhill

    exponents = batch.start.copy()
    basis, amplitudes, residuals, cost = project(exponents)
    reach = np.ones(len(cost))
    for _ in range(_STEPS if batch.owners.any() else 0):
        step = np.linalg.solve(*linearise())[:, terms:, 0]
        step *= (reach / np.maximum(np.abs(step).max(axis=1) / _LONGEST_STEP, 1))[:, None]
        trial = (exponents + step, *project(exponents + step))
        failed = np.flatnonzero(~(trial[-1] < cost))
        for kept, tried in zip((exponents, basis, amplitudes, residuals, cost), trial, strict=True):
            tried[failed] = kept[failed]
        exponents, basis, amplitudes, residuals, cost = trial
        reach[failed] *= _AFTER_FAILED_STEP
    covariance = np.linalg.inv(linearise()[0])
    left_out = _left_out(jacobian, covariance, residuals, rows)
    return Fits(batch, amplitudes, exponents, jacobian, covariance, residuals, left_out)


def _steadied(gram: Floats) -> Floats:
    diagonal = np.einsum("...ii->...i", gram)
    diagonal += _RIDGE * diagonal + (diagonal == 0)
    return gram


def _left_out(jacobian: Floats, covariance: Floats, residuals: Floats, rows: Rows) -> Floats:
    """A block's mean residual grows by 1 / (1 - h), where h = m g'Vg for its m rows' mean gradient g.

    For single rows and replicates that is the linearised PRESS residual (Allen 1974). For a group, it takes
    back what the fit learned of the group's own level.
    """
    gradients = rows.block_means(jacobian)
    leverages = rows.block_sizes * np.einsum("fcb,fcb->fb", covariance @ gradients, gradients)
    growth = 1 / np.maximum(1 - leverages, _LEAST_SPARE) - 1
    learned = np.repeat(rows.block_means(residuals) * growth, rows.block_sizes, axis=1)
    return residuals[:, : rows.measured] + learned
