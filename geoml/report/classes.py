"""The classes of `dataset.by`, by which errors are tabled and points are coloured."""

import re
from typing import Any

import numpy as np
import pandas as pd

from geoml.wording import compact

_MOST_CLASSES = 200
_BLANK = "(blank)"
_OTHERS = "(others)"


def classes_of(cells: "pd.Series[Any]") -> "pd.Categorical[str]":
    """Each row's class as text. The classes are in a natural order, and the rarest of very many are one."""
    codes, values = pd.factorize(cells.replace("", None), sort=True)
    names = [compact(value, 15) if isinstance(value, float) else str(value) for value in values]
    texts = pd.Series(np.array([*names, _BLANK], dtype=object)[codes])  # a blank has the code -1
    common = set(texts.value_counts().index[:_MOST_CLASSES])
    texts = texts.where(texts.isin(common), _OTHERS)
    if cells.dtype.kind not in "fi":
        names.sort(key=_natural_order)
    order = dict.fromkeys([*names, _BLANK, _OTHERS])
    return pd.Categorical(texts, categories=list(order)).remove_unused_categories()


def _natural_order(name: str) -> list[str]:
    """Sorts BH2 before BH10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name.casefold())]
