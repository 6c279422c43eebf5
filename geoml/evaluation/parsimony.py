"""The simplest equation that the data cannot tell from the best."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

# The usual reading of AICc: a model within 2 of the least has about as much support.
WITHIN_NOISE = 2.0
_AICC_PLACES = 3


def simplest_within_noise(rows: Sequence[Mapping[str, Any]]) -> Mapping[str, Any] | None:
    """Of the rows of equations.csv that have an AICc, the one with the fewest coefficients near the least."""
    rated = [row for row in rows if row.get("aicc") is not None and math.isfinite(row["aicc"])]
    if not rated:
        return None
    limit = min(row["aicc"] for row in rated) + WITHIN_NOISE
    close = [row for row in rated if row["aicc"] <= limit]
    # Rounded, so that of optimizers which found the same optimum the first is named.
    return min(close, key=lambda row: (row["coefficients"], round(row["aicc"], _AICC_PLACES)))
