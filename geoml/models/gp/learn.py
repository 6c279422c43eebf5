"""From rows to the hyperparameters of a Gaussian process."""

from dataclasses import dataclass

import numpy as np

from geoml.arrays import Floats, Ints
from geoml.models.base import Sample
from geoml.models.gp.likelihood import Likelihood, Patch, noise_variances, smooth_scales
from geoml.models.gp.params import GaussianParams
from geoml.models.gp.priors import Prior, Values, most_probable, prior_means, priors
from geoml.models.gp.scaling import Powers, fit_spacing, input_shifts
from geoml.models.linear.ridge_path import RidgePath
from geoml.predictors.kernel import Covariance
from geoml.predictors.warp import Spacing

# Rows in a patch at most. Where many rows inform the search, smaller patches do as well in less time.
_PATCH_ROWS, _SMALL_PATCH_ROWS, _MANY_ROWS = 250, 170, 500
_GAIN_PER_ROW = 1e-4
# A prior this narrow holds a value fixed.
_HELD = 1e-9
# Degrees of freedom of Student's t under `noise: heavy_tailed`.
_TAIL = 4


@dataclass(frozen=True)
class Learned:
    """Variances are of the target raised to `power` and standardised."""

    covariance: Covariance
    power: float
    noise: Floats  # of each row
    block_variance: float
    scatter: float  # the root mean square error of a row left out
    count: int


def leading_columns(params: GaussianParams, sample: Sample, columns: Ints, seen: Ints) -> Ints:
    """The `max_columns` that matter most to a first fit, in which only length scales can explain anything."""
    if params.max_columns is None or len(columns) <= params.max_columns:
        return columns
    simple = GaussianParams(rough=False, warp_inputs=False, warp_target=params.warp_target)
    covariance = learn(simple, sample, columns, seen, linear=False).covariance
    reach = covariance.points(sample.X[seen]).smooth.std(axis=0)
    return np.sort(columns[np.argsort(-reach, kind="stable")[: params.max_columns]])


def learn(params: GaussianParams, sample: Sample, columns: Ints, seen: Ints, linear: bool = True) -> Learned:
    """Search on the rows `seen`, in which the target and these `columns` must vary."""
    X, blocks = sample.X[np.ix_(seen, columns)], sample.blocks[seen]
    indicator = np.array([sample.levels[column] is not None for column in columns])
    inputs = Powers.of(X, input_shifts(X), indicator)
    bent = params.warp_inputs & ((inputs.low < X) & (inputs.high > X)).any(axis=0)
    target, power_prior = _target(sample.y, seen, params.warp_target)
    spacing = fit_spacing(X, indicator) if params.rough else None
    places = spacing.apply(X) if spacing else None
    plain = inputs.at(np.ones(len(columns)))
    most = _PATCH_ROWS if len(seen) <= _MANY_ROWS else _SMALL_PATCH_ROWS
    pieces = _nearby(plain.values, np.arange(len(seen)), most)
    patches = [Patch.of(rows, blocks, places) for rows in pieces]
    likelihood = Likelihood(params.kernel, inputs, bent, target, patches)
    replicated = len(np.unique(blocks)) < len(seen)
    beliefs = priors(params, len(seen), len(columns), int(bent.sum()), replicated)
    if not linear:
        beliefs["linear_variance"] = Prior(1, -30.0, _HELD)
    values = _search(params, likelihood, beliefs | {"target_power": power_prior})
    noise = noise_variances(values, plain.warp.apply(sample.X[:, columns]))
    noise[seen] *= likelihood.noise_factors
    return Learned(
        _covariance(params.kernel, columns, likelihood, values, spacing),
        float(values["target_power"][0]) if power_prior.sd > _HELD else power_prior.mean,
        noise,
        float(np.exp(values["block_variance"]).sum()),
        float(np.sqrt(np.mean(likelihood.left_out_errors**2))),
        sum(value.size for value in values.values()),
    )


def _target(y: Floats, seen: Ints, warped: bool) -> tuple[Powers, Prior]:
    """The target, and the prior on its power: about a square root, or near 0 or 1 if the rows insist."""
    column, not_indicator = y[seen, None], np.array([False])
    if not warped or y.min() < 0:
        return Powers.of(column, np.ptp(y) - y.min(keepdims=True), not_indicator), Prior(1, 1.0, _HELD)
    # With zeros the likelihood grows without end as the power falls, so it is held.
    prior = Prior(1, 0.5, 0.082, len(seen) / 2) if y.min() > 0 else Prior(1, 0.5, _HELD)
    return Powers.of(column, np.array([1e-30 * y.max()]), not_indicator), prior


def _nearby(Z: Floats, rows: Ints, most: int) -> list[Ints]:
    """`rows`, cut across their longest axis until no piece has more than `most`."""
    pieces = -(-len(rows) // most)
    if pieces == 1:
        return [rows]
    centred = Z[rows] - Z[rows].mean(axis=0)
    along = centred @ centred[np.linalg.norm(centred, axis=1).argmax()]
    for _ in range(10):  # the power method; the axis need not be exact
        along = centred @ (along @ centred) / (np.abs(along).max() or 1)
    ordered = rows[np.argsort(along, kind="stable")]
    cut = len(rows) * (pieces // 2) // pieces
    return _nearby(Z, ordered[:cut], most) + _nearby(Z, ordered[cut:], most)


def _search(params: GaussianParams, likelihood: Likelihood, beliefs: dict[str, Prior]) -> Values:
    values = prior_means(beliefs)
    if params.directions:
        values["directions"] = _first_directions(likelihood, values, params.directions)
    tolerance = _GAIN_PER_ROW * len(likelihood.plain)
    if params.noise != "heavy_tailed":
        return most_probable(likelihood, beliefs, values, params.iterations, tolerance)
    # Outliers are discounted first, or the search would shorten the length scales to pass through them.
    for _ in range(2):
        _discount_outliers(likelihood, values)
        values = most_probable(likelihood, beliefs, values, -(-params.iterations // 2), tolerance)
    _discount_outliers(likelihood, values)
    return values


def _discount_outliers(likelihood: Likelihood, values: Values) -> None:
    """Expectation-maximisation for Student's t: a row far from what the others predict gets more noise."""
    for _ in range(2):
        likelihood(values)
        likelihood.noise_factors = (_TAIL + likelihood.noise_squares / np.exp(values["noise"])) / (_TAIL + 1)


def _first_directions(likelihood: Likelihood, values: Values, count: int) -> Floats:
    """The slopes of a ridge regression, then the axes of most curvature. At zero no direction would move."""
    Z, z = likelihood.warped(values).values, likelihood.target.at(values["target_power"]).values[:, 0]
    slopes = RidgePath(Z, z).coefficients(0.05 * len(Z))
    bends, axes = np.linalg.eigh((Z.T * (z - Z @ slopes)) @ Z)
    others = axes[:, np.resize(np.argsort(-np.abs(bends)), count - 1)]
    return np.column_stack([0.4 * slopes, 0.15 * others]).ravel()


def _covariance(
    kernel: str, columns: Ints, likelihood: Likelihood, values: Values, spacing: Spacing | None
) -> Covariance:
    def variance(part: str) -> float:
        return float(np.exp(values[f"{part}_variance"]).sum())

    if spacing:
        spacing = Spacing(spacing.knots, spacing.places * np.exp(values["rough_scales"])[:, None])
    warp, (scales, directions) = likelihood.warped(values).warp, smooth_scales(values)
    return Covariance(
        columns,
        warp,
        variance("linear"),
        kernel,
        variance("smooth"),
        scales,
        directions,
        variance("rough"),
        spacing,
    )
