"""Columns that the header marks as results like the target: at other ages, or under the same band."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from geoml.arrays import Floats
from geoml.data.parsing.names import Header
from geoml.data.parsing.units import is_unit

_NUMBER = re.compile(r"(\d+(?:\.\d+)?)")
_CLOSE = 0.8  # a correlation
_MOST_LEVELS = 8  # of a condition that is set for a test, such as its age


def series_of(target: Header, headers: Sequence[Header]) -> dict[str, str]:
    """The target and the columns named like it but for one number, by that number: UCS_7d and UCS_28d.

    Names that merely count, as x1, x2 and x3 do, are no series unless a unit follows the number.
    """
    parts = _NUMBER.split(target.name)
    for place in range(1, len(parts), 2):
        series = {}
        for header in headers:
            own = _NUMBER.split(header.name)
            if own[:place] == parts[:place] and own[place + 1 :] == parts[place + 1 :] and own[place:]:
                series[own[place]] = header.name
        numbers = sorted(map(float, series))
        counts = (np.diff(numbers) == 1).all() or 2 * len(numbers) > len(headers) + 2
        has_unit = is_unit(re.split(r"[\W_]+", parts[place + 1].strip(" _-"))[0])
        if len(series) > 1 and (has_unit or not counts):
            return dict(sorted(series.items(), key=lambda item: float(item[0])))
    return {}


def series_name(series: dict[str, str]) -> str:
    """What the columns' names share: UCS of UCS_7d."""
    number, name = next(iter(series.items()))
    stem = Header(name).stem
    return re.sub(rf"[\W_]*{re.escape(number)}[ _-]*[^\W\d_]*", "", stem, count=1).strip(" _-") or "result"


def results_under_band(band: Mapping[str, Floats], y: Floats, causes: int) -> list[str]:
    """Which of the numeric columns under the target's band, such as Output, are results.

    `causes` counts the numeric inputs under no such band. Without any, the band is only a heading over the
    measurements. Beside a single one, such as a depth, a result must follow the target closely. A column
    at a few levels is a condition of the test.
    """
    results = []
    for name, values in band.items():
        known = ~np.isnan(values + y)
        varies = len(np.unique(values[known])) > min(_MOST_LEVELS, known.sum() / 2)
        if varies and causes and (causes > 1 or abs(np.corrcoef(values[known], y[known])[0, 1]) > _CLOSE):
            results.append(name)
    return results
