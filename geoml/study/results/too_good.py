"""Questioning inputs that say more of the target than any honest measurement could."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from geoml.arrays import Floats
from geoml.columns import Column
from geoml.data.roles.mix_results import is_tally
from geoml.evaluation.sensitivity import pearson_r
from geoml.runs.info import Headline
from geoml.study.prepare import Study
from geoml.wording import joined

_DETERMINING_CORRELATION = 0.99
_LEAST_ROWS = 10  # different ones
_LEAST_ROWS_A_CATEGORY = 3
_TOO_GOOD = 0.07  # of the mean's error, or an R2 of 0.995: repeated laboratory tests seldom agree so well
_LEAST_IMPORTANCE = 0.1  # of the greatest
_ADVICE = "is computed from the result, or known only after the test, leave it out of the inputs."


def determining_inputs(study: Study) -> Iterator[str]:
    """Before any fit: an input that alone gives the target. A table's only input is meant to."""
    table = study.table
    train = study.partition.main.train
    if is_tally(table.schema.target.name):  # it is added up from its inputs
        return
    if table.X.shape[1] <= 1 or len(np.unique(table.X[train], axis=0)) < _LEAST_ROWS:
        return
    for column, x in zip(table.schema.inputs, table.X[train].T, strict=True):
        strength = _association(column, x, table.y[train])
        if strength >= _DETERMINING_CORRELATION:
            if_labels = " If it names sites or batches, set dataset.group to it." if column.levels else ""
            yield (
                f"{column.name} all but determines {table.schema.target.name} (correlation {strength:.3f}). "
                f"If it {_ADVICE}{if_labels}"
            )


def _association(column: Column, x: Floats, y: Floats) -> float:
    """The greater of Pearson's and Spearman's correlation or, for categories, the correlation ratio."""
    if column.levels is None:
        ranks = [pd.Series(values).rank().to_numpy() for values in (x, y)]
        return max(abs(pearson_r(x, y)), abs(pearson_r(*ranks)))
    if len(x) < _LEAST_ROWS_A_CATEGORY * len(np.unique(x)):
        return 0.0
    return pearson_r(pd.Series(y).groupby(x).transform("mean").to_numpy(), y)


def too_good_fit(study: Study, headline: Headline, sensitivity: pd.DataFrame) -> Iterator[str]:
    """After the fits: inputs that give the target between them, as two parts give their sum."""
    if headline.part == "train" or headline.rmse is None or not headline.baseline_rmse:
        return
    if headline.rmse > _TOO_GOOD * headline.baseline_rmse or len(sensitivity) <= 1:
        return
    importance = sensitivity.set_index("feature")["permutation_importance"].sort_values(ascending=False)
    names = list(importance.index[importance >= _LEAST_IMPORTANCE * importance.max()])
    if names and not is_tally(study.table.schema.target.name) and not any(determining_inputs(study)):
        yield (
            f"{study.table.schema.target.name} is predicted almost without error from {joined(names)}, which "
            f"is rare with measurements. If one of the inputs {_ADVICE}"
        )
