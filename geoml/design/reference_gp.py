"""A Gaussian process on a run's rows, held-out ones too, which knows how sure it is at each setting.

It is the kind `gp` with its whole posterior kept. On a power z of the target, standardised,

    z = f(x) + b + e,

where f is the law, b is shared by the rows of one mix or group, and e is a specimen's own scatter. Equation
numbers are those of Rasmussen and Williams (2006), Gaussian Processes for Machine Learning.

Rows that lie on a line make a process sure of that line far beyond them, though no row can show that the law
goes on. So past each end of each input, f has a further term c d^2, where d is the distance in tested ranges
and c is standard normal: one range out, the law may have bent away by one SD of the results.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from geoml.arrays import Floats, Ints, sample_rows
from geoml.errors import UserError
from geoml.models.base import Sample
from geoml.models.gp.learn import learn
from geoml.models.gp.likelihood import JITTER
from geoml.models.gp.params import GaussianParams
from geoml.models.preprocessing import Transform, fit_encoding
from geoml.optimizers.settings import OptimizerSettings
from geoml.predictors.kernel import Points
from geoml.runs.folder import Run

_MOST_ROWS = 800  # the cost is cubic
_PARAMS = GaussianParams(kernel="matern52", rough=False)


class LawPosterior(NamedTuple):
    """Of the law f at some settings."""

    mean: Floats
    variance: Floats
    points: Points
    explained: Floats  # (settings, rows): L^-1 c, where L L' = K and c is the covariance with the rows
    bends: Floats  # (settings, ends of the inputs): d^2


@dataclass(frozen=True)
class _Power:
    """sign(y) |y / unit|^power, standardised. The sign lets a bound pass 0 without losing its order."""

    power: float
    unit: float
    centre: float = 0.0
    spread: float = 1.0

    def forward(self, y: Floats) -> Floats:
        return (np.sign(y) * np.abs(y / self.unit) ** self.power - self.centre) / self.spread

    def back(self, z: Floats) -> Floats:
        powered = self.centre + self.spread * z
        return self.unit * np.sign(powered) * np.abs(powered) ** (1 / self.power)


class ReferenceGP:
    def __init__(self, run: Run, label: str) -> None:
        from scipy.linalg import solve_triangular

        schema = run.models.schema
        X, measured = run.matrix.X, run.matrix.y
        seen = sample_rows(len(X), _MOST_ROWS)
        self._encoding = fit_encoding(X[seen], schema.inputs, Transform())
        Z = self._encoding.apply(X[seen])
        y = schema.scale.forward(measured[seen]) + run.site_correction(label, X[seen])
        blocks = run.table("rows")["block"].to_numpy()[seen]
        varying = np.flatnonzero(np.ptp(Z, axis=0))
        if not len(varying) or not np.ptp(y):
            raise UserError(f"No input is seen to move {schema.target.name}, so there is nothing to choose.")

        params = _PARAMS.model_copy(update={"warp_target": not schema.scale.log})
        learned = learn(params, self._sample(Z, y, blocks), varying, np.arange(len(y)))
        unit = float(np.abs(y).max())
        powered = _Power(learned.power, unit).forward(y)
        self.power = _Power(learned.power, unit, float(powered.mean()), float(powered.std()))
        self.scatter = float(learned.noise.mean()) + learned.block_variance + JITTER  # the variance of b + e

        self._prior = learned.covariance
        self._rows = self._prior.points(Z)
        K = self._prior.between(self._rows, self._rows) + np.diag(learned.noise + JITTER)
        K[blocks[:, None] == blocks] += learned.block_variance
        self._whitener = solve_triangular(np.linalg.cholesky(K), np.eye(len(K)), lower=True).T
        self._whitened = self.power.forward(y) @ self._whitener
        self._varying = varying
        self._low = Z[:, varying].min(axis=0)
        self._span = np.ptp(Z[:, varying], axis=0)

    def posterior(self, X: Floats) -> LawPosterior:
        """The mean is c' K^-1 z, and the variance is the prior's less c' K^-1 c (2.25 and 2.26)."""
        prior = self._prior
        Z = self._encoding.apply(X)
        points = prior.points(Z)
        explained = prior.between(points, self._rows) @ self._whitener
        prior_variance = 1 + prior.smooth_variance + prior.linear_variance * (points.warped**2).sum(axis=1)
        variance = np.maximum(prior_variance - (explained**2).sum(axis=1), JITTER)
        shares = (Z[:, self._varying] - self._low) / self._span
        bends = np.maximum(np.hstack([-shares, shares - 1]), 0) ** 2
        variance += (bends**2).sum(axis=1)
        return LawPosterior(explained @ self._whitened, variance, points, explained, bends)

    def covariance(self, first: LawPosterior, second: LawPosterior) -> Floats:
        """Of the law between two sets of settings (2.24)."""
        prior = self._prior.between(first.points, second.points) + first.bends @ second.bends.T
        return prior - first.explained @ second.explained.T

    def place(self, X: Floats) -> Floats:
        """Rows as points, which are the farther apart the more their results may differ."""
        return self._prior.points(self._encoding.apply(X)).smooth

    def _sample(self, Z: Floats, y: Floats, blocks: Ints) -> Sample:
        levels = tuple(None if np.isnan(level) else str(level) for level in self._encoding.level)
        return Sample(
            X=Z,
            y=y,
            names=tuple(map(str, self._encoding.source)),
            levels=levels,
            target="",
            blocks=blocks,
            grouped=False,
            rows=np.arange(len(y)),
            whole=False,
            seed=0,
            optimizer=OptimizerSettings(),
        )
