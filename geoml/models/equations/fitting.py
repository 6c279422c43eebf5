"""Fitting many forms at once. Forms are on the first axis of every array, and rows on the last."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from geoml.arrays import Floats, Ints
from geoml.models.equations.features import ONE, Library
from geoml.models.equations.form import Draft
from geoml.models.linear.stepwise import FEW_GROUPS

_STEPS = 4
_RIDGE = 1e-10  # keeps a singular system solvable
_LONGEST_STEP = 1.0  # in an exponent of a standardised feature
_AFTER_FAILED_STEP = 0.3
_LARGEST_EXPONENT = 30.0
_LEAST_SPARE = 1e-3  # 1 - leverage, of a block that decides a coefficient alone


@dataclass(frozen=True)
class Rows:
    """What is fitted, with the rows of a block next to each other."""

    y: Floats  # the target, or its logarithm, in multiples of `unit`
    unit: float
    root_weights: Floats
    block_sizes: Ints

    @property
    def has_few_blocks(self) -> bool:
        return len(self.block_sizes) < FEW_GROUPS

    @cached_property
    def _block_starts(self) -> Ints:
        return np.cumsum(self.block_sizes) - self.block_sizes

    def block_means(self, values: Floats) -> Floats:
        if len(self.block_sizes) == len(self.y):
            return values
        return np.add.reduceat(values, self._block_starts, axis=-1) / self.block_sizes


class Fitted(NamedTuple):
    """One form at its optimum. Coefficients are the terms' a, and then their b."""

    draft: Draft
    amplitudes: Floats  # the a
    jacobian: Floats  # (coefficients, rows), weighted
    covariance: Floats  # (J'J + prior)^-1
    residuals: Floats  # weighted
    left_out: Floats  # the residuals, were each block left out


class _Batch:
    """Forms padded to the same numbers of terms and exponents."""

    def __init__(self, drafts: Sequence[Draft], library: Library, rows: Rows) -> None:
        self.terms = max(map(len, drafts))
        slots = max(sum(map(len, draft.values())) for draft in drafts)
        self.multiplied = np.zeros((len(drafts), self.terms, len(rows.y)))
        self.owners = np.zeros((len(drafts), self.terms, slots))  # 1 where the exponent is the term's
        self.start = np.zeros((len(drafts), slots))
        places = np.full((len(drafts), slots), ONE)
        for number, draft in enumerate(drafts):
            slot = 0
            for index, (term, exponents) in enumerate(draft.items()):
                self.multiplied[number, index] = rows.root_weights
                for place in term.multipliers:
                    self.multiplied[number, index] *= library.scaled[place]
                if exponents:
                    own = slice(slot, slot + len(exponents))
                    self.owners[number, index, own] = 1
                    self.start[number, own] = exponents
                    places[number, own] = term.exponents
                    slot = own.stop
        self.features = library.standard[places]
        self.wanted = rows.y * rows.root_weights

    def project(self, exponents: Floats) -> tuple[Floats, Floats, Floats]:
        """The terms without their a, the best a, and the residuals."""
        powers = (self.owners * exponents[:, None]) @ self.features
        basis = self.multiplied * np.exp(np.minimum(powers, _LARGEST_EXPONENT))
        amplitudes = np.linalg.solve(_steadied(basis @ basis.mT), (basis @ self.wanted)[..., None])
        return basis, amplitudes[..., 0], self.wanted - (amplitudes.mT @ basis)[:, 0]

    def jacobian(self, basis: Floats, amplitudes: Floats) -> Floats:
        by_exponent = ((self.owners * amplitudes[..., None]).mT @ basis) * self.features
        return np.concatenate([basis, by_exponent], axis=1)


def fit_drafts(drafts: Sequence[Draft], library: Library, rows: Rows) -> list[Fitted]:
    """Gauss-Newton with variable projection, on n ln(RSS) + sum of b².

    The last part is a standard normal prior on each b: one SD of a feature seldom moves a term by more than
    a factor of e. It keeps a form from fitting a few rows with a steep power.
    """
    batch = _Batch(drafts, library, rows)
    count = len(rows.y)
    exponents = batch.start
    basis, amplitudes, residuals = batch.project(exponents)
    reach = np.ones(len(drafts))
    slots = batch.terms + np.arange(exponents.shape[1])

    def cost(residuals: Floats, exponents: Floats) -> Floats:
        return count * np.log(np.vecdot(residuals, residuals) + _RIDGE**2) + np.vecdot(exponents, exponents)

    def linearise() -> tuple[Floats, Floats, Floats]:
        jacobian = batch.jacobian(basis, amplitudes)
        variance = np.vecdot(residuals, residuals)[:, None] / count
        curvature = jacobian @ jacobian.mT
        curvature[:, slots, slots] += variance
        downhill = jacobian @ residuals[..., None]
        downhill[:, slots, 0] -= variance * exponents
        return jacobian, _steadied(curvature), downhill

    for _ in range(_STEPS if len(slots) else 0):
        step = np.linalg.solve(*linearise()[1:])[:, slots, 0]
        step *= (reach / np.maximum(np.abs(step).max(axis=1) / _LONGEST_STEP, 1))[:, None]
        trial = (exponents + step, *batch.project(exponents + step))
        better = cost(trial[-1], trial[0]) < cost(residuals, exponents)
        for kept, tried in zip((exponents, basis, amplitudes, residuals), trial, strict=True):
            kept[better] = tried[better]
        reach = np.where(better, np.minimum(2 * reach, 1), reach * _AFTER_FAILED_STEP)
    jacobian, curvature, _ = linearise()
    covariance = np.linalg.inv(curvature)
    left_out = _left_out(jacobian, covariance, residuals, rows)
    fits = []
    for number, draft in enumerate(drafts):
        values = iter(exponents[number].tolist())
        fitted = {term: tuple(next(values) for _ in term.exponents) for term in draft}
        own = [*range(len(draft)), *slots[: sum(map(len, draft.values()))]]
        fits.append(
            Fitted(
                fitted,
                amplitudes[number, : len(draft)],
                jacobian[number, own],
                covariance[number, own][:, own],
                residuals[number],
                left_out[number],
            )
        )
    return fits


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
    return residuals + np.repeat(rows.block_means(residuals) * growth, rows.block_sizes, axis=1)
