"""The criteria for external validation of Golbraikh and Tropsha (2002), as Tropsha (2010) states them.

With O measured and P predicted, k = sum(O P) / sum(P²) is the slope of O on P through the origin, and
R0² = 1 - sum((O - k P)²) / sum((O - mean O)²) is that line's fit. k' and R0'² have O and P exchanged.
"""

import numpy as np

from geoml.arrays import Floats

_LEAST_Q2 = 0.5
_LEAST_R2 = 0.6
_SLOPES = (0.85, 1.15)
_MOST_LOST = 0.1  # the share of r² that forcing the line through the origin may cost
_MOST_APART = 0.3


def golbraikh_tropsha(measured: Floats, predicted: Floats, q2: float) -> dict[str, float]:
    """The figures that the criteria are set on. `q2` is the cross-validated R², or NaN."""
    with np.errstate(all="ignore"):
        r2 = float(np.corrcoef(measured, predicted)[0, 1] ** 2) if len(measured) > 1 else np.nan
        k, r0 = _through_origin(measured, predicted)
        k_prime, r0_prime = _through_origin(predicted, measured)
    return {"q2": q2, "r2": r2, "k": k, "k_prime": k_prime, "r0": r0, "r0_prime": r0_prime}


def unmet_criteria(figures: dict[str, float]) -> list[str]:
    """An undefined figure meets nothing."""
    r2 = figures["r2"]
    low, high = _SLOPES
    lines = [(figures["k"], figures["r0"]), (figures["k_prime"], figures["r0_prime"])]
    criteria = {
        f"cross-validated q² > {_LEAST_Q2}": figures["q2"] > _LEAST_Q2,
        f"r² > {_LEAST_R2}": r2 > _LEAST_R2,
        f"a slope of {low} to {high} through the origin, with (r² - R0²) / r² < {_MOST_LOST}": any(
            low <= slope <= high and r2 - r0 < _MOST_LOST * r2 for slope, r0 in lines
        ),
        f"|R0² - R0'²| < {_MOST_APART}": abs(figures["r0"] - figures["r0_prime"]) < _MOST_APART,
    }
    return [criterion for criterion, is_met in criteria.items() if not is_met]


def _through_origin(y: Floats, x: Floats) -> tuple[float, float]:
    slope = y @ x / (x @ x)
    return float(slope), float(1 - np.sum((y - slope * x) ** 2) / np.sum((y - y.mean()) ** 2))
