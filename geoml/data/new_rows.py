"""Rows to predict or to score, read the way the training table was."""

from pathlib import Path

import numpy as np
import pandas as pd

from geoml.data.table import NewRows, Schema


def read_new(
    source: Path | str | pd.DataFrame,
    schema: Schema,
    *,
    with_target: bool = False,
    sheet: str | None = None,
    encoding: str | None = None,
) -> NewRows:
    frame = source if isinstance(source, pd.DataFrame) else pd.read_csv(source)
    X = np.column_stack(
        [
            pd.Index(c.levels).get_indexer(pd.Index(frame[c.name])) if c.levels else frame[c.name]
            for c in schema.inputs
        ]
    ).astype(float)
    return NewRows(frame, X, frame[schema.target.name].to_numpy(float) if with_target else None, ())
