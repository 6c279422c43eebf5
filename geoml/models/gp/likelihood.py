"""How likely the rows are under the hyperparameters of a Gaussian process, and the gradient of that.

A loss changes with the covariance K by sum(W * dK) / 2, where W is its `by_covariance`. Every part of K
depends on the rows through a few coordinates, so one matrix product gives all derivatives.
"""

from dataclasses import dataclass

import numpy as np

from geoml.arrays import Floats, Ints, Mask, blocks_by_size
from geoml.models.gp.losses import Solved, left_out_loss, marginal_loss
from geoml.models.gp.params import GaussianParams
from geoml.models.gp.priors import Hyperparameters
from geoml.models.gp.scaling import Powered, Powers
from geoml.predictors.distances import squared_distances
from geoml.predictors.kernel import correlation, smooth_coordinates

# Keeps K positive definite on data without noise.
JITTER = 1e-7
_HOPELESS = 1e12  # the loss where K cannot be inverted
_MOST_NOISE_TREND = 12  # in the logarithm of a variance


@dataclass(frozen=True)
class Patch:
    """Nearby rows. Patches are taken as independent, which makes the cost linear in the number of rows."""

    rows: Ints
    same_block: tuple[Ints, ...]
    blocks_by_size: list[Ints]
    gaps: Floats | None  # (columns, pairs of rows): distances on the rough part's scale

    @classmethod
    def of(cls, rows: Ints, blocks: Ints, places: Floats | None) -> "Patch":
        gaps = None
        if places is not None:
            # Single precision halves the time, and the rough part is too well conditioned to mind.
            at = places[:, rows].astype(np.float32)
            gaps = np.abs(at[:, :, None] - at[:, None, :]).reshape(len(at), -1)
        return cls(rows, np.nonzero(blocks[rows, None] == blocks[rows]), blocks_by_size(blocks[rows]), gaps)


def smooth_scales(values: Hyperparameters) -> tuple[Floats, Floats]:
    """The inverse length scale of each column, and the learned directions as columns."""
    scales = np.exp(values["scales"] + values["common_scale"])
    return scales, values["directions"].reshape(len(scales), -1)


def noise_variances(values: Hyperparameters, Z: Floats) -> Floats:
    """exp(noise + Z noise_slopes) for each row. Constant noise has no slopes."""
    trend = np.zeros(len(Z))
    if values["noise_slopes"].size:
        trend = np.clip(Z @ values["noise_slopes"], -_MOST_NOISE_TREND, _MOST_NOISE_TREND)
    return np.exp(values["noise"] + trend)


class Likelihood:
    """Called with hyperparameters, gives the loss that `params.objective` names, and its gradient."""

    def __init__(
        self,
        params: GaussianParams,
        inputs: Powers,
        powered_columns: Mask,
        target: Powers,
        patches: list[Patch],
    ) -> None:
        self.params = params
        self.inputs = inputs
        self.powered_columns = powered_columns
        self.target = target
        self.patches = patches
        self.plain = inputs.at(np.ones(len(powered_columns))).values
        rows = len(self.plain)
        self.noise_factors = np.ones(rows)
        # From the latest call: each row's error when left out, and its expected squared noise given all rows.
        self.left_out_errors = np.zeros(rows)
        self.noise_squares = np.zeros(rows)

    def warped(self, values: Hyperparameters) -> Powered:
        powers = np.ones(len(self.powered_columns))
        powers[self.powered_columns] = values["input_powers"]
        return self.inputs.at(powers)

    def __call__(self, values: Hyperparameters) -> tuple[float, Hyperparameters]:
        inputs = self.warped(values)
        target = self.target.at(values["target_power"])
        noise = noise_variances(values, self.plain) * self.noise_factors
        gradient = {name: np.zeros_like(value) for name, value in values.items()}
        # The Jacobian of the target's scale; the rest of it is constant, since its logarithms sum to zero.
        total = len(noise) * float(np.log(target.warp.spread[0]))
        gradient["target_power"] += len(noise) * target.log_spread_derivatives
        for patch in self.patches:
            total += self._add_patch(patch, values, inputs, target, noise[patch.rows], gradient)
        return total, gradient

    def _add_patch(
        self,
        patch: Patch,
        values: Hyperparameters,
        inputs: Powered,
        target: Powered,
        noise: Floats,
        gradient: Hyperparameters,
    ) -> float:
        """The patch's loss. Its derivatives are added to `gradient`."""
        from scipy.linalg.blas import dgemm

        rows = patch.rows
        Z = inputs.values[rows]
        z = target.values[rows, 0]
        smooth = _SmoothPart(self.params.kernel, values, Z)
        rough = None if patch.gaps is None else _RoughPart(values, patch.gaps)
        linear = np.exp(values["linear_variance"])
        shared = np.exp(values["block_variance"]).sum()

        # BLAS updates a symmetric matrix in place through its transpose.
        features = np.column_stack([np.sqrt(linear) * Z, np.ones(len(Z))])
        K = smooth.variance * smooth.correlation
        K = dgemm(1.0, features.T, features.T, beta=1.0, c=K.T, trans_a=True, overwrite_c=True).T
        if rough:
            K += rough.covariance.reshape(K.shape)
        K[patch.same_block] += shared
        K.flat[:: len(K) + 1] += noise + JITTER
        solved = _solve(K, z)
        if solved is None:
            return _HOPELESS

        precisions = solved.inverse.diagonal()
        self.left_out_errors[rows] = solved.weights / precisions
        self.noise_squares[rows] = noise + noise**2 * (solved.weights**2 - precisions)
        if self.params.objective == "left_out":
            loss, W, by_target = left_out_loss(solved, patch.blocks_by_size)
        else:
            loss, W, by_target = marginal_loss(solved, z)

        # Each `by_x` is the derivative of the loss by x, or by ln x for a variance or a scale.
        by_noise = W.diagonal() * noise / 2
        by_row = linear * (W @ Z)
        gradient["linear_variance"] += np.vdot(by_row, Z) / 2
        by_row += smooth.add_gradient(W, gradient)
        if rough:
            rough.add_gradient(W, gradient)
        gradient["input_powers"] += (by_row * inputs.derivatives[rows]).sum(axis=0)[self.powered_columns]
        gradient["target_power"] += by_target @ target.derivatives[rows]
        gradient["block_variance"] += shared * W[patch.same_block].sum() / 2
        gradient["noise"] += by_noise.sum()
        if gradient["noise_slopes"].size:
            gradient["noise_slopes"] += by_noise @ self.plain[rows]
        return loss


