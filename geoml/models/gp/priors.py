"""The prior of each hyperparameter, and the search for the most probable values given the rows."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from geoml.arrays import Floats
from geoml.models.gp.params import GaussianParams

Hyperparameters = dict[str, Floats]

# No hyperparameter goes further from its prior's mean, in standard deviations.
_REACH = 6
_STEPS_REMEMBERED = 20  # by L-BFGS, for its estimate of the curvature


class Prior(NamedTuple):
    """A normal prior on `size` values. Variances and inverse length scales are logarithms."""

    size: int
    mean: float
    sd: float
    # About how sharply the likelihood bends. It only scales the search, which then takes half the steps.
    curvature: float = 3.0


def default_priors(
    params: GaussianParams, rows: int, columns: int, powered: int, replicated: bool
) -> dict[str, Prior]:
    """For a standardised target and columns. Each part's reach is the same for any number of columns."""
    # A part that the model lacks has no values.
    rough_parts = 1 if params.rough else 0
    noise_slopes = columns if params.noise == "varying" else 0
    block_variances = 1 if replicated else 0
    return {
        "input_powers": Prior(powered, mean=0.5, sd=0.5, curvature=8),
        "linear_variance": Prior(1, mean=-2.5 - np.log(max(1, columns / 5)), sd=1.5, curvature=0.5),
        "smooth_variance": Prior(1, mean=-0.5, sd=1.5),
        "common_scale": Prior(1, mean=-np.log(2 * np.sqrt(columns)), sd=1.0, curvature=20),
        "scales": Prior(columns, mean=0.0, sd=0.8, curvature=6),
        "directions": Prior(columns * params.directions, mean=0.0, sd=0.5 / np.sqrt(columns), curvature=100),
        "rough_variance": Prior(rough_parts, mean=-2.0, sd=1.5),
        "rough_scales": Prior(rough_parts * columns, mean=-np.log(1.5 * columns), sd=1.0),
        "noise": Prior(1, mean=-3.0, sd=2.0, curvature=rows / 8),
        "noise_slopes": Prior(noise_slopes, mean=0.0, sd=min(0.25, columns**-0.5), curvature=rows / 4),
        "block_variance": Prior(block_variances, mean=-3.0, sd=2.0, curvature=rows / 20),
    }


def prior_means(priors: Mapping[str, Prior]) -> Hyperparameters:
    return {name: np.full(prior.size, prior.mean) for name, prior in priors.items()}


def most_probable(
    likelihood: Callable[[Hyperparameters], tuple[float, Hyperparameters]],
    priors: Mapping[str, Prior],
    start: Hyperparameters,
    steps: int,
    tolerance: float,
) -> Hyperparameters:
    """Minimise the negative log `likelihood` plus sum ((value - mean) / sd)^2 / 2, by L-BFGS.

    It searches in units of each value's expected posterior deviation, 1 / sqrt(1 / sd^2 + curvature), and
    stops once the last two steps have gained under `tolerance` each, on average.
    """
    from scipy.optimize import minimize

    sizes = [prior.size for prior in priors.values()]
    mean, sd, curvature = np.repeat([prior[1:] for prior in priors.values()], sizes, axis=0).T
    step = sd / np.sqrt(1 + curvature * sd**2)
    ends = np.cumsum(sizes).tolist()
    history = [np.inf, np.inf]

    def unpacked(point: Floats) -> Hyperparameters:
        flat = mean + step * point
        return {name: flat[end - size : end] for name, size, end in zip(priors, sizes, ends, strict=True)}

    def packed(values: Hyperparameters) -> Floats:
        return np.concatenate([values[name] for name in priors])

    def objective(point: Floats) -> tuple[float, Floats]:
        value, gradient = likelihood(unpacked(point))
        z_scores = point * step / sd
        return value + z_scores @ z_scores / 2, step * (packed(gradient) + z_scores / sd)

    def stop_when_settled(intermediate_result: Any) -> None:
        history.append(intermediate_result.fun)
        if history[-3] - history[-1] < 2 * tolerance:
            raise StopIteration

    result = minimize(
        objective,
        (packed(start) - mean) / step,
        jac=True,
        method="L-BFGS-B",
        bounds=np.outer(_REACH * sd / step, [-1, 1]),
        callback=stop_when_settled,
        options={"maxfun": steps, "maxiter": steps, "maxcor": _STEPS_REMEMBERED},
    )
    return unpacked(result.x)
