"""The tables that describe the data: its rows, its columns' statistics, and each input's bearing."""

from collections.abc import Iterator
from dataclasses import asdict, fields

import numpy as np
import pandas as pd

from geoml.arrays import Floats
from geoml.columns import Column
from geoml.data.table import Exclusion, Table
from geoml.evaluation.sensitivity import cosine_amplitude, pearson_r
from geoml.models.base import Row
from geoml.study.prepare import Study


def row_table(study: Study) -> pd.DataFrame:
    table = study.table
    split = study.partition.main
    part = np.full(len(table.y), "train", dtype=object)
    part[split.validation] = "validation"
    part[split.test] = "test"
    columns = {
        "row": np.arange(len(table.y)),
        "file_row": table.file_rows,
        "name": table.frame[table.name_column].to_numpy() if table.name_column else "",
        "part": part,
        "block": study.partition.blocks,
    }
    return pd.DataFrame(columns)


def excluded_table(table: Table) -> pd.DataFrame:
    return pd.DataFrame(map(asdict, table.excluded), columns=[field.name for field in fields(Exclusion)])


def summary_rows(study: Study) -> Iterator[Row]:
    table = study.table
    parts = {"all": np.arange(len(table.y))} | study.partition.main.parts
    parts.pop("cv", None)
    columns = (*table.schema.inputs, table.schema.target)
    for column, values in zip(columns, (*table.X.T, table.measured), strict=True):
        for part, rows in parts.items():
            statistics = _statistics(column, values[rows])
            yield {"column": column.name, "part": part, **statistics, "unit": column.unit}


def _statistics(column: Column, values: Floats) -> Row:
    values = values[~np.isnan(values)]
    count = len(values)
    figures: Row = dict.fromkeys(
        ("min", "max", "mean", "sd", "median", "q1", "q3", "skewness", "kurtosis"), np.nan
    )
    if column.levels is None and count:
        least, q1, median, q3, most = np.quantile(values, [0, 0.25, 0.5, 0.75, 1])
        figures |= {"min": least, "max": most, "mean": values.mean(), "median": median, "q1": q1, "q3": q3}
        if count > 1:
            figures["sd"] = values.std(ddof=1) if most > least else 0.0
        if most > least:
            standard = pd.Series((values - values.mean()) / figures["sd"])
            figures |= {"skewness": standard.skew(), "kurtosis": standard.kurt()}
    return {"count": count} | figures | {"distinct": len(np.unique(values))}


def sensitivity_rows(study: Study, importance: Floats) -> Iterator[Row]:
    table = study.table
    for column, values, rise in zip(table.schema.inputs, table.X.T, importance, strict=True):
        numeric = column.levels is None
        yield {
            "feature": column.name,
            "cosine_amplitude": cosine_amplitude(values, table.measured) if numeric else np.nan,
            "pearson": pearson_r(values, table.y) if numeric else np.nan,
            "permutation_importance": rise,
            "part": study.partition.importance_part,
        }
