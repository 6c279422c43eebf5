"""Inputs that move together in the training rows, as a pile's length and the stress at its tip do.

A model was never shown one of them moving alone, so what it predicts there means nothing. Whatever sets
an input therefore lets those tied to it follow.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from geoml.arrays import Floats, Ints, Mask, sample_rows
from geoml.evaluation.relations import Relation, find_relations, written_decimals
from geoml.evaluation.rule_finding import find_products

TIED = 0.8  # Spearman's correlation, of either sign
_FEWEST_ROWS = 10  # at which chance reaches that for about one pair in a hundred
_MOST_ROWS = 2000
_MOST_TIED = 20  # following costs the cube of this for every row
_MOST_FOR_RELATIONS = 50  # inputs; that search costs the fourth power
_RIDGE = 1e-3  # on the correlations, for inputs that determine each other


@dataclass(frozen=True, eq=False)
class Tie:
    columns: Ints
    logged: Mask  # these follow in proportion, and the others by equal steps
    spread: Floats  # standard deviations, after any logarithm
    correlation: Floats
    low: Floats
    high: Floats

    def follow(self, start: Floats, wanted: Floats, known: Mask) -> Floats:
        """The tie's columns, where those that are `known` go from `start` to `wanted`.

        The others move by their regression on those: d_other = C[other, known] C[known, known]^-1 d_known,
        in standard deviations. A row thus keeps its own residual, and sums among the inputs still hold.
        """
        with np.errstate(all="ignore"):
            steps = np.where(self.logged, np.log(wanted / start), wanted - start) / self.spread
        known_steps = np.where(known & np.isfinite(steps), steps, 0.0)
        among_known = self.correlation * known[:, None] * known[:, :, None] + _RIDGE * np.eye(
            len(self.columns)
        )
        moves = np.linalg.solve(among_known, known_steps[..., None])[..., 0] @ self.correlation * self.spread
        moved = np.where(self.logged, start * np.exp(moves * self.logged), start + moves)
        return np.where(known, wanted, moved.clip(self.low, self.high))


def set_inputs(start: Floats, wanted: Floats, known: Mask, ties: Sequence[Tie]) -> Floats:
    """Rows that have `wanted` where `known`, and otherwise `start` but for the ties. The three broadcast."""
    start, wanted, known = np.broadcast_arrays(start, wanted, known)
    rows = np.where(known, wanted, start).reshape(-1, known.shape[-1])
    for tie in ties:
        shape = len(rows), len(tie.columns)
        rows[:, tie.columns] = tie.follow(
            start[..., tie.columns].reshape(shape),
            wanted[..., tie.columns].reshape(shape),
            known[..., tie.columns].reshape(shape),
        )
    return rows


def find_ties(X: Floats, numeric: Sequence[int], relations: Sequence[Relation] = ()) -> list[Tie]:
    """The sets of `numeric` columns that strong correlations, steady products or these relations join."""
    distinct = pd.DataFrame(X[sample_rows(len(X), _MOST_ROWS)]).drop_duplicates()
    ranks = distinct[list(numeric)].corr("spearman", min_periods=_FEWEST_ROWS).to_numpy()
    links = [set(relation.columns.tolist()) for relation in relations]
    links += [set(product.columns.tolist()) for product in find_products(distinct.to_numpy(), numeric)]
    for first, second in np.argwhere(np.triu(np.abs(ranks) >= TIED, k=1)):
        links.append({numeric[first], numeric[second]})
    sets: list[set[int]] = []
    for link in links:
        joined = link.union(*(each for each in sets if each & link))
        sets = [each for each in sets if not each & link] + [joined]
    sets = [each for each in sets if len(each) <= _MOST_TIED]
    summed = {column for relation in relations if not relation.product for column in relation.columns}
    return [_fit_tie(X, np.array(sorted(each)), has_sum=bool(each & summed)) for each in sets]


def ties_with_relations(X: Floats, numeric: Sequence[int]) -> list[Tie]:
    """For a caller that does not keep the exact relations among the inputs itself."""
    if len(numeric) > _MOST_FOR_RELATIONS:
        return find_ties(X, numeric)
    sample = X[sample_rows(len(X), _MOST_ROWS)]
    return find_ties(X, numeric, find_relations(sample, numeric, 10.0 ** -written_decimals(sample)))


def _fit_tie(X: Floats, columns: Ints, has_sum: bool) -> Tie:
    """Positive inputs follow in logarithms, which keeps a ratio, unless there is a sum to keep."""
    values = X[:, columns]
    low = np.nanmin(values, axis=0)
    high = np.nanmax(values, axis=0)
    logged = (low > 0) & (not has_sum)
    values[:, logged] = np.log(values[:, logged])
    centred = np.nan_to_num(values - np.nanmean(values, axis=0))
    return Tie(columns, logged, centred.std(axis=0), np.asarray(np.corrcoef(centred.T)), low, high)
