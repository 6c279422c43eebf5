"""The leaderboard's models fold by fold, and the test between each two of them."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np

from geoml.data.splits import count_blocks
from geoml.evaluation.fold_tests import corrected_t_test, verdicts
from geoml.models.base import Row
from geoml.study.prepare import Study
from geoml.study.results.predictions import PartPredictions


def fold_tables(study: Study, parts: Mapping[str, Sequence[PartPredictions]]) -> dict[str, list[Row]]:
    """On the outer folds, or else on the study's own. `parts` has each part's shuffles."""
    part = "test" if study.partition.outer else "cv"
    if part not in parts:
        return {}
    return {
        "folds": list(_fold_rows(study, part, parts[part])),
        "model_tests": _pair_rows(study, part, parts[part]),
    }


def _fold_rows(study: Study, part: str, shuffles: Sequence[PartPredictions]) -> Iterator[Row]:
    for label in shuffles[0].predicted:
        for repeat, shuffle in enumerate(shuffles):
            assert shuffle.folds is not None
            for fold in np.unique(shuffle.folds):
                held = shuffle.folds == fold
                row = {"model": label, "part": part, "repeat": repeat, "fold": fold, "rows": held.sum()}
                yield row | study.scores(shuffle.rows[held], shuffle.predicted[label][held])


def _pair_rows(study: Study, part: str, shuffles: Sequence[PartPredictions]) -> list[Row]:
    """In each pair the model with the lower RMSE stands first."""
    rows = shuffles[0].rows
    folds = np.array([shuffle.folds for shuffle in shuffles])
    blocks = count_blocks(study.partition.blocks[rows])
    errors = {
        label: np.array([shuffle.predicted[label] for shuffle in shuffles]) - study.table.y[rows]
        for label in shuffles[0].predicted
    }
    rmse = {label: np.sqrt(np.mean(own**2, axis=1)).mean() for label, own in errors.items()}
    pairs = list(combinations(sorted(errors, key=lambda label: np.nan_to_num(rmse[label], nan=np.inf)), 2))
    tests = [corrected_t_test(errors[model], errors[other], folds, blocks) for model, other in pairs]
    return [
        {"model": model, "other": other, "part": part, **columns}
        for (model, other), columns in zip(pairs, verdicts(tests), strict=True)
    ]
