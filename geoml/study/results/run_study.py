"""From a prepared study to all that its run folder holds."""

from dataclasses import dataclass

import pandas as pd

from geoml.evaluation.checks import CheckResult, apply_checks
from geoml.runs.info import Headline
from geoml.runs.model import SavedModels
from geoml.runs.sites import Sites
from geoml.study.fitting.workers import Workers
from geoml.study.prepare import Study
from geoml.study.results import describe, tables
from geoml.study.results.contradictions import contradiction_notices
from geoml.study.results.folds import fold_tables
from geoml.study.results.headline import find_headline
from geoml.study.results.input_sets import input_set_rows
from geoml.study.results.leaderboard import Leaderboard
from geoml.study.results.notices import fit_notices, score_notices
from geoml.study.results.predictions import predictions_by_part
from geoml.study.results.splits import study_splits
from geoml.study.results.too_good import too_good_fit
from geoml.study.selection.sites import known_sites


@dataclass(frozen=True)
class Results:
    models: SavedModels
    sites: Sites | None
    tables: dict[str, pd.DataFrame]
    parts: dict[str, int]  # the number of rows in each
    choosing_parts: list[str]
    headline: Headline
    checks: list[CheckResult]
    notices: list[str]


def run_study(study: Study, workers: Workers) -> Results:
    delivered, outer_folds, importance = study_splits(study, workers)
    selection = delivered.selection
    models = delivered.models
    parts = predictions_by_part(selection, models, outer_folds)
    first_shuffle = {part: shuffles[0] for part, shuffles in parts.items()}
    board = Leaderboard(selection, parts)
    headline = find_headline(study, board, parts)
    sites, site_tables = known_sites(selection, models)
    scored = first_shuffle[headline.part]
    rows = {
        "baseline": [board.baseline],
        "comparisons": board.comparisons,
        "repeats": board.repeats,
        "weights": tables.weight_rows(selection),
        "input_sets": list(input_set_rows(study, models, scored)),
        "summary": list(describe.summary_rows(study)),
        "sensitivity": list(describe.sensitivity_rows(study, importance)),
        **tables.kind_tables(selection),
        **site_tables,
        **fold_tables(study, parts),
        **delivered.analyses,
    }
    frames = {
        "leaderboard": tables.with_whole_rates(pd.DataFrame(board.rows)),
        "candidates": tables.candidate_table(study, selection),
        "predictions": tables.prediction_table(study, selection, first_shuffle),
        **{name: pd.DataFrame(each) for name, each in rows.items()},
        **tables.search_tables(tables.all_searches(selection)),
    }
    return Results(
        models=models,
        sites=sites,
        tables={name: frame for name, frame in frames.items() if len(frame)},
        parts={part: len(predictions.rows) for part, predictions in first_shuffle.items()},
        choosing_parts=board.choosing_parts,
        headline=headline,
        checks=apply_checks(study.spec.checks, board.selected, study.table.schema.scale.logarithm),
        notices=[
            *too_good_fit(study, headline, frames["sensitivity"]),
            *contradiction_notices(study, scored.rows, scored.predicted[headline.model]),
            *fit_notices(selection),
            *score_notices(study, board, headline, models, first_shuffle),
        ],
    )
