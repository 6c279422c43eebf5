"""Declared trends that the rows clearly go against."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from geoml.arrays import Floats, Ints
from geoml.columns import TRENDS
from geoml.study.prepare import Study
from geoml.wording import compact

_CHANCE = 0.001  # of a false alarm, in each test
_LEAST_FREEDOM = 3
_ROUNDING = 1e-9  # of an input's own variation, left once the other inputs are allowed for
_SHOWN_DIGITS = 4


def contradiction_notices(study: Study, rows: Ints, predicted: Floats) -> Iterator[str]:
    """From the selected model's predictions of these rows, over each input's range and over its halves.

    The results must slope against the trend, and so must the model's errors. Either alone misleads: the
    results through a bend in another input, and the errors wherever the model is merely too steep.
    """
    table = study.table
    known = np.isfinite(predicted)
    rows = rows[known]
    measured = table.y[rows]
    errors = measured - predicted[known]
    blocks = study.partition.blocks[rows]
    inputs = table.schema.inputs
    if not len(rows) or not any(column.trend for column in inputs):
        return
    frame = pd.DataFrame(table.X[rows])
    categories = [index for index, column in enumerate(inputs) if column.levels is not None]
    ranks = pd.get_dummies(frame.rank(pct=True).fillna(0.5), columns=categories, dtype=float)
    words = {sign: word for word, sign in TRENDS.items()}
    for index, column in enumerate(inputs):
        if not column.trend:
            continue
        values = frame[index].to_numpy()
        middle = frame[index].median()
        shown = compact(middle, _SHOWN_DIGITS)
        spans = {
            "": ~np.isnan(values),
            f" from {shown} up": values >= middle,
            f" up to {shown}": values <= middle,
        }
        along = column.trend * ranks[index].to_numpy()
        others = np.column_stack([np.ones(len(rows)), ranks.drop(columns=index)])
        for where, kept in spans.items():
            if all(
                _clearly_falls(y[kept], along[kept], others[kept], blocks[kept]) for y in (measured, errors)
            ):
                yield (
                    f"The rows contradict dataset.trends: {table.schema.target.name} clearly "
                    f"{words[-column.trend]} with {column.name}{where}, and the models are held to the "
                    "opposite. Check the trend and those rows, and compare with a run without it."
                )
                break


def _clearly_falls(y: Floats, x: Floats, others: Floats, blocks: Ints) -> bool:
    """Student's test of the slope of y on x, with `others` allowed for, and with errors shared in a block.

    With u and v what `others` leave of x and y, the slope is b = u'v / u'u. Its standard error is the root
    of the sum over blocks of (u'(v - b u))^2, over u'u (Liang and Zeger 1986), times that of n / (n - p).
    """
    from scipy.special import stdtrit

    both = np.column_stack([x, y])
    coefficients, _, rank, _ = np.linalg.lstsq(others, both)
    u, v = (both - others @ coefficients).T
    spare_rows = len(y) - rank - 1
    freedom = min(len(np.unique(blocks)) - 1, spare_rows)
    if freedom < _LEAST_FREEDOM or u @ u <= _ROUNDING * (x @ x):
        return False
    slope = u @ v / (u @ u)
    scores = np.bincount(blocks, u * (v - slope * u))
    standard_error = np.linalg.norm(scores) / (u @ u) * np.sqrt(len(y) / spare_rows)
    return bool(slope < stdtrit(freedom, _CHANCE) * standard_error)
