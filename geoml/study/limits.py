"""Limits on products of settings, each within its own limit, that together would exhaust the memory."""

from collections.abc import Iterator, Sequence

from geoml.data.splits import Split
from geoml.optimizers import ALGORITHMS
from geoml.spec.candidates import named_optimizers, total_candidates
from geoml.spec.messages import SpecProblem, dotted
from geoml.spec.schema import MOST_FOLDS, Spec

# The row numbers of every outer split are held throughout.
_MOST_OUTER_ROWS = 20_000_000
# A line of timings.csv is held for every task.
_MOST_FITS = 500_000
# Each fit's predictions of the table, at 8 bytes a row.
_MOST_PREDICTIONS = 200_000_000
# Enough for the study and ten outer folds, whose fits are shared.
_MOST_SPLITS_AT_ONCE = 11
# Enough of those sets of splits, and of targets, to keep a cluster busy while each waits for its last fit.
_MOST_BATCHES_AT_ONCE = 4
_MOST_STUDIES_AT_ONCE = 8
# A kind that takes many folds in one call gets this many at most: all 16 of five shared folds.
MOST_FOLDS_A_TASK = 16
# The points that a search moves in step: population x repeats x the folds that it solves at once.
_MOST_POINTS = 1_000_000
_MOST_EVALUATIONS = 1_000_000_000
# Each leaves a hundred rows in convergence.csv.
_MOST_SEARCHES = 20_000


def outer_problem(folds: int, repeats: int, rows: int) -> str | None:
    """Why the study cannot be repeated in that many outer folds."""
    studies = folds * repeats
    most = min(MOST_FOLDS, _MOST_OUTER_ROWS // rows)
    if studies <= most:
        return None
    remedy = "Lower split.outer or split.repeats" if repeats > 1 else f"Set split.outer: {min(most, 10)}"
    return (
        f"split.outer would run the study {studies:,} times; for {rows:,} rows the limit is {most:,}. "
        f"{remedy}: groups stay whole in any fold."
    )


def work_problems(spec: Spec, splits: Sequence[Split], rows: int) -> Iterator[SpecProblem]:
    """`splits` starts with the one that is delivered."""
    candidates = total_candidates(spec)
    fits = candidates * sum(split.fold_count + 1 for split in splits)
    if fits > _MOST_FITS:
        text = (
            f"{candidates:,} candidates in all these folds make {fits:,} fits; the limit is {_MOST_FITS:,}."
        )
        yield ("split",), f"{text} Use fewer candidates, folds or repeats."
    elif (held := _predictions_held(spec, splits[0], rows)) > _MOST_PREDICTIONS:
        text = f"Candidates x (folds + 1) x rows is {held:,}; the limit is {_MOST_PREDICTIONS:,}."
        yield ("models",), f"{text} Use fewer candidates or folds."
    side_by_side = max(MOST_FOLDS_A_TASK, splits[0].fold_count + 1 if spec.blend else 0)
    for key, optimizer in named_optimizers(spec):
        budget = ALGORITHMS[optimizer.name].budget(optimizer)
        points = budget.population * optimizer.repeats
        evaluations = budget.evaluations * optimizer.repeats
        if points > (most := _MOST_POINTS // side_by_side):
            yield key, f"{dotted(key)}: population x repeats is {points:,}; the limit is {most:,}."
        elif evaluations > _MOST_EVALUATIONS:
            text = f"population x iterations x repeats makes {evaluations:,} evaluations"
            yield key, f"{dotted(key)}: {text}; the limit is {_MOST_EVALUATIONS:,}."


def search_problem(searches: int) -> str | None:
    """`searches` counts each repeat for each candidate that an optimizer fits."""
    if searches <= _MOST_SEARCHES:
        return None
    return (
        f"Candidates x their optimizer's repeats make {searches:,} searches; the limit is {_MOST_SEARCHES:,}."
    )


def splits_at_once(spec: Spec, main: Split, rows: int) -> int:
    """How many splits can have their candidates fitted in one batch."""
    return max(1, min(_MOST_SPLITS_AT_ONCE, _MOST_PREDICTIONS // _predictions_held(spec, main, rows)))


def batches_at_once(spec: Spec, main: Split, rows: int) -> int:
    """How many such batches can be under way together."""
    room = _MOST_PREDICTIONS // (_MOST_SPLITS_AT_ONCE * _predictions_held(spec, main, rows))
    return max(1, min(_MOST_BATCHES_AT_ONCE, room))


def studies_at_once(spec: Spec, main: Split, rows: int) -> int:
    """How many studies of this size, each of another target, can be under way together."""
    splits = _MOST_BATCHES_AT_ONCE * _MOST_SPLITS_AT_ONCE
    room = _MOST_PREDICTIONS // (splits * _predictions_held(spec, main, rows))
    return max(1, min(_MOST_STUDIES_AT_ONCE, room))


def _predictions_held(spec: Spec, split: Split, rows: int) -> int:
    return total_candidates(spec) * (split.fold_count + 1) * rows
