"""Where the training rows are, and so where a prediction rests on measurements.

A row is inside the domain when each input is within its tested range, it keeps every rule that the
training rows keep, a training row is near, and it lies within their envelope. For a row with blanks,
the last two give way to a test of the inputs that it has (`known_cells`).
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from geoml.arrays import Floats, Ints, Mask, sample_rows
from geoml.columns import UNSEEN, Column
from geoml.evaluation.domain_rules import DomainRule
from geoml.evaluation.known_cells import KnownCells
from geoml.evaluation.rule_finding import find_rules
from geoml.evaluation.space import Space, blanked, fit_space
from geoml.predictors.base import in_blocks
from geoml.predictors.neighbours import nearest_rows
from geoml.predictors.prepared import Encoding
from geoml.records import Record

_MOST_REFERENCES = 2000
_BARELY_COVERED = 0.99  # a row this remote from the sampled references becomes one
_LEAST_RADIUS = 0.15  # of an input's range: however dense the table, a smaller gap is no reason to warn
_LEAST_THICKNESS = 0.02  # likewise, across a relation that the training inputs keep exactly
_FARTHER_NEIGHBOUR = 5
_ROWS_PER_NEIGHBOUR = 10  # a shorter table looks at a nearer neighbour
_USUAL_GAP = 0.9  # quantiles among the training rows
_USUAL_REACH = 0.95
_MARGIN_OVER_USUAL = 1.5
_MARGIN_OVER_FARTHEST = 1.2
_SPARSE = 0.5  # the share of incomplete training rows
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
    rules: tuple[DomainRule, ...] = ()
    unused: tuple[int, ...] = ()  # the inputs that the model does not read
    known_cells: KnownCells | None = None  # without it, a blank counts as its input's median
    judges_unused: bool = False  # whether a row must be like those tested in the unused inputs too

    def used_part(self, X: Floats) -> Floats:
        return blanked(X, self.unused)

    def reasons(self, X: Floats) -> list[str]:
        """Why each row is outside the domain, by the plainest tests that it fails; "" for a row inside."""
        X = blanked(X, self._unjudged)
        strays = self.space.strays(X)
        broken = [(rule, rule.excess(X) > 0) for rule in self.rules]
        reasons = [""] * len(X)
        for row in np.flatnonzero(self.outside(X)):
            causes = [self._stray_reason(int(index), X[row, index]) for index in np.flatnonzero(strays[row])]
            if not causes:
                causes = [rule.reason(X[row], self.inputs) for rule, rows in broken if rows[row]]
            reasons[row] = "; ".join(causes) or _FAR
        return reasons

    def outside(self, X: Floats) -> Mask:
        return self.excess(X) > 0

    def excess(self, X: Floats) -> Floats:
        """0 for a row inside. Outside it grows with the distance, which leads a search back."""
        X = blanked(X, self._unjudged)
        excess = np.maximum(self._remoteness(X) - 1, 0) + self.space.strays(X).any(axis=1)
        for rule in self.rules:
            excess += rule.excess(X)
        return excess

    @property
    def _unjudged(self) -> tuple[int, ...]:
        return () if self.judges_unused else self.unused

    def _remoteness(self, X: Floats) -> Floats:
        """The larger of the gap to the nearest reference and the reach in the envelope: 1 at the edge."""
        references = self.space.place(self.references)

        def measure(rows: Floats) -> Floats:
            gaps = nearest_rows(self.space.place(self.space.snap(rows)), references, 1)[0][:, 0]
            return np.maximum(gaps / self.radius, self.envelope.reach(self.space.numbers(rows)))

        remoteness = in_blocks(measure, X, references.shape[1])
        if not self.known_cells:
            return remoteness
        partial = _incomplete(X, self._unjudged) | self.known_cells.every_row
        return np.where(partial, self.known_cells.reach(X), remoteness)

    def _stray_reason(self, index: int, value: float) -> str:
        column = self.inputs[index]
        if column.levels is not None:
            level = "this value" if value == UNSEEN else f'"{column.levels[int(value)]}"'
            return f"{column.name}: no training row has {level}"
        low = self.space.low[index]
        high = self.space.high[index]
        side = "below" if value < low else "above"
        return f"{column.name} {value:.10g} is {side} the training range, {low:.10g} to {high:.10g}"


def fit_domain(
    X: Floats,
    inputs: Sequence[Column],
    groups: Ints | None = None,
    unused: Collection[int] = (),
    law: Encoding | None = None,
) -> Domain:
    """The domain of the training rows `X`, none of which is outside it.

    `law` is their joint law, in a run that fills blanks.
    """
    unused = tuple(sorted(unused))
    X = blanked(X, unused)
    space = fit_space(X, inputs)
    distinct = np.unique(space.filled(X), axis=0)
    references = distinct[sample_rows(len(distinct), _MOST_REFERENCES)]
    domain = Domain(
        inputs=tuple(inputs),
        space=space,
        references=references,
        radius=_radius(space.place(references)),
        envelope=_fit_envelope(space.numbers(distinct)),
        rules=tuple(find_rules(X, inputs, space, groups)),
        unused=unused,
    )
    if len(references) < len(distinct):
        uncovered = distinct[domain._remoteness(distinct) > _BARELY_COVERED]
        domain = replace(domain, references=np.vstack([references, uncovered]))
    if not law:
        return domain
    is_sparse = bool(_incomplete(X, unused).mean() > _SPARSE)
    return replace(domain, known_cells=KnownCells.of(law, X, is_sparse))


def _incomplete(X: Floats, unused: Sequence[int]) -> Mask:
    return np.isnan(np.delete(X, list(unused), axis=1)).sum(axis=1) > 0


def _radius(points: Floats) -> float:
    """A gap that few training rows have around them.

    The fifth neighbour counts too, because the nearest are often the same mix at other ages, and
    a new mix has none of those.
    """
    neighbours = min(_FARTHER_NEIGHBOUR, 1 + len(points) // _ROWS_PER_NEIGHBOUR)
    gaps = nearest_rows(points, points, 1 + neighbours)[0]  # the first is the row itself
    nearest = np.quantile(gaps[:, min(1, len(points) - 1)], _USUAL_GAP)
    farther = np.quantile(gaps[:, -1], _USUAL_GAP)
    return max(_LEAST_RADIUS, _MARGIN_OVER_USUAL * float(nearest), float(farther))


def _fit_envelope(numbers: Floats) -> Ellipsoid:
    """A surface of equal Mahalanobis distance D from the rows' mean, a little beyond them all.

    A new row did not shape the envelope, so each training row is also measured as if it had not either.
    By the Sherman-Morrison formula, that is about D^2 / (1 - h), with the leverage h = (D^2 + 1) / n.
    """
    count, width = numbers.shape
    centre = numbers.mean(axis=0)
    centred = numbers - centre
    variances, directions = np.linalg.eigh(centred.T @ centred / count + _LEAST_THICKNESS**2 * np.eye(width))
    axes = directions / np.sqrt(variances)
    squares = ((centred @ axes) ** 2).sum(axis=1)
    leverages = (squares + 1) / count
    left_out_squares = squares / np.maximum(1 - leverages, 1 / count**2)
    farthest = np.sqrt(squares.max())
    usual = np.sqrt(np.quantile(left_out_squares, _USUAL_REACH))
    return Ellipsoid(centre, axes / max(1.0, _MARGIN_OVER_FARTHEST * farthest, _MARGIN_OVER_USUAL * usual))
