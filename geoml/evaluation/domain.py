"""Where the training rows are, and so where a prediction rests on measurements."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from geoml.arrays import Floats, Mask
from geoml.columns import UNSEEN, Column
from geoml.evaluation.space import Space, fit_space, nearest_rows, sample_rows
from geoml.predictors.base import in_blocks
from geoml.records import Record

_MOST_REFERENCES = 2000
_LEAST_RADIUS = 0.15  # of an input's range: however dense the table, a smaller gap is no reason to warn
_LEAST_THICKNESS = 0.02  # likewise, across a relation that the training inputs keep exactly
_MARGIN = 1.5
_FAR = "this combination is far from every training row"


@dataclass(frozen=True, eq=False)
class Ellipsoid(Record, tag="ellipsoid"):
    """The envelope of the training rows. It shows a broken correlation that many other inputs would hide."""

    centre: Floats
    axes: Floats  # scaled so that the surface lies at 1

    def reach(self, numbers: Floats) -> Floats:
        return np.linalg.norm((numbers - self.centre) @ self.axes, axis=1)


@dataclass(frozen=True, eq=False)
class Domain(Record, tag="domain"):
    inputs: tuple[Column, ...]
    space: Space
    references: Floats  # training rows; every other one is within `radius` of one of these
    radius: float
    envelope: Ellipsoid

    def reasons(self, X: Floats) -> list[str]:
        """Why each row is outside the domain; "" for a row inside."""
        strays = self.space.strays(X)
        reasons = [""] * len(X)
        for row in np.flatnonzero(self.outside(X)):
            causes = [self._cause(int(column), X[row, column]) for column in np.flatnonzero(strays[row])]
            reasons[row] = "; ".join(causes) or _FAR
        return reasons

    def outside(self, X: Floats) -> Mask:
        outside = np.asarray(self.space.strays(X).any(axis=1))
        outside[~outside] = self.remoteness(X[~outside]) > 1
        return outside

    def remoteness(self, X: Floats) -> Floats:
        """How unlike the training rows each combination is: above 1, it is outside."""
        references = self.space.place(self.references)

        def measure(rows: Floats) -> Floats:
            gaps = nearest_rows(self.space.place(self.space.snap(rows)), references, 1)[0][:, 0]
            return np.maximum(gaps / self.radius, self.envelope.reach(self.space.numbers(rows)))

        return in_blocks(measure, X, references.shape[1])

    def _cause(self, index: int, value: float) -> str:
        column, low, high = self.inputs[index], self.space.low[index], self.space.high[index]
        if column.levels is not None:
            level = "this value" if value == UNSEEN else f'"{column.levels[int(value)]}"'
            return f"{column.name}: no training row has {level}"
        side = "below" if value < low else "above"
        return f"{column.name} {value:.10g} is {side} the training range, {low:.10g} to {high:.10g}"


def fit_domain(X: Floats, inputs: Sequence[Column]) -> Domain:
    """The domain of the training rows `X`, none of which is outside it."""
    space = fit_space(X, inputs)
    distinct = np.unique(space.filled(X), axis=0)
    references = distinct[sample_rows(len(distinct), _MOST_REFERENCES)]
    envelope = _fit_envelope(space.numbers(distinct))
    domain = Domain(tuple(inputs), space, references, _radius(space.place(references)), envelope)
    if len(references) == len(distinct):
        return domain
    return replace(domain, references=np.vstack([references, distinct[domain.remoteness(distinct) > 0.99]]))


def _radius(points: Floats) -> float:
    """A gap that few training rows have around them.

    The fifth neighbour counts too, because the nearest are often the same mix at other ages, and
    a new mix has none of those.
    """
    gaps = nearest_rows(points, points, 2 + min(4, len(points) // 10))[0]
    nearest, farther = gaps[:, min(1, len(points) - 1)], gaps[:, -1]
    return max(_LEAST_RADIUS, _MARGIN * float(np.quantile(nearest, 0.9)), float(np.quantile(farther, 0.9)))


def _fit_envelope(numbers: Floats) -> Ellipsoid:
    count, width = numbers.shape
    centre = numbers.mean(axis=0)
    centred = numbers - centre
    variances, directions = np.linalg.eigh(centred.T @ centred / count + _LEAST_THICKNESS**2 * np.eye(width))
    axes = directions / np.sqrt(variances)
    squares = ((centred @ axes) ** 2).sum(axis=1)
    # A new row did not shape the envelope, so each training row is measured as if it had not either.
    left_out = squares / np.maximum(1 - (squares + 1) / count, 1 / count**2)
    surface = max(1.0, 1.2 * np.sqrt(squares.max()), _MARGIN * np.sqrt(np.quantile(left_out, 0.95)))
    return Ellipsoid(centre, axes / surface)
