"""What is believed of each hyperparameter before the rows are seen, and the search for the most probable."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from geoml.arrays import Floats
from geoml.models.gp.params import GaussianParams

Values = dict[str, Floats]

# No hyperparameter goes further from its prior's mean, in standard deviations.
_REACH = 6


class Prior(NamedTuple):
    """A normal prior on `size` values. Variances and inverse length scales are logarithms."""

    size: int
    mean: float
    sd: float
    # About how sharply the likelihood bends. It only scales the search, which then takes half the steps.
    curvature: float = 3.0


def priors(params: GaussianParams, rows: int, columns: int, bent: int, replicated: bool) -> dict[str, Prior]:
    """For a standardised target and columns. Each part's reach is the same for any number of columns."""
    rough = int(params.rough)
    return {
        "input_powers": Prior(bent, 0.5, 0.5, 8),
        "linear_variance": Prior(1, -2.5 - np.log(max(1, columns / 5)), 1.5, 0.5),
        "smooth_variance": Prior(1, -0.5, 1.5),
        "common_scale": Prior(1, -np.log(2 * np.sqrt(columns)), 1.0, 20),
        "scales": Prior(columns, 0.0, 0.8, 6),
        "directions": Prior(columns * params.directions, 0.0, 0.5 / np.sqrt(columns), 100),
        "rough_variance": Prior(rough, -2.0, 1.5),
        "rough_scales": Prior(rough * columns, -np.log(1.5 * columns), 1.0),
        "noise": Prior(1, -3.0, 2.0, rows / 8),
        "noise_slopes": Prior(columns * (params.noise == "varying"), 0.0, min(0.25, columns**-0.5), rows / 4),
        "block_variance": Prior(int(replicated), -3.0, 2.0, rows / 20),
    }


def prior_means(beliefs: Mapping[str, Prior]) -> Values:
    return {name: np.full(prior.size, prior.mean) for name, prior in beliefs.items()}


def most_probable(
    misfit: Callable[[Values], tuple[float, Values]],
    beliefs: Mapping[str, Prior],
    start: Values,
    steps: int,
    tolerance: float,
) -> Values:
    """Minimise `misfit` plus the priors' penalty by L-BFGS, until steps gain under `tolerance`."""
    from scipy.optimize import minimize

    sizes = [prior.size for prior in beliefs.values()]
    mean, sd, curvature = np.repeat([prior[1:] for prior in beliefs.values()], sizes, axis=0).T
    step = sd / np.sqrt(1 + curvature * sd**2)
    ends = np.cumsum(sizes).tolist()
    history = [np.inf, np.inf]

    def named(point: Floats) -> Values:
        flat = mean + step * point
        return {name: flat[end - size : end] for name, size, end in zip(beliefs, sizes, ends, strict=True)}

    def joined(values: Values) -> Floats:
        return np.concatenate([values[name] for name in beliefs])

    def objective(point: Floats) -> tuple[float, Floats]:
        value, slopes = misfit(named(point))
        surprise = point * step / sd
        return value + surprise @ surprise / 2, step * (joined(slopes) + surprise / sd)

    def stop_when_settled(intermediate_result: Any) -> None:
        history.append(intermediate_result.fun)
        if history[-3] - history[-1] < 2 * tolerance:
            raise StopIteration

    result = minimize(
        objective,
        (joined(start) - mean) / step,
        jac=True,
        method="L-BFGS-B",
        bounds=np.outer(_REACH * sd / step, [-1, 1]),
        callback=stop_when_settled,
        options={"maxfun": steps, "maxiter": steps, "maxcor": 20},
    )
    return named(result.x)
