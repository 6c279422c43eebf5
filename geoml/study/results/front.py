"""What the folds say of a search for an equation: the error at each size, and the inputs that were chosen."""

import numpy as np

from geoml.arrays import Floats
from geoml.evaluation.metrics import score
from geoml.models.base import Row
from geoml.spec.rules import out_of_sample_part
from geoml.study.fitting.candidates import Candidate, FoldResult
from geoml.study.fitting.planning import SplitPlan


def from_folds(table: str, row: Row, candidate: Candidate, plan: SplitPlan) -> Row:
    """The columns that a kind's own row cannot know."""
    if table == "front":
        return _errors_at_size(None if row["delivered"] else row["size"], candidate, plan)
    if table == "equation_inputs":
        fits = [each.outcome.fit for each in candidate.results if each.fold.number is not None]
        return {"folds": len(fits), "chosen": sum(row["column"] in fit.chosen_inputs for fit in fits if fit)}
    return {}


def _errors_at_size(size: int | None, candidate: Candidate, plan: SplitPlan) -> Row:
    """Under `cv`, each fold is predicted by the equation that the search without it found within this size.

    So the error is that of searching for an equation of the size, and no row has helped to shape its own.
    With no size, each fold uses the one that it chose itself, as in the model's own score.
    """
    table = plan.study.table
    parts = plan.split.parts
    whole, *folds = (_predictions(size, each, len(table.y)) for each in candidate.results)
    part = "cv" if folds else out_of_sample_part(parts)
    held_out = whole.copy()
    for result, predicted in zip(candidate.results[1:], folds, strict=True):
        held_out[result.fold.predicted] = predicted[result.fold.predicted]

    def rmse(predicted: Floats, part: str) -> float:
        return score(["rmse"], table.y[parts[part]], predicted[parts[part]], table.schema.scale)["rmse"]

    return {"train_rmse": rmse(whole, "train"), "part": part, "rmse": rmse(held_out, part)}


def _predictions(size: int | None, result: FoldResult, rows: int) -> Floats:
    """Of the fit's largest equation within the size. A fold too short for a search has only one."""
    outcome = result.outcome
    sizes = [each.size for each in outcome.fit.alternatives] if outcome.fit else []
    by_size = zip(sizes, outcome.alternatives, strict=True)
    within = [own for own_size, own in by_size if size is not None and own_size <= size]
    predicted = np.full(rows, np.nan)
    predicted[result.task.folds[result.position].predicted] = within[-1] if within else outcome.predicted
    return predicted
