"""Shapley values for every row of a lab table, by the most exact method that the model's cost allows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from geoml.arrays import Floats, Ints, Mask, distinct_rows, sample_rows
from geoml.engine.threads import map_in_threads
from geoml.evaluation.shapley import Predict, exact_shapley, sampled_shapley
from geoml.evaluation.ties import Tie
from geoml.evaluation.tree_shapley import MOST_INPUTS_ON_A_PATH, tree_shapley
from geoml.predictors.base import Predictor
from geoml.predictors.blend import Blend
from geoml.predictors.prepared import Prepared
from geoml.predictors.trees import Trees
from geoml.report.prediction_cost import prediction_cost

BUDGET = 1e9  # nanoseconds
_LONGEST = 60e9  # which is spent instead, if that explains every row
_TREE_BUDGET = 5e9
_NANOSECONDS_PER_LEAF_AND_ROW = 30
_NANOSECONDS_TO_FIND_A_REPEAT = 2000
_ROWS_A_PIECE = 2048  # however many cores there are, so that they change no digit
_FEWEST_ROWS = 30
_MOST_ROWS = 5000
_ROWS_OF_A_LONGER_TABLE = 500
_FEWEST_BACKGROUND = 6
_MOST_BACKGROUND = 1000
_SHARED_BACKGROUND = 16  # shared among the members of an ensemble, these do as well as the fewest do for each
_BALANCING_ROUNDS = 3
_ALWAYS_EXACT = 3  # with so few inputs, all sets take no more predictions than an order and its reverse


@dataclass(frozen=True)
class Attribution:
    rows: Ints
    predicted: Floats
    values: Floats  # (rows, inputs); with `base`, a row adds up to its prediction
    base: float  # the mean prediction of the training rows
    background: int
    exact: bool

    @property
    def complete(self) -> Mask:
        """The rows that have a value for every input. An equation may have none for a mixture of rows."""
        return np.asarray(np.isfinite(self.values).all(axis=1))


def attribute(
    predictor: Predictor,
    X: Floats,
    train: Ints,
    by_rank: Ints,
    ties: Sequence[Tie],
    wanted: Ints,
    cores: int = 1,
) -> Attribution:
    """For every row that the model has a value for. Of too long a table, for a sample and those `wanted`.

    `by_rank` are the training rows as `ranked` gives them.
    """
    width = X.shape[1]
    prediction = prediction_cost(predictor, width, ties)
    pair_cost = prediction * min(2**width, 2 * width)  # of a row to explain and a background row
    row_cost = pair_cost * _FEWEST_BACKGROUND
    count = len(X)
    if count > _MOST_ROWS or count * row_cost > _LONGEST:
        count = int(np.clip(BUDGET / row_cost, _FEWEST_ROWS, _ROWS_OF_A_LONGER_TABLE))
    rows = np.union1d(sample_rows(len(X), count), wanted)
    predicted = predictor.predict(X[rows])
    rows = rows[np.isfinite(predicted)]
    predicted = predicted[np.isfinite(predicted)]

    members = [] if ties else _tree_members(predictor, X)
    leaves = sum(trees.leaf_count for _, _, trees in members)
    tree_cost = _NANOSECONDS_PER_LEAF_AND_ROW * leaves * len(rows)
    if members and tree_cost <= max(_TREE_BUDGET, row_cost * len(rows)):
        return _from_trees(predictor, members, X, rows, np.intersect1d(rows, train), predicted)

    intercept, terms = _terms(predictor, X[by_rank], BUDGET / pair_cost / len(rows))
    background = sum(len(term.background) for term in terms)
    exact = width <= _ALWAYS_EXACT or len(rows) * background * 2**width * prediction <= BUDGET
    values: Floats = np.zeros((len(rows), width))
    base = intercept
    for seed, term in enumerate(terms):
        predict: Predict = term.predictor.predict
        if prediction > _NANOSECONDS_TO_FIND_A_REPEAT:
            predict = partial(_predict_costly, term.predictor, cores)
        with np.errstate(all="ignore"):
            if exact:
                values += term.weight * exact_shapley(predict, X[rows], term.background, ties)
            else:
                values += term.weight * sampled_shapley(predict, X[rows], term.background, seed, ties)
        base += term.weight * float(term.predictor.predict(term.background).mean())
    if len(terms) > 1:
        values = _adding_up(values, base, predicted)
    found = Attribution(rows, predicted, values, base, background, exact)
    return _centred(found, train) if background < len(train) else found


class _Term(NamedTuple):
    weight: float
    predictor: Predictor
    background: Floats


def _terms(predictor: Predictor, by_prediction: Floats, affordable: float) -> tuple[float, list[_Term]]:
    """The model as a constant and weighted terms, each with the rows that it is compared with.

    A weighted sum has the weighted sum of its members' values. The members of an ensemble are much alike, so
    to compare them all with the same rows is to learn the same thing several times. Where predictions are
    short, each gets rows of its own instead, as many as its weight deserves.
    """
    if isinstance(predictor, Blend) and affordable < _FEWEST_BACKGROUND and predictor.weights.min() >= 0:
        used = np.flatnonzero(predictor.weights)
        weights = predictor.weights[used]
        counts = np.round(_SHARED_BACKGROUND * weights / weights.sum()).clip(1).astype(int)
        if counts.sum() < min(_FEWEST_BACKGROUND * len(used), len(by_prediction)):
            background = _representative(by_prediction, counts.sum())
            # Dealt so that each member's rows spread evenly from low predictions to high.
            places = np.concatenate([(np.arange(count) + 0.5) / count for count in counts])
            owners = np.repeat(used, counts)[np.argsort(places, kind="stable")]
            return predictor.intercept, [
                _Term(predictor.weights[at], predictor.members[at], background[owners == at]) for at in used
            ]
    return 0.0, [_Term(1.0, predictor, _representative(by_prediction, max(affordable, _FEWEST_BACKGROUND)))]


def _representative(by_prediction: Floats, most: float) -> Floats:
    """One row from each equal band of these, chosen so that together they are typical in every input.

    Six rows spread by prediction alone may all lack an ingredient that half of the mixes have. So each band
    in turn takes the row that brings the mean ranks of the inputs, and of their extremeness, nearest to the
    table's.
    """
    if most >= len(by_prediction):
        return by_prediction
    ranks = pd.DataFrame(by_prediction).rank(pct=True, na_option="top").to_numpy()
    traits = np.hstack([ranks, np.abs(ranks - 0.5)])
    traits -= traits.mean(axis=0)
    bands = np.array_split(np.arange(len(traits)), int(most))
    chosen = np.array([band[len(band) // 2] for band in bands])
    total = traits[chosen].sum(axis=0)
    for _ in range(_BALANCING_ROUNDS):
        for place, band in enumerate(bands):
            total -= traits[chosen[place]]
            chosen[place] = band[np.sum((total + traits[band]) ** 2, axis=1).argmin()]
            total += traits[chosen[place]]
    return by_prediction[chosen]


def _centred(found: Attribution, train: Ints) -> Attribution:
    """Moved to stand against all training rows, and not only those of the background.

    Swapping a row and a background row turns the sign of their values, so against all training rows each
    input's values average 0 over them. Any other mean is the background's error. Taking it off is exact
    where no inputs interact.
    """
    usable = np.isin(found.rows, train) & found.complete
    if not usable.any():
        return found
    means = found.values[usable].mean(axis=0)
    return replace(found, values=found.values - means, base=found.base + float(means.sum()))


def _predict_costly(predictor: Predictor, cores: int, X: Floats) -> Floats:
    """On several cores, and each distinct row once: a mix recurs at each age, and so do its mixtures."""
    distinct, position = distinct_rows(X)
    pieces = np.split(distinct, range(_ROWS_A_PIECE, len(distinct), _ROWS_A_PIECE))
    return np.concatenate(map_in_threads(predictor.predict, pieces, cores))[position]


_Member = tuple[float, Prepared, Trees]  # with its weight


def _tree_members(predictor: Predictor, X: Floats) -> list[_Member]:
    """The model as a weighted sum of trees on columns that each come from one input. Empty if it is none."""
    members = [(1.0, predictor)]
    if isinstance(predictor, Blend):
        members = [(predictor.weights[at], predictor.members[at]) for at in np.flatnonzero(predictor.weights)]
    found = []
    for weight, member in members:
        if not (isinstance(member, Prepared) and isinstance(member.inner, Trees)):
            return []
        fills_from_others = member.encoding.joint is not None and np.isnan(X).any()
        too_long = min(member.inner.depth, X.shape[1]) > MOST_INPUTS_ON_A_PATH
        if member.scale.power != 1 or fills_from_others or too_long:
            return []
        found.append((weight, member, member.inner))
    return found


def _from_trees(
    predictor: Predictor, members: Sequence[_Member], X: Floats, rows: Ints, train: Ints, predicted: Floats
) -> Attribution:
    background = np.searchsorted(rows, train)
    values = np.zeros((len(rows), X.shape[1]))
    base = predictor.intercept if isinstance(predictor, Blend) else 0.0
    for weight, member, trees in members:
        Z = member.encoding.apply(X[rows])
        values += weight * tree_shapley(trees, Z, background, member.encoding.source, X.shape[1])
        base += weight * float(trees.predict(Z[background]).mean() + member.scale.centre)
    return Attribution(rows, predicted, _adding_up(values, base, predicted), base, len(train), exact=True)


def _adding_up(values: Floats, base: float, predicted: Floats) -> Floats:
    """Where a limit cuts a prediction off, the row's values shrink in proportion, so that they add up."""
    total = values.sum(axis=1)
    cut = ~np.isclose(base + total, predicted, rtol=1e-9, atol=0) & (np.abs(total) > 0)
    return values * np.divide(predicted - base, total, out=np.ones(len(total)), where=cut)[:, None]


def ranked(predictor: Predictor, X: Floats, rows: Ints) -> Ints:
    """A sample of `rows` by rising prediction, less those for which the model has no value."""
    rows = rows[sample_rows(len(rows), _MOST_BACKGROUND)]
    predicted = predictor.predict(X[rows])
    order = np.argsort(predicted, kind="stable")
    return rows[order[np.isfinite(predicted[order])]]


def spread(by_rank: Ints, most: float) -> Ints:
    """Evenly through the ranks: ten such rows stand for the table far better than ten random ones."""
    count = int(min(most, len(by_rank)))
    return by_rank[((np.arange(count) + 0.5) * len(by_rank) / count).astype(int)]