class _SmoothPart:
    """variance x the kernel of the distance between scaled rows, with learned directions beside them."""

    def __init__(self, kernel: str, values: Hyperparameters, Z: Floats) -> None:
        self.Z = Z
        self.variance = np.exp(values["smooth_variance"])
        self.scales, self.directions = smooth_scales(values)
        self.points = smooth_coordinates(Z, self.scales, self.directions)
        squared = squared_distances(self.points, self.points)
        squared.flat[:: len(Z) + 1] = 0
        self.correlation, self.falloff = correlation(kernel, squared)

    def add_gradient(self, W: Floats, gradient: Hyperparameters) -> Floats:
        """Adds the derivatives by its own hyperparameters, and returns those by the warped rows."""
        weighted = W * self.falloff
        by_point = self.variance * (weighted @ self.points - weighted.sum(axis=1)[:, None] * self.points)
        along_columns = by_point[:, : len(self.scales)]
        along_directions = by_point[:, len(self.scales) :]
        by_scale = (along_columns * self.Z).sum(axis=0) * self.scales
        gradient["scales"] += by_scale
        gradient["common_scale"] += by_scale.sum()
        gradient["directions"] += (self.Z.T @ along_directions).ravel()
        gradient["smooth_variance"] += self.variance * np.vdot(W, self.correlation) / 2
        return along_columns * self.scales + along_directions @ self.directions.T


class _RoughPart:
    """variance x exp(-sum of scale x gap over the columns), for each pair of rows."""

    def __init__(self, values: Hyperparameters, gaps: Floats) -> None:
        self.gaps = gaps
        self.scales = np.exp(values["rough_scales"]).astype(gaps.dtype)
        self.covariance = np.exp(float(values["rough_variance"][0]) - self.scales @ gaps)

    def add_gradient(self, W: Floats, gradient: Hyperparameters) -> None:
        weighted = W.ravel().astype(self.gaps.dtype)
        weighted *= self.covariance
        gradient["rough_variance"] += weighted.sum() / 2
        gradient["rough_scales"] -= (self.gaps @ weighted) * self.scales / 2


def _solve(K: Floats, z: Floats) -> Solved | None:
    """It overwrites K. None if rounding has left that indefinite."""
    from scipy.linalg.lapack import dpotrf, dpotri

    root, failed = dpotrf(K.T, lower=True, overwrite_a=True)
    if failed:
        return None
    half_log_determinant = float(np.log(root.diagonal()).sum())
    triangle = dpotri(root, lower=True, overwrite_c=True)[0]
    inverse = np.add(triangle, triangle.T, order="C")
    inverse.flat[:: len(K) + 1] /= 2
    return Solved(inverse, inverse @ z, half_log_determinant)
