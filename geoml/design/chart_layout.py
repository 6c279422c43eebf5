"""The values that the other inputs take along a chart's axes."""

import numpy as np

from geoml.arrays import Floats, sample_rows
from geoml.design.region import Region, is_allowed
from geoml.evaluation.ties import find_ties, set_inputs
from geoml.predictors.neighbours import nearest_rows

_MOST_ROWS = 2000  # among which a base is sought
_BASES = 20  # specimens like the median, and as many others
_COARSE_POINTS = 20  # along x, at which bases are compared
_COARSE_CURVES = 10
_ENOUGH_TO_DRAW = 0.7  # of what the best base leaves


class ChartLayout:
    """A chart's settings, from a base row whose other inputs stay unless they are tied to what is set."""

    def __init__(self, region: Region, axes: list[int], follow_axes: bool) -> None:
        self.region = region
        self.axes = axes
        self.is_set = np.array([limit.fixed for limit in region.limits])
        self.is_set[axes] = True
        ties = find_ties(region.variables.training, region.numeric)
        if not follow_axes:
            ties = [tie for tie in ties if not np.isin(tie.columns, axes).any()]
        self.ties = [tie for tie in ties if self.is_set[tie.columns].any()]
        tied = {index for tie in self.ties for index in tie.columns}
        self.staying = [index for index in region.free if index not in tied]
        swept = [tie for tie in self.ties if np.isin(tie.columns, axes).any()]
        self.in_proportion = [
            index for tie in swept for index in tie.columns[tie.logged] if index in region.free
        ]

    def settings(self, base: Floats, along: Floats, across: Floats) -> tuple[Floats, Floats]:
        """A row for each point, and its faults."""
        wanted = self.region.start(np.tile(base, (len(across) * len(along), 1)))
        for index, values in zip(self.axes, np.meshgrid(along, across), strict=False):
            wanted[:, index] = values.ravel()
        # Where the axes are highest, so that an addition that cannot go with them is left out all along.
        held = self.region.nearest_allowed(wanted[-1:])[0]
        start = base.copy()
        start[self.staying] = held[self.staying]
        V, faults = self.region.complete(set_inputs(start, wanted, self.is_set, self.ties), rounded=False)
        # The chart ends where a tied input does. Beyond that, the axis would be moving alone.
        for index in self.in_proportion:
            limit = self.region.limits[index]
            if limit.levels is None:
                faults[:, -1] += np.isin(V[:, index], [limit.low, limit.high])
        return V, faults

    def best_base(self, along: Floats, across: Floats) -> Floats:
        """The medians, unless a specimen's values leave much more to draw."""
        space = self.region.variables.space
        training = self.region.variables.training
        rows = space.filled(training[sample_rows(len(training), _MOST_ROWS)])
        median = self.region.start(space.typical[None])
        but_for_axes = rows.copy()
        but_for_axes[:, self.axes] = median[0, self.axes]
        nearest = nearest_rows(space.place(median), space.place(but_for_axes), _BASES)[1][0]
        bases = np.vstack([space.typical, rows[nearest], rows[sample_rows(len(rows), _BASES)]])
        along = along[:: 1 + len(along) // _COARSE_POINTS]
        across = across[:: 1 + len(across) // _COARSE_CURVES]
        drawn = np.array([is_allowed(self.settings(base, along, across)[1]).sum() for base in bases])
        return bases[np.argmax(drawn >= _ENOUGH_TO_DRAW * drawn.max())]
