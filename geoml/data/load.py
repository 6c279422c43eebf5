"""A spec's `dataset` to the table that the study uses."""

from collections.abc import Callable, Collection

import numpy as np
import pandas as pd

from geoml.columns import Column
from geoml.data.settings import DatasetSettings
from geoml.data.table import Schema, Table
from geoml.errors import UserError, suggest


def load_table(
    settings: DatasetSettings,
    *,
    part_column: str | None = None,
    named: Collection[str] = (),
    locate: Callable[[str], str] = lambda key: "",
) -> Table:
    frame = pd.read_csv(settings.path)
    for name in (settings.target, *(settings.features or ()), *settings.group):
        if name not in frame:
            raise UserError(f"{locate('dataset')}{name} is not a column. {suggest(name, frame)}")
    names = settings.features or tuple(n for n in frame.columns if n not in (settings.target, part_column))
    inputs, values = [], []
    for name in names:
        if frame[name].dtype.kind in "fiu":
            inputs.append(Column(name))
            values.append(frame[name].to_numpy(float))
        else:
            codes, levels = pd.factorize(frame[name], sort=True)
            inputs.append(Column(name, levels=tuple(levels)))
            values.append(codes.astype(float))
    return Table(
        Schema(tuple(inputs), Column(settings.target)),
        np.column_stack(values),
        frame[settings.target].to_numpy(float),
        frame,
        settings.model_copy(update={"path": "data.csv", "features": names}),
        np.arange(len(frame)) + 2,
        None,
        frame.groupby(list(settings.group)).ngroup().to_numpy() if settings.group else None,
        tuple(frame[part_column]) if part_column else None,
        (),
        (),
        settings.by,
    )
