"""Newly measured rows beside those that a run has: which of them are new, and which belong together."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from geoml.arrays import Floats, Ints, Mask
from geoml.data.roles.codes import combined
from geoml.data.splits import count_blocks, find_blocks
from geoml.data.table import NewRows, Schema
from geoml.errors import NoResults, UserError, listed
from geoml.runs.folder import Run
from geoml.runs.sites import UNNAMED, Sites
from geoml.scale import Scale


@dataclass(frozen=True)
class NewTests:
    """The table's measured rows that are news to the run."""

    X: Floats
    y: Floats  # on the study's scale
    sites: NDArray[np.object_]
    blocks: Ints  # rows with one value are left out together


def new_tests(run: Run, known: Sites, rows: NewRows) -> tuple[NewTests, list[str]]:
    """With the notices on them. `known` are the run's sites."""
    assert rows.y is not None
    schema = run.study_models.schema
    _refuse_impossible(rows.y, schema)
    notices = zero_notices(rows.y, schema.scale)
    y = schema.scale.forward(rows.y)
    names = np.array(rows.sites or [known.own or UNNAMED] * len(y), dtype=object)
    for name in dict.fromkeys(names):
        site = known.find(name)
        if site is not None and known.names[site] not in known.updated:
            notices.append(
                f"{name} is a site of the first table too, and its tests there count as well. "
                "If yours is another site, rename it."
            )
    repeated = were_trained_on(run, rows.X, rows.y) | _known_at_their_sites(known, rows.X, y, names.tolist())
    if repeated.all():
        raise NoResults(f"{run.path} has every one of these results already, so there is nothing to add.")
    if repeated.any():
        notices.append(f"The run has {int(repeated.sum())} of these results already. They count once.")
    fresh = ~repeated
    return NewTests(
        rows.X[fresh], y[fresh], names[fresh], _blocks(run, rows, len(set(names)))[fresh]
    ), notices


def _refuse_impossible(measured: Floats, schema: Schema) -> None:
    scale = schema.scale
    beyond = scale.is_beyond_limits(measured) | (scale.log & (measured < 0))
    if beyond.any():
        values = listed(f"{value:g}" for value in measured[beyond])
        raise UserError(
            f"{schema.target.name} is {values} in this table, which the run's scale and limits rule out. "
            "Correct these cells, or run the study again with other dataset.limits."
        )


def zero_notices(measured: Floats, scale: Scale) -> list[str]:
    if scale.log and (zeros := int((measured <= 0).sum())):
        return [f"{zeros} of these results have no logarithm, and count as {scale.zero:.3g}."]
    return []


def were_trained_on(run: Run, X: Floats, measured: Floats) -> Mask:
    trained_X, trained_y, _ = run.training()
    return are_among(X, measured, trained_X, trained_y)


def are_among(X: Floats, y: Floats, other_X: Floats, other_y: Floats) -> Mask:
    """The rows whose inputs and result are those of one of the others."""
    if not X.shape[1]:  # without any input, equal results are no sign of the same specimen
        return np.zeros(len(y), bool)
    others = set(_row_keys(other_X, other_y))
    return np.array([key in others for key in _row_keys(X, y)])


def _known_at_their_sites(known: Sites, X: Floats, y: Floats, names: Sequence[str]) -> Mask:
    """A known test accounts for one row only, since two specimens may give the same result."""
    unmatched = Counter(zip(known.site_of_row.tolist(), _row_keys(known.X, known.y), strict=True))
    repeated = []
    for name, key in zip(names, _row_keys(X, y), strict=True):
        test = (known.find(name), key)
        repeated.append(unmatched[test] > 0)
        unmatched[test] -= 1
    return np.array(repeated)


def _row_keys(X: Floats, y: Floats) -> list[bytes]:
    """Equal for equal rows. NaN has many bit patterns, so a blank counts as infinite."""
    return [row.tobytes() for row in np.nan_to_num(np.column_stack([X, y]), nan=np.inf)]


def groups_of(run: Run, rows: NewRows) -> Ints | None:
    """A number for each row's group, if the run has groups and the table has their columns."""
    group = list(run.spec.dataset.group or ())
    if not group or not set(group) <= set(rows.frame.columns):
        return None
    return rows.frame.groupby(group, dropna=False).ngroup().to_numpy()


def _blocks(run: Run, rows: NewRows, sites: int) -> Ints:
    """Replicates, and the tests of one mix, would vouch for each other."""
    group = run.spec.dataset.group or ()
    inputs = run.study_models.schema.inputs
    if not inputs:
        return np.arange(len(rows.X))
    of_the_mix = [index for index, column in enumerate(inputs) if column.name in group]
    groups = None if of_the_mix else groups_of(run, rows)
    # A group that is a whole site is no block, or no test would be left to correct it.
    if groups is not None and count_blocks(groups) > sites:
        return find_blocks(rows.X, groups, keep_replicates=True)
    columns = of_the_mix or range(len(inputs))
    return combined([pd.factorize(rows.X[:, index], use_na_sentinel=False)[0] for index in columns])
