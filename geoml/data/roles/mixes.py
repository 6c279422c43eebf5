"""Spotting tables whose rows are one mix tested at several ages."""

import re
from collections.abc import Sequence

import numpy as np

from geoml.arrays import Floats
from geoml.columns import Column

_AGE = re.compile(
    r"(?<![a-z])(ages?|days?|curing|cure|time|weeks?|months?|hours?|alter|tage|edad|idade|d[ií]as|[âa]ge|jours)"
    r"(?![a-z])"
)
_SYMBOLS = {"t", "ct", "tc", "cp", "cd"}
_USUAL_AGES = {1, 2, 3, 5, 7, 14, 21, 28, 56, 60, 84, 90, 91, 112, 120, 180, 270, 360, 365}


def mix_columns(inputs: Sequence[Column], X: Floats) -> tuple[str, ...] | None:
    """The columns that would make the `group`, if most rows share all inputs but the age with another."""
    ages = [index for index, column in enumerate(inputs) if _is_age(column, X[:, index])]
    for age in ages:
        others = [index for index, column in enumerate(inputs) if index != age and not column.formula]
        if not others:
            continue
        mixes = np.unique(np.nan_to_num(X[:, others], nan=np.inf), axis=0, return_inverse=True)[1].ravel()
        tested = np.unique(np.column_stack([mixes, np.nan_to_num(X[:, age])]), axis=0)[:, 0].astype(int)
        at_several_ages = np.bincount(tested)[mixes] > 1
        # Fewer mixes than this cannot be split into a test part and folds.
        if mixes.max() + 1 >= 5 and at_several_ages.mean() >= 0.5:
            return tuple(inputs[index].name for index in others)
    return None


def _is_age(column: Column, values: Floats) -> bool:
    if column.levels is not None or column.formula:
        return False
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column.label).casefold()
    if _AGE.search(words) or column.unit in ("d", "h"):
        return True
    seen = set(np.unique(values[~np.isnan(values)]).tolist())
    return seen <= _USUAL_AGES and (28 in seen or column.name.casefold() in _SYMBOLS)
