"""A beam search over forms, which gives the best equation of each size, and the choice among those."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from itertools import islice
from math import ceil
from typing import NamedTuple

import numpy as np

from geoml.arrays import Floats, Ints, sample_rows
from geoml.models.base import Sample
from geoml.models.equations.criterion import EXACT, Criterion
from geoml.models.equations.features import Library
from geoml.models.equations.fitting import Fitted, Rows, fit_batch
from geoml.models.equations.form import CONSTANT, Batch, Draft, features_of, form_of, outline_of
from geoml.models.equations.inputs import Inputs
from geoml.models.equations.moves import Moves
from geoml.models.equations.synthetic import with_synthetic_rows

_MOST_ROWS = 2000
# With more rows a form takes longer to fit and chance misleads less, so the beam narrows, down to this share.
_FULL_BEAM_ROWS = 200
_NARROWEST = 0.25
_MOVES = 8  # that are fitted for each form that the beam has room for
_PILOT_ROUNDS = 6
_QUICK_PILOT_ROUNDS = 3  # with a beam of 1
_MOST_ROUNDS = 30
_PATIENCE = 3  # rounds that gain less than 1 in the score; a narrower beam has fewer
# Prices rise in inverse proportion to the share of the variance that is left, once it is below this.
_LOOSE_FIT = 0.2
_STRICTEST = 8.0
_UNSTEADIED = 2.5  # the least strictness without synthetic rows
_CLOSE_FIT = 0.012  # below this share, what is left is scatter more than misfit, and rows are weighted
_VARIANCE_POWERS = np.array([0, 0.5, 1, 1.5, 2])
_PRICE_OF_WEIGHTS = 4.0  # in deviance
_LEAST_LEVEL = 0.01  # of the mean prediction: a smaller one gets no more weight
_WORTH_LISTING = 0.97  # of the last listed equation's squared error
_NOISE = 0.25  # times `strictness`: scores that differ by less are not told apart
_LUCK = 2.0  # times ln(features): about what the luckiest of them gains on pure noise
_FEATURES_A_COLUMN = 12


class Found(NamedTuple):
    fitted: Fitted
    size: int
    error: float
    score: float


@dataclass(frozen=True)
class Front:
    points: list[Found]  # by size, each with less error than the one before it
    chosen: Found
    criterion: Criterion


def search(sample: Sample, max_size: int, max_inputs: int, beam: int) -> Front:
    """A short pilot search measures the scatter, which sets the terms of the search proper.

    That starts twice from a constant, first without ratios and sums: they win early by bringing two inputs at
    once, and can lead the whole beam astray. It then goes on from the best of both. A beam of 1 is there to
    be quick, and only goes on from the pilot.
    """
    inputs = Inputs(sample, _search_rows(sample))
    rows = _measured_rows(inputs)
    width = ceil(beam * np.clip(_FULL_BEAM_ROWS / rows.measured, _NARROWEST, 1))
    plain = Criterion(Library(inputs), rows, max_size, max_inputs, sample.log, rows.measured)
    pilot_rounds = _PILOT_ROUNDS if beam > 1 else _QUICK_PILOT_ROUNDS
    found = _beam_search(replace(plain, for_print=False), [CONSTANT], 1, pilot_rounds)
    criterion = _informed_by(_leader(found), plain, steadied=beam > 1)
    if beam > 1:
        found = _beam_search(criterion, [CONSTANT], width, _MOST_ROUNDS)
        criterion.library.add_pairs()
        found += _beam_search(criterion, [CONSTANT], width, _MOST_ROUNDS)
        # The pilot may have taken its own misfit for scatter.
        if criterion.rows.synthetic_weight and _share_left(_leader(found)) < _CLOSE_FIT:
            criterion = _informed_by(_leader(found), plain, steadied=True)
    found = _beam_search(criterion, [each.fitted.draft for each in found], width, _MOST_ROUNDS)
    chosen = _simplest_within_noise(found, criterion)
    points = found[:1]
    for each in found[1:]:
        if each is chosen or each.error < _WORTH_LISTING * points[-1].error:
            points.append(each)
    return Front(points, chosen, criterion)


def _measured_rows(inputs: Inputs) -> Rows:
    sample = inputs.sample
    y = (np.log(sample.y) if sample.log else sample.y)[inputs.rows]
    largest = np.abs(y).max() or 1.0  # so that no square overflows
    unit = float(largest * ((y / largest).std() or 1.0))
    block_sizes = np.unique(sample.blocks[inputs.rows], return_counts=True)[1]
    return Rows(y / unit, unit, np.ones(len(y)), block_sizes)


def _search_rows(sample: Sample) -> Ints:
    """In order of their blocks. The extremes are among them, as those are where a form fails."""
    drawn = sample_rows(len(sample.y), _MOST_ROWS, sample.seed)
    rows = np.union1d(drawn, [*sample.X.argmin(axis=0), *sample.X.argmax(axis=0)]).astype(int)
    return rows[np.argsort(sample.blocks[rows], kind="stable")]


def _beam_search(criterion: Criterion, drafts: list[Draft], width: int, rounds: int) -> list[Found]:
    """The best admitted equation of each size, in order, from these starts. No form is fitted twice."""
    seen = set(map(form_of, drafts))
    best: dict[int, Found] = {}
    records = []
    patience = min(width, _PATIENCE)
    while drafts:
        fits = fit_batch(Batch(drafts, criterion.library), criterion.rows)
        scores = criterion.assess(fits)
        admitted = np.flatnonzero(np.isfinite(scores.score))
        ranked = admitted[scores.searching_score[admitted].argsort()].tolist()
        sizes = scores.size.tolist()
        for number in ranked:
            size = sizes[number]
            if size not in best or scores.score[number] < best[size].score:
                best[size] = Found(fits.one(number), size, scores.error[number], scores.score[number])
        records.append(min(found.score for found in best.values()))
        stalled = len(records) > patience and records[-1] > records[-1 - patience] - 1
        if stalled or len(records) > rounds:
            break
        beam = _unlike(ranked, fits.batch, width)
        criterion.library.widen([place for number in beam for place in features_of(drafts[number])])
        drafts = []
        for number in beam:
            children = Moves(fits.one(number), criterion).best(criterion.max_size - sizes[number])
            unseen = (child for child in children if form_of(child) not in seen)
            for draft in islice(unseen, _MOVES * width // len(beam)):
                seen.add(form_of(draft))
                drafts.append(draft)
    return [best[size] for size in sorted(best)]


def _unlike(ranked: list[int], batch: Batch, width: int) -> list[int]:
    """The leading draft of each outline. Near twins would crowd all else out of the beam."""
    leaders: dict[Hashable, int] = {}
    for number in ranked:
        leaders.setdefault(outline_of(batch.drafts[number], batch.library), number)
        if len(leaders) == width:
            break
    return list(leaders.values())


def _leader(found: list[Found]) -> Fitted:
    return min(found, key=lambda each: each.score).fitted


def _share_left(fitted: Fitted) -> float:
    """Of the variance of the measured rows."""
    return max(float(np.mean(fitted.residuals[: len(fitted.left_out)] ** 2)), EXACT)


def _simplest_within_noise(found: list[Found], criterion: Criterion) -> Found:
    """The constant, which comes first, unless the best gains more on it than luck would."""
    least = min(each.score for each in found)
    if found[0].score <= least + _LUCK * np.log(
        _FEATURES_A_COLUMN * len(criterion.library.inputs.usable) + 1
    ):
        return found[0]
    return next(each for each in found if each.score <= least + _NOISE * criterion.strictness)


def _informed_by(pilot: Fitted, criterion: Criterion, steadied: bool) -> Criterion:
    """A loose fit misses many small effects, and does best with low prices, like those of AIC. A close fit
    may be the law itself, where all further terms are noise and the higher prices of BIC do best (Shao 1997).

    A loose fit is `steadied` by synthetic rows, or else by higher prices.
    """
    rows = criterion.rows
    left = _share_left(pilot)
    if rows.has_few_blocks:  # whose errors hang together more than the score can know
        return replace(criterion, strictness=_STRICTEST)
    units = _independent_rows(pilot.left_out, rows)
    strictness = min(max(_LOOSE_FIT / left, 1), _STRICTEST)
    if left < _CLOSE_FIT:
        if left > EXACT and not criterion.log and rows.y.min() >= 0:
            rows = replace(
                rows, root_weights=_root_weights(rows.y - pilot.residuals[: rows.measured], pilot.left_out)
            )
    elif steadied:
        rows = with_synthetic_rows(rows, criterion.library.inputs, left)
    else:
        strictness = max(strictness, _UNSTEADIED)
    return replace(criterion, rows=rows, units=units, strictness=strictness, may_be_law=left < _CLOSE_FIT)


def _independent_rows(residuals: Floats, rows: Rows) -> float:
    """rows / design effect (Kish 1965), which is the sum of (a block's total)² / the sum of squares."""
    totals = rows.block_means(residuals) * rows.block_sizes
    effect = totals @ totals / max(residuals @ residuals, EXACT)
    return float(max(len(residuals) / max(effect, 1), len(totals)))


def _root_weights(predicted: Floats, residuals: Floats) -> Floats:
    """For a variance that grows as the prediction to the power of greatest likelihood, from 0 to 2."""
    levels = np.log(np.maximum(predicted, _LEAST_LEVEL * np.abs(predicted).mean()))
    weights = np.exp(-np.outer(_VARIANCE_POWERS, levels - levels.mean()))
    deviances = len(levels) * np.log(weights @ residuals**2) + _PRICE_OF_WEIGHTS * (_VARIANCE_POWERS > 0)
    return np.sqrt(weights[deviances.argmin()])
