"""A beam search over forms, which gives the best equation of each size, and the choice among those."""

from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from geoml.arrays import Floats, Ints, sample_rows
from geoml.models.base import Sample
from geoml.models.equations.criterion import EXACT, Criterion, Found
from geoml.models.equations.features import Library
from geoml.models.equations.fitting import Rows, fit_drafts
from geoml.models.equations.form import CONSTANT, features_of, form_of
from geoml.models.equations.inputs import Inputs
from geoml.models.equations.moves import Moves

_MOST_ROWS = 2000
_MOVES = 8  # that are fitted for each form in the beam
_PILOT_ROUNDS = 6
_MOST_ROUNDS = 30
_PATIENCE = 3  # rounds that gain less than 1 in the score
# Prices rise in inverse proportion to the share of the variance that is left, once it is below this.
_LOOSE_FIT = 0.2
_STRICTEST = 4.0
_CLOSE_FIT = 0.012  # below this share, what is left is scatter more than misfit, and rows are weighted
_VARIANCE_POWERS = np.array([0, 0.5, 1, 1.5, 2])
_PRICE_OF_WEIGHTS = 4.0  # in deviance
_LEAST_LEVEL = 0.01  # of the mean prediction: a smaller one gets no more weight
_WORTH_LISTING = 0.97  # of the last listed equation's squared error
_NOISE = 0.5  # times `strictness`: scores that differ by less are not told apart
_LUCK = 2.0  # times ln(features): about what the luckiest of them gains on pure noise
_FEATURES_A_COLUMN = 12


@dataclass(frozen=True)
class Front:
    points: list[Found]  # by size, each with less error than the one before it
    chosen: Found
    criterion: Criterion


def search(sample: Sample, max_size: int, max_inputs: int, width: int) -> Front:
    """A short pilot search measures the scatter, which sets the terms of the search proper.

    That runs twice, first without ratios and sums: they win early by bringing two inputs at once, and can
    lead the whole beam astray. A beam of 1 could not recover, and goes without them.
    """
    inputs = Inputs(sample, _search_rows(sample))
    y = (np.log(sample.y) if sample.log else sample.y)[inputs.rows]
    largest = np.abs(y).max() or 1.0  # so that no square overflows
    unit = float(largest * ((y / largest).std() or 1.0))
    block_sizes = np.unique(sample.blocks[inputs.rows], return_counts=True)[1]
    rows = Rows(y / unit, unit, np.ones(len(y)), block_sizes)
    criterion = Criterion(Library(inputs), rows, max_size, max_inputs, sample.log, len(y))
    pilot = _beam_search(replace(criterion, patch_price=0), 1, _PILOT_ROUNDS)  # it is never printed
    criterion = _informed_by(min(pilot, key=lambda found: found.score), criterion)
    found = _beam_search(criterion, width, _MOST_ROUNDS)
    if width > 1:
        criterion.library.add_pairs()
        found += _beam_search(criterion, width, _MOST_ROUNDS)
    found = _best_of_each_size(found)
    chosen = _simplest_within_noise(found, criterion)
    points = found[:1]
    for each in found[1:]:
        if each is chosen or each.error < _WORTH_LISTING * points[-1].error:
            points.append(each)
    return Front(points, chosen, criterion)


def _search_rows(sample: Sample) -> Ints:
    """In order of their blocks. The extremes are among them, as those are where a form fails."""
    drawn = sample_rows(len(sample.y), _MOST_ROWS, sample.seed)
    rows = np.union1d(drawn, [*sample.X.argmin(axis=0), *sample.X.argmax(axis=0)]).astype(int)
    return rows[np.argsort(sample.blocks[rows], kind="stable")]


def _beam_search(criterion: Criterion, width: int, rounds: int) -> list[Found]:
    """The best admitted equation of each size. No form is fitted twice."""
    seen = {form_of(CONSTANT)}
    best: dict[int, Found] = {}
    drafts = [CONSTANT]
    records = []
    for _ in range(rounds + 1):
        fits = map(criterion.assess, fit_drafts(drafts, criterion.library, criterion.rows))
        beam: list[Found] = []
        for found in sorted(
            (each for each in fits if np.isfinite(each.score)), key=lambda each: each.searching_score
        ):
            leads = found.size not in best or found.score < best[found.size].score
            if (leads or len(beam) < width) and criterion.admits(found):
                beam.append(found)
                if leads:
                    best[found.size] = found
        records.append(min(found.score for found in best.values()))
        if len(records) > _PATIENCE and records[-1] > records[-1 - _PATIENCE] - 1:
            break
        criterion.library.widen(
            [place for found in beam[:width] for place in features_of(found.fitted.draft)]
        )
        drafts = []
        for found in beam[:width]:
            unseen = (draft for draft in Moves(found.fitted, criterion).best() if form_of(draft) not in seen)
            for draft in islice(unseen, _MOVES):
                seen.add(form_of(draft))
                drafts.append(draft)
        if not drafts:
            break
    return list(best.values())


def _best_of_each_size(found: list[Found]) -> list[Found]:
    best = {each.size: each for each in sorted(found, key=lambda each: -each.score)}
    return [best[size] for size in sorted(best)]


def _simplest_within_noise(found: list[Found], criterion: Criterion) -> Found:
    """The constant, which comes first, unless the best gains more on it than luck would."""
    least = min(each.score for each in found)
    if found[0].score <= least + _LUCK * np.log(
        _FEATURES_A_COLUMN * len(criterion.library.inputs.usable) + 1
    ):
        return found[0]
    return next(each for each in found if each.score <= least + _NOISE * criterion.strictness)


def _informed_by(pilot: Found, criterion: Criterion) -> Criterion:
    """A loose fit misses many small effects, and does best with low prices, like those of AIC. A close fit
    may be the law itself, where all further terms are noise and the higher prices of BIC do best (Shao 1997).
    """
    rows = criterion.rows
    residuals = pilot.fitted.residuals
    left = max(float(np.mean(residuals**2)), EXACT)
    if rows.has_few_blocks:  # whose errors hang together more than the score can know
        return replace(criterion, strictness=_STRICTEST)
    units = _independent_rows(pilot.fitted.left_out, rows)
    if EXACT < left < _CLOSE_FIT and not criterion.log and rows.y.min() >= 0:
        rows = replace(rows, root_weights=_root_weights(rows.y - residuals, pilot.fitted.left_out))
    return replace(criterion, rows=rows, units=units, strictness=min(max(_LOOSE_FIT / left, 1), _STRICTEST))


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
