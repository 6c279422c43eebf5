"""Columns in which a blank may mean that none was added, and not that nobody measured it."""

import re

import numpy as np

from geoml.arrays import Floats
from geoml.data.roles.mix_results import is_named

_ADDITION = re.compile(
    r"\b(?:cement|opc|lime|binder|ash|fa|rha|slag|ggbf?s|fume|metakaolin|gypsum|bentonite|fib(?:re|er)s?"
    r"|\w*polymer|\w*plastici[sz]er|sp|additive|admixture|activator|stabili[sz]er|agent|dosage|dose)\b"
)
_MOST_LEVELS = 8
_LEAST_ROWS_A_LEVEL = 3


def may_be_dose(name: str, values: Floats) -> bool:
    """It is named as an addition, or was set at a few levels of which none is 0."""
    known = values[~np.isnan(values)]
    levels = np.unique(known)
    is_set = len(levels) <= min(_MOST_LEVELS, len(known) / _LEAST_ROWS_A_LEVEL) and bool((levels > 0).all())
    return is_set or is_named(name, _ADDITION)
