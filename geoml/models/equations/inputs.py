"""What the search knows of the inputs before it fits anything."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from geoml.arrays import Floats, Ints, Mask
from geoml.columns import Column
from geoml.data.parsing.names import Header
from geoml.data.roles.mixes import is_condition
from geoml.evaluation.ties import TIED
from geoml.models.base import Sample
from geoml.models.equations.stepwise import forward_selection

_MOST_OFFERED = 24
_MOST_PAIRED = 10
_NEARBY = 150
_JITTER = 0.1  # the SD of a shift in rank, as a share of the rows
PROBES_AN_END = 6
# How far probes lie past an end: a share of the range, and at most a factor towards 0.
_A_LITTLE_PAST = (0.3, 1.3)
_FAR_PAST = (1.0, 5.0)
_RELATED = 0.5  # a rank correlation, of either sign
_ALIKE = 8  # the factor within which the medians of two amounts of one kind lie


@dataclass(frozen=True)
class Inputs:
    sample: Sample
    rows: Ints  # those that the search sees

    @cached_property
    def X(self) -> Floats:
        return self.sample.X[self.rows]

    @cached_property
    def is_category(self) -> list[bool]:
        return [level is not None for level in self.sample.levels]

    @cached_property
    def typical(self) -> Floats:
        """The median size of each column, zeros apart."""
        return np.array(
            [np.median(np.abs(column[column != 0])) if column.any() else 1 for column in self.X.T]
        )

    @cached_property
    def trends(self) -> Floats:
        return np.array(self.sample.trends or np.zeros(self.X.shape[1]), dtype=float)

    @cached_property
    def usable(self) -> list[int]:
        varying = np.flatnonzero(np.ptp(self.X, axis=0) > 0).tolist()
        return [index for index in varying if not self._restates_a_block(index)]

    def _restates_a_block(self, index: int) -> bool:
        """A category that one block alone has, or lacks, would only restate that block's result.

        So would a number that only tells one block from the rest, as the rainfall of two sites does.
        """
        blocks = self.sample.blocks[self.rows]
        column = self.X[:, index]
        is_high = column > column.min()
        parts = blocks[is_high], blocks[~is_high]
        if not self.is_category[index] and (np.ptp(column[is_high]) or np.isin(*parts).any()):
            return False
        return any(np.ptp(part) == 0 for part in parts)

    @cached_property
    def offered(self) -> list[int]:
        """Of a wide table, the columns whose ranks explain most of the target's."""
        return self._leading(self.usable, _MOST_OFFERED)

    @cached_property
    def paired(self) -> list[int]:
        """The columns that may meet in a ratio or a sum."""
        return self._leading(
            [column for column in self.offered if not self.is_category[column]], _MOST_PAIRED
        )

    def against_trends(self, rises: Mask, falls: Mask) -> Mask:
        """Of the columns with which some factor of an equation `rises` or `falls`, those that may not.

        If no factor goes against a trend, the equation nowhere does.
        """
        return (rises & (self.trends < 0)) | (falls & (self.trends > 0))

    def against_ties(self, rises: Mask, falls: Mask) -> Mask:
        """The columns whose effect cancels that of a column that they move with."""
        together = self._ties > 0
        apart = self._ties < 0
        must_not_rise = (falls @ together) | (rises @ apart)
        must_not_fall = (rises @ together) | (falls @ apart)
        return (rises & must_not_rise) | (falls & must_not_fall)

    def only_offsets(self, rises: Mask, falls: Mask) -> Mask:
        """The columns that act against their own correlation with the target, and against a related column.

        Such a suppressor (Conger 1974) has a sign that makes sense only beside the other, unless its trend
        is declared.
        """
        direction = rises.astype(int) - falls
        offsets = (direction[..., None] * self._relations * direction[..., None, :] < 0).any(axis=-1)
        return offsets & (direction * self.target_correlations < 0) & (self.trends == 0)

    @cached_property
    def _ties(self) -> Floats:
        return self._links(TIED)

    @cached_property
    def _relations(self) -> Floats:
        return self._links(_RELATED)

    def _links(self, least: float) -> Floats:
        """For each pair of numeric columns: 1 if they move together, -1 if they move apart, or else 0."""
        correlations = self._rank_correlations[:-1, :-1]
        numeric = np.logical_not(self.is_category)
        linked = (np.abs(correlations) >= least) & np.outer(numeric, numeric)
        np.fill_diagonal(linked, False)
        return np.sign(correlations) * linked

    @property
    def target_correlations(self) -> Floats:
        return self._rank_correlations[-1, :-1]

    @cached_property
    def nearby(self) -> Floats:
        """Rows with each number exchanged for that of a row of similar rank, as a new specimen might be."""
        generator = np.random.default_rng(0)
        count = len(self.X)
        rows = np.resize(generator.permutation(count), _NEARBY)
        order = self.X.argsort(axis=0, kind="stable")
        ranks = order.argsort(axis=0)[rows] + 0.5
        ranks += _JITTER * count * generator.normal(size=ranks.shape)
        ranks = count - np.abs(count - np.abs(ranks))  # reflected at both ends
        shifted = np.take_along_axis(np.sort(self.X, axis=0), ranks.astype(int).clip(0, count - 1), axis=0)
        return np.where(self.is_category, self.X[rows], shifted)

    @cached_property
    def probes(self) -> Floats:
        """(2, probes, columns): rows with one input a little past an end of its range, then far past."""
        numeric = [column for column in self.offered if not self.is_category[column]]
        rows = np.random.default_rng(0).integers(len(self.X), size=2 * PROBES_AN_END * max(len(numeric), 1))
        probes = self.X[np.array([rows, rows])]
        for own, past in zip(probes, (_A_LITTLE_PAST, _FAR_PAST), strict=True):
            for turn, column in enumerate(numeric):
                moved = own[turn :: len(numeric), column]
                moved[::2], moved[1::2] = _past_the_ends(self.X[:, column], *past)
        return probes

    def can_add(self, first: int, second: int) -> bool:
        """Whether two columns may be amounts of one kind, as cement and slag are, and cement and age not."""
        units = self._amount_units
        alike = 1 / _ALIKE <= self.typical[first] / self.typical[second] <= _ALIKE
        return bool(alike) and first in units and second in units and units[first] == units[second]

    @cached_property
    def _amount_units(self) -> dict[int, str | None]:
        columns = {
            at: Column(self.sample.names[at], Header(self.sample.names[at]).unit) for at in self.paired
        }
        return {at: column.unit for at, column in columns.items() if not is_condition(column, self.X[:, at])}

    @cached_property
    def _rank_correlations(self) -> Floats:
        """Of the columns, and last the target."""
        ranks = pd.DataFrame(np.column_stack([self.X, self.sample.y[self.rows]])).rank().to_numpy()
        with np.errstate(all="ignore"):
            return np.nan_to_num(np.atleast_2d(np.corrcoef(ranks.T)))

    def _leading(self, columns: list[int], most: int) -> list[int]:
        if len(columns) <= most:
            return columns
        with_target = [*columns, -1]
        chosen = forward_selection(self._rank_correlations[np.ix_(with_target, with_target)], most)
        return sorted(columns[index] for index in chosen)


def _past_the_ends(values: Floats, share: float, factor: float) -> tuple[float, float]:
    """Values that are never negative stay so, and positive ones stay positive."""
    least = values.min()
    margin = share * np.ptp(values)
    nearest_zero = least / factor if least >= 0 else -np.inf
    return max(least - margin, nearest_zero), values.max() + margin
