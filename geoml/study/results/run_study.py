"""From a prepared study to all that its run folder holds."""

from dataclasses import dataclass

import pandas as pd

from geoml.arrays import derive_seed
from geoml.evaluation.checks import CheckResult, apply_checks
from geoml.evaluation.sensitivity import PermutationImportance
from geoml.evaluation.ties import find_ties
from geoml.models.base import Row
from geoml.predictors.inputs_read import inputs_read
from geoml.runs.info import Headline
from geoml.runs.model import SavedModels
from geoml.runs.sites import Sites
from geoml.study.analyses.ablation import ablation_rows
from geoml.study.analyses.learning_curve import learning_curve_rows
from geoml.study.analyses.refit import Refitter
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
from geoml.study.results.too_good import too_good_fit
from geoml.study.selection.calibration import calibrated_models
from geoml.study.selection.model_selection import ModelSelection, select_models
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
    selections = select_models(study, workers)
    selection = next(selections)
    models = calibrated_models(selection)
    importance = _main_importance(selection)
    parts = predictions_by_part(selection, models, selections, importance)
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
        "sensitivity": list(describe.sensitivity_rows(study, importance.rises())),
        **tables.kind_tables(selection),
        **site_tables,
        **fold_tables(study, parts),
        **_analysis_tables(selection, workers),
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


def _analysis_tables(selection: ModelSelection, workers: Workers) -> dict[str, list[Row]]:
    asked = selection.plan.study.spec.analyses
    if not (asked.ablation or asked.learning_curve):
        return {}
    refitter = Refitter(selection, workers)
    return {
        "ablation": ablation_rows(refitter, asked.ablation) if asked.ablation else [],
        "learning_curve": learning_curve_rows(refitter, asked.learning_curve) if asked.learning_curve else [],
    }


def _main_importance(selection: ModelSelection) -> PermutationImportance:
    """Measured on what the delivered split holds out. Under `outer` it is left to the outer folds to add."""
    study = selection.plan.study
    split = selection.plan.split
    part = study.partition.importance_part
    held_out = split.parts.get(str(part), study.table.y)
    seed = derive_seed(study.spec.seed, "importance")
    model = selection.best_models[selection.selected]
    inputs = study.table.schema.inputs
    numeric = [
        index for index in sorted(inputs_read(model.predictor, len(inputs))) if not inputs[index].levels
    ]
    ties = find_ties(study.table.X, numeric)
    importance = PermutationImportance(study.table.X, study.table.y, len(held_out), seed, ties)
    if part == "cv":
        for fold, predictor in enumerate(model.fold_predictors):
            importance.add(predictor.predict, split.train[split.folds == fold])
    elif part in split.parts:
        importance.add(model.predictor.predict, split.parts[part])
    return importance
