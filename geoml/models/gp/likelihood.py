"""The marginal likelihood of a Gaussian process, and its gradient.

With W = K^-1 - a a' and a = K^-1 z, the negative log likelihood changes by sum(W * dK) / 2. Every part of K
depends on the rows through a few coordinates, so one matrix product gives the slopes of all of them.
"""

from dataclasses import dataclass

import numpy as np

from geoml.arrays import Floats, Ints, Mask
from geoml.models.gp.priors import Values
from geoml.models.gp.scaling import Powered, Powers
from geoml.predictors.kernel import correlation, smooth_coordinates, squared_distances

# Keeps K positive definite on data without noise.
JITTER = 1e-7
_HOPELESS = 1e12


@dataclass(frozen=True)
class Patch:
    """Nearby rows. Patches are taken as independent, which makes the cost linear in the number of rows."""

    rows: Ints
    same_block: tuple[Ints, ...]
    gaps: Floats | None  # (columns, pairs of rows): distances on the rough part's scale

    @classmethod
    def of(cls, rows: Ints, blocks: Ints, places: Floats | None) -> "Patch":
        gaps = None
        if places is not None:
            # Single precision halves the time, and the rough part is too well conditioned to mind.
            at = places[:, rows].astype(np.float32)
            gaps = np.abs(at[:, :, None] - at[:, None, :]).reshape(len(at), -1)
        return cls(rows, np.nonzero(blocks[rows, None] == blocks[rows]), gaps)


def smooth_scales(values: Values) -> tuple[Floats, Floats]:
    """The inverse length scale of each column, and the learned directions as columns."""
    scales = np.exp(values["scales"] + values["common_scale"])
    return scales, values["directions"].reshape(len(scales), -1)


def noise_variances(values: Values, Z: Floats) -> Floats:
    trend = Z @ values["noise_slopes"] if values["noise_slopes"].size else np.zeros(len(Z))
    return np.exp(values["noise"] + np.clip(trend, -12, 12))


class Likelihood:
    """Called with hyperparameters, gives the negative log likelihood and its slopes."""

    def __init__(self, kernel: str, inputs: Powers, bent: Mask, target: Powers, patches: list[Patch]) -> None:
        self.kernel, self.inputs, self.bent, self.target, self.patches = kernel, inputs, bent, target, patches
        self.plain = inputs.at(np.ones(len(bent))).values
        rows = len(self.plain)
        self.noise_factors = np.ones(rows)
        # From the latest call: each row's error when left out, and its expected squared noise given all rows.
        self.left_out_errors, self.noise_squares = np.zeros(rows), np.zeros(rows)

    def warped(self, values: Values) -> Powered:
        powers = np.ones(len(self.bent))
        powers[self.bent] = values["input_powers"]
        return self.inputs.at(powers)

    def __call__(self, values: Values) -> tuple[float, Values]:
        inputs, target = self.warped(values), self.target.at(values["target_power"])
        noise = noise_variances(values, self.plain) * self.noise_factors
        slopes = {name: np.zeros_like(value) for name, value in values.items()}
        # The Jacobian of the target's scale; the rest of it is constant, since its logarithms sum to zero.
        total = len(noise) * float(np.log(target.warp.spread[0]))
        slopes["target_power"] += len(noise) * target.log_spread_slopes
        for patch in self.patches:
            total += self._add_patch(patch, values, inputs, target, noise[patch.rows], slopes)
        return total, slopes

    def _add_patch(
        self, patch: Patch, values: Values, inputs: Powered, target: Powered, noise: Floats, slopes: Values
    ) -> float:
        rows = patch.rows
        Z, z = inputs.values[rows], target.values[rows, 0]
        smooth, rough = _Smooth(self.kernel, values, Z), patch.gaps is not None and _Rough(values, patch.gaps)
        linear, shared = np.exp(values["linear_variance"]), np.exp(values["block_variance"]).sum()
        K = (linear * Z) @ Z.T + 1
        K += smooth.variance * smooth.correlation
        if rough:
            K += rough.covariance.reshape(K.shape)
        K[patch.same_block] += shared
        K.flat[:: len(K) + 1] += noise + JITTER
        if (inverted := _invert(K)) is None:
            return _HOPELESS
        W, half_log_determinant = inverted
        a = W @ z
        self.left_out_errors[rows] = a / W.diagonal()
        W -= np.outer(a, a)
        by_noise = W.diagonal() * noise / 2
        self.noise_squares[rows] = noise * (1 - 2 * by_noise)

        by_row = linear * (W @ Z)
        slopes["linear_variance"] += np.vdot(by_row, Z) / 2
        by_row += smooth.add_slopes(W, slopes)
        if rough:
            rough.add_slopes(W, slopes)
        slopes["input_powers"] += (by_row * inputs.slopes[rows]).sum(axis=0)[self.bent]
        slopes["target_power"] += a @ target.slopes[rows]
        slopes["block_variance"] += shared * W[patch.same_block].sum() / 2
        slopes["noise"] += by_noise.sum()
        if slopes["noise_slopes"].size:
            slopes["noise_slopes"] += by_noise @ self.plain[rows]
        return half_log_determinant + float(a @ z) / 2


class _Smooth:
    def __init__(self, kernel: str, values: Values, Z: Floats) -> None:
        self.Z, self.variance = Z, np.exp(values["smooth_variance"])
        self.scales, self.directions = smooth_scales(values)
        self.points = smooth_coordinates(Z, self.scales, self.directions)
        squared = squared_distances(self.points, self.points)
        squared.flat[:: len(Z) + 1] = 0
        self.correlation, self.falloff = correlation(kernel, squared)

    def add_slopes(self, W: Floats, slopes: Values) -> Floats:
        """Adds those of its own hyperparameters, and returns the slopes against the warped rows."""
        pull = W * self.falloff
        by_point = self.variance * (pull @ self.points - pull.sum(axis=1)[:, None] * self.points)
        along_columns, along_directions = by_point[:, : len(self.scales)], by_point[:, len(self.scales) :]
        by_scale = (along_columns * self.Z).sum(axis=0) * self.scales
        slopes["scales"] += by_scale
        slopes["common_scale"] += by_scale.sum()
        slopes["directions"] += (self.Z.T @ along_directions).ravel()
        slopes["smooth_variance"] += self.variance * np.vdot(W, self.correlation) / 2
        return along_columns * self.scales + along_directions @ self.directions.T


class _Rough:
    def __init__(self, values: Values, gaps: Floats) -> None:
        self.gaps, self.scales = gaps, np.exp(values["rough_scales"]).astype(gaps.dtype)
        self.covariance = np.exp(float(values["rough_variance"][0]) - self.scales @ gaps)

    def add_slopes(self, W: Floats, slopes: Values) -> None:
        pull = W.ravel() * self.covariance
        slopes["rough_variance"] += pull.sum() / 2
        slopes["rough_scales"] -= (self.gaps @ pull.astype(self.gaps.dtype)) * self.scales / 2


def _invert(K: Floats) -> tuple[Floats, float] | None:
    """K^-1 and half of ln det K, overwriting K; None if rounding has left it indefinite."""
    from scipy.linalg.lapack import dpotrf, dpotri

    root, failed = dpotrf(K.T, lower=True, overwrite_a=True)
    if failed:
        return None
    half_log_determinant = float(np.log(root.diagonal()).sum())
    triangle = dpotri(root, lower=True, overwrite_c=True)[0]
    inverse = np.add(triangle, triangle.T, order="C")
    inverse.flat[:: len(K) + 1] /= 2
    return inverse, half_log_determinant
