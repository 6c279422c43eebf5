"""geoml's columns beside a user's own."""

from collections.abc import Mapping
from typing import Any

import pandas as pd


def beside(frame: pd.DataFrame, added: Mapping[str, Any]) -> pd.DataFrame:
    """A column of the user's with an added name is kept, as `predicted (input)`, or else the next such name.

    The answer of one model may be the table for a second, and that one's for a third.
    """
    renamed = {}
    for name in added:
        renamed[name] = name
        while renamed[name] in frame.columns:
            renamed[name] += " (input)"
    return frame.rename(columns=renamed).assign(**added)
