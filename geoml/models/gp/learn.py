"""From rows to the hyperparameters of a Gaussian process."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from geoml.arrays import Floats, Ints
from geoml.models.base import Sample
from geoml.models.gp.likelihood import Likelihood, Patch, noise_variances, smooth_scales
from geoml.models.gp.params import GaussianParams
from geoml.models.gp.priors import Hyperparameters, Prior, default_priors, most_probable, prior_means
from geoml.models.gp.scaling import Powers, fit_spacing, input_shifts
from geoml.models.linear.ridge_path import RidgePath
from geoml.predictors.kernel import Covariance
from geoml.predictors.warp import Spacing

# Rows in a patch at most. Where many rows inform the search, smaller patches do as well in less time.
_PATCH_ROWS = 250
_SMALL_PATCH_ROWS = 170
_MANY_ROWS = 500
_LEAST_BLOCKS_TO_LEAVE_OUT = 4
_POWER_METHOD_STEPS = 10  # the longest axis of a patch need not be exact
_GAIN_PER_ROW = 1e-4  # in log likelihood; the search stops at less
# A prior this narrow holds a value fixed.
_HELD = 1e-9
# Degrees of freedom of Student's t under `noise: heavy_tailed`.
_TAIL = 4
_LOG_OF_NO_VARIANCE = -30.0
_POWER_SD = 0.082  # of the target's power; six of them keep it between 0 and 1
_ZERO_SHIFT = 1e-30  # a share of the largest target, added so that a zero has a logarithm
# How the learned directions start.
_RIDGE_PENALTY_PER_ROW = 0.05
_FIRST_LENGTH = 0.4
_OTHER_LENGTH = 0.15


@dataclass(frozen=True)
class Learned:
    """Variances are of the target raised to `power` and standardised."""

    covariance: Covariance
    power: float
    noise: Floats  # of each row
    block_variance: float
    scatter: float  # the root mean square error of a row left out
    count: int  # of hyperparameters


def leading_columns(params: GaussianParams, sample: Sample, columns: Ints, search_rows: Ints) -> Ints:
    """The `max_columns` that matter most to a first fit, in which only length scales can explain anything."""
    if params.max_columns is None or len(columns) <= params.max_columns:
        return columns
    simple = GaussianParams(rough=False, warp_inputs=False, warp_target=params.warp_target)
    covariance = learn(simple, sample, columns, search_rows, linear=False).covariance
    reach = covariance.points(sample.X[search_rows]).smooth.std(axis=0)
    return np.sort(columns[np.argsort(-reach, kind="stable")[: params.max_columns]])


def learn(
    params: GaussianParams, sample: Sample, columns: Ints, search_rows: Ints, linear: bool = True
) -> Learned:
    """Search on `search_rows`, in which the target and these `columns` must vary."""
    X = sample.X[np.ix_(search_rows, columns)]
    blocks = sample.blocks[search_rows]
    block_count = len(np.unique(blocks))
    if block_count < _LEAST_BLOCKS_TO_LEAVE_OUT:  # so few errors would hide what the rows show within a block
        params = params.model_copy(update={"objective": "likelihood"})
    indicator = np.array([sample.levels[column] is not None for column in columns])
    inputs = Powers.of(X, input_shifts(X), indicator)
    # A power changes nothing in a column of two values.
    powered_columns = params.warp_inputs & ((inputs.low < X) & (inputs.high > X)).any(axis=0)
    target, power_prior = _target(sample.y, search_rows, params.warp_target)
    spacing = fit_spacing(X, indicator) if params.rough else None
    places = spacing.apply(X) if spacing else None
    plain = inputs.at(np.ones(len(columns)))
    patch_rows = _PATCH_ROWS if len(X) <= _MANY_ROWS else _SMALL_PATCH_ROWS
    pieces = _nearby(plain.values, np.arange(len(X)), patch_rows)
    patches = [Patch.of(rows, blocks, places) for rows in pieces]
    likelihood = Likelihood(params, inputs, powered_columns, target, patches)

    replicated = block_count < len(search_rows)
    priors = default_priors(params, len(search_rows), len(columns), int(powered_columns.sum()), replicated)
    if not linear:
        priors["linear_variance"] = Prior(1, _LOG_OF_NO_VARIANCE, _HELD)
    values = _search(params, likelihood, priors | {"target_power": power_prior})

    power = power_prior.mean
    if power_prior.sd > _HELD:
        power = float(values["target_power"][0])
    noise = noise_variances(values, plain.warp.apply(sample.X[:, columns]))
    noise[search_rows] *= likelihood.noise_factors
    return Learned(
        covariance=_covariance(params.kernel, columns, likelihood, values, spacing),
        power=power,
        noise=noise,
        block_variance=float(np.exp(values["block_variance"]).sum()),
        scatter=float(np.sqrt(np.mean(likelihood.left_out_errors**2))),
        count=sum(value.size for value in values.values()),
    )


def _target(y: Floats, search_rows: Ints, warped: bool) -> tuple[Powers, Prior]:
    """The target, and the prior on its power: about a square root, or near 0 or 1 if the rows insist."""
    column = y[search_rows, None]
    not_indicator = np.array([False])
    if not warped or y.min() < 0:
        shift = np.ptp(y) - y.min(keepdims=True)
        return Powers.of(column, shift, not_indicator), Prior(1, mean=1.0, sd=_HELD)
    target = Powers.of(column, np.array([_ZERO_SHIFT * y.max()]), not_indicator)
    if y.min() == 0:  # the likelihood then grows without end as the power falls
        return target, Prior(1, mean=0.5, sd=_HELD)
    return target, Prior(1, mean=0.5, sd=_POWER_SD, curvature=len(search_rows) / 2)


def _nearby(Z: Floats, rows: Ints, most: int) -> list[Ints]:
    """`rows`, cut across their longest axis until no piece has more than `most`."""
    pieces = ceil(len(rows) / most)
    if pieces == 1:
        return [rows]
    centred = Z[rows] - Z[rows].mean(axis=0)
    along = centred @ centred[np.linalg.norm(centred, axis=1).argmax()]
    for _ in range(_POWER_METHOD_STEPS):
        along = centred @ (along @ centred) / (np.abs(along).max() or 1)
    ordered = rows[np.argsort(along, kind="stable")]
    cut = len(rows) * (pieces // 2) // pieces
    return _nearby(Z, ordered[:cut], most) + _nearby(Z, ordered[cut:], most)


def _search(params: GaussianParams, likelihood: Likelihood, priors: dict[str, Prior]) -> Hyperparameters:
    values = prior_means(priors)
    if params.directions:
        values["directions"] = _first_directions(likelihood, values, params.directions)
    tolerance = _GAIN_PER_ROW * len(likelihood.plain)
    if params.noise != "heavy_tailed":
        return most_probable(likelihood, priors, values, params.iterations, tolerance)
    # Outliers are discounted first, or the search would shorten the length scales to pass through them.
    for _ in range(2):
        _discount_outliers(likelihood, values)
        values = most_probable(likelihood, priors, values, ceil(params.iterations / 2), tolerance)
    _discount_outliers(likelihood, values)
    return values


def _discount_outliers(likelihood: Likelihood, values: Hyperparameters) -> None:
    """Expectation-maximisation for Student's t: a row far from what the others predict gets more noise.

    With v degrees of freedom, a row's noise is multiplied by (v + E[e^2] / noise) / (v + 1), the inverse of
    its expected precision (Lange, Little and Taylor 1989).
    """
    for _ in range(2):
        likelihood(values)
        likelihood.noise_factors = (_TAIL + likelihood.noise_squares / np.exp(values["noise"])) / (_TAIL + 1)


def _first_directions(likelihood: Likelihood, values: Hyperparameters, count: int) -> Floats:
    """Ridge coefficients, then the axes of most curvature. Started at zero, no direction would move."""
    Z = likelihood.warped(values).values
    z = likelihood.target.at(values["target_power"]).values[:, 0]
    coefficients = RidgePath(Z, z).coefficients(_RIDGE_PENALTY_PER_ROW * len(Z))
    curvatures, axes = np.linalg.eigh((Z.T * (z - Z @ coefficients)) @ Z)
    others = axes[:, np.resize(np.argsort(-np.abs(curvatures)), count - 1)]
    return np.column_stack([_FIRST_LENGTH * coefficients, _OTHER_LENGTH * others]).ravel()


def _covariance(
    kernel: str, columns: Ints, likelihood: Likelihood, values: Hyperparameters, spacing: Spacing | None
) -> Covariance:
    def variance(part: str) -> float:
        return float(np.exp(values[f"{part}_variance"]).sum())

    if spacing:
        spacing = Spacing(spacing.knots, spacing.places * np.exp(values["rough_scales"])[:, None])
    scales, directions = smooth_scales(values)
    return Covariance(
        columns=columns,
        warp=likelihood.warped(values).warp,
        linear_variance=variance("linear"),
        kernel=kernel,
        smooth_variance=variance("smooth"),
        scales=scales,
        directions=directions,
        rough_variance=variance("rough"),
        spacing=spacing,
    )
