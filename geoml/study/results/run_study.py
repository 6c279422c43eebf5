"""From a prepared study to all that its run folder holds."""

from dataclasses import dataclass

import pandas as pd

from geoml.evaluation.checks import CheckResult, apply_checks
from geoml.runs.info import Headline
from geoml.runs.model import SavedModels
from geoml.study.fitting.planning import Planner
from geoml.study.fitting.workers import Workers
from geoml.study.prepare import Study
from geoml.study.results import describe, tables
from geoml.study.results.leaderboard import Leaderboard
from geoml.study.results.notices import fit_notices, score_notices
from geoml.study.results.predictions import outer_predictions, part_predictions
from geoml.study.results.too_good import too_good_fit
from geoml.study.selection.calibration import calibrated_models
from geoml.study.selection.model_selection import select_model


@dataclass(frozen=True)
class Results:
    models: SavedModels
    tables: dict[str, pd.DataFrame]
    parts: dict[str, int]  # the number of rows in each
    choosing_parts: list[str]
    headline: Headline
    checks: list[CheckResult]
    notices: list[str]


def run_study(study: Study, workers: Workers) -> Results:
    planner = Planner(study, study.partition.main, "main")
    contest = select_model(planner, workers)
    models = calibrated_models(contest, planner)
    shuffles = [
        outer_predictions(study, number, splits, list(contest.finalists), workers)
        for number, splits in enumerate(study.partition.outer)
    ]
    parts = part_predictions(contest, models, planner) | ({"test": shuffles[0]} if shuffles else {})
    board = Leaderboard(study, contest, parts, shuffles)
    rows = {
        "baseline": [board.baseline],
        "comparisons": board.comparisons,
        "repeats": board.repeats,
        "weights": tables.weight_rows(contest),
        "summary": list(describe.summary_rows(study)),
        "sensitivity": list(describe.sensitivity_rows(study, models.predictors[models.selected])),
        **tables.kind_tables(contest),
    }
    frames = {
        "leaderboard": tables.with_whole_rates(pd.DataFrame(board.rows)),
        "candidates": tables.candidate_table(study, contest),
        "predictions": tables.prediction_table(study, contest, parts),
        **{name: pd.DataFrame(each) for name, each in rows.items()},
        **tables.search_tables(tables.all_searches(contest)),
    }
    headline = board.headline()
    return Results(
        models=models,
        tables={name: frame for name, frame in frames.items() if len(frame)},
        parts={part: len(predictions.rows) for part, predictions in parts.items()},
        choosing_parts=board.choosing_parts,
        headline=headline,
        checks=apply_checks(study.spec.checks, board.selected),
        notices=[
            *too_good_fit(study, headline, frames["sensitivity"]),
            *fit_notices(contest),
            *score_notices(study, board, models, parts),
        ],
    )
