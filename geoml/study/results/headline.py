"""The one figure that sums up a run, for the terminal, the report and `compare` alike."""

from collections.abc import Mapping, Sequence

import numpy as np

from geoml.arrays import finite_or_none
from geoml.evaluation.bootstrap import effective_blocks
from geoml.runs.info import Headline
from geoml.study.prepare import Study
from geoml.study.results.leaderboard import Leaderboard
from geoml.study.results.predictions import PartPredictions

_FIGURES = ("rmse", "rmse_low", "rmse_high", "rmse_mean", "rmse_sd", "r2", "r2_mean", "coverage", "width")
_CV_FIGURES = ("cv_rmse", "cv_rmse_low", "cv_rmse_high")
# An RMSE under this share of the mean's is an exact fit, and what is left of it is rounding.
_EXACT_FIT = 1e-6


def find_headline(
    study: Study, board: Leaderboard, parts: Mapping[str, Sequence[PartPredictions]]
) -> Headline:
    part = board.headline_part
    selected = board.selected
    figures = {name: selected.get(f"{part}_{name}", np.nan) for name in _FIGURES}
    figures["baseline_rmse"] = board.baseline[f"{part}_rmse"]
    if _disagrees_with_cv(study, board):
        figures |= {name: selected[name] for name in _CV_FIGURES}
    choices = dict.fromkeys(label for shuffle in parts[part] for label in shuffle.choices)
    return Headline(
        model=selected["model"],
        part=part,
        rows=len(parts[part][0].rows),
        used_for_choosing=part in board.choosing_parts,
        other_choices=[label for label in choices if label != selected["model"]],
        **{name: finite_or_none(value) for name, value in figures.items()},
    )


def _disagrees_with_cv(study: Study, board: Leaderboard) -> bool:
    """Whether a held-out part's RMSE and that of `cv` differ beyond noise, in either direction.

    They are of different rows, so the margin of ln(ratio) is the root sum of squares of their own margins.
    A part too small for an interval gets the margin of `cv`, scaled to its own size.
    """
    part = board.headline_part
    parts = study.partition.main.parts
    if part not in ("test", "validation") or part not in parts or "cv" not in parts:
        return False
    row = board.selected
    held, cv = np.array([row[f"{part}_rmse"], row["cv_rmse"]])
    if max(held, cv) < _EXACT_FIT * board.baseline["cv_rmse"]:
        return False
    with np.errstate(all="ignore"):
        cv_margin = np.log(row["cv_rmse_high"] / cv)
        margin = np.log(row[f"{part}_rmse_high"] / held)
        if np.isnan(margin):
            blocks = study.partition.blocks
            margin = cv_margin * np.sqrt(
                effective_blocks(blocks[parts["cv"]]) / effective_blocks(blocks[parts[part]])
            )
        return bool(abs(np.log(held / cv)) > np.hypot(margin, cv_margin))
