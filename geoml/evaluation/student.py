"""Student's t, for 95 % intervals."""

import math

import numpy as np


def student_95(freedom: int) -> float:
    """The t with P(|T| < t) = 0.95. Importing scipy for it would take longer than most curve studies.

    With t = sqrt(freedom) tan(angle), the density of the angle is cos^(freedom - 1).
    """
    nodes, weights = np.polynomial.legendre.leggauss(24)
    total = math.sqrt(math.pi) / 2 * math.exp(math.lgamma(freedom / 2) - math.lgamma((freedom + 1) / 2))
    angle = 0.0
    for _ in range(12):  # Newton's method, on a concave function
        area = angle / 2 * float(weights @ np.cos(angle / 2 * (nodes + 1)) ** (freedom - 1))
        angle += (0.95 * total - area) / math.cos(angle) ** (freedom - 1)
    return math.sqrt(freedom) * math.tan(angle)
