"""The study on each of its splits: the delivered one in full, and of each outer fold only its test rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from geoml.arrays import Floats, derive_seed
from geoml.evaluation.sensitivity import Draw, PermutationImportance, squared_errors
from geoml.evaluation.ties import Tie, find_ties
from geoml.models.base import Row
from geoml.predictors.inputs_read import inputs_read
from geoml.runs.model import SavedModels
from geoml.study.analyses.ablation import ablation_rows
from geoml.study.analyses.learning_curve import learning_curve_rows
from geoml.study.analyses.refit import Refitter
from geoml.study.fitting.planning import SplitPlan, split_batches
from geoml.study.fitting.workers import Workers
from geoml.study.limits import batches_at_once
from geoml.study.prepare import Study
from geoml.study.results.predictions import OuterFold, part_predictions
from geoml.study.selection.calibration import calibrated_models
from geoml.study.selection.model_selection import EntryResults, ModelSelection, fit_entries, select_model


@dataclass(frozen=True)
class Delivered:
    selection: ModelSelection
    models: SavedModels
    analyses: dict[str, list[Row]]  # by table


def study_splits(study: Study, workers: Workers) -> tuple[Delivered, list[OuterFold], Floats]:
    """The delivered split, the outer folds of every shuffle in order, and the importance of each input."""
    partition = study.partition
    held_out = partition.main.parts.get(str(partition.importance_part), study.table.y)
    seed = derive_seed(study.spec.seed, "importance")
    importance = PermutationImportance(study.table.X, study.table.y, len(held_out), seed)
    # The first shuffle tests every row, so it alone measures the importance.
    first_shuffle = partition.outer[0] if partition.outer else ()
    draws = {id(split): importance.draw(split.parts["test"]) for split in first_shuffle}

    def finish(plan: SplitPlan, entries: dict[str, EntryResults]) -> Delivered | OuterFold:
        if plan.split is partition.main:
            return _deliver(select_model(plan, entries), workers)
        winners = {label: entry.only_winner() for label, entry in entries.items() if entry.winner}
        return workers.call(partial(_test_outer_fold, _alone(plan), winners, draws.get(id(plan.split))))

    def study_batch(plans: Sequence[SplitPlan]) -> list[Delivered | OuterFold]:
        fitted = zip(plans, fit_entries(plans, workers), strict=True)
        return workers.together([partial(finish, plan, entries) for plan, entries in fitted])

    batches = [partial(study_batch, plans) for plans in split_batches(study)]
    most = batches_at_once(study.spec, partition.main, len(study.table.y))
    delivered, *others = (result for batch in workers.together(batches, most) for result in batch)
    assert isinstance(delivered, Delivered)
    outer = [result for result in others if isinstance(result, OuterFold)]
    for fold, draw in zip(outer, draws.values(), strict=False):
        assert fold.squared_errors is not None
        importance.pool(fold.squared_errors, draw)
    if not outer:
        _add_held_out_rows(importance, delivered.selection)
    return delivered, outer, importance.rises()


def _deliver(selection: ModelSelection, workers: Workers) -> Delivered:
    models = calibrated_models(selection)
    asked = selection.plan.study.spec.analyses
    if not (asked.ablation or asked.learning_curve):
        return Delivered(selection, models, {})
    refitter = Refitter(selection, workers)
    analyses = {}
    if asked.ablation:
        analyses["ablation"] = partial(ablation_rows, refitter, asked.ablation)
    if asked.learning_curve:
        analyses["learning_curve"] = partial(learning_curve_rows, refitter, asked.learning_curve)
    tables = workers.together(list(analyses.values()))
    return Delivered(selection, models, dict(zip(analyses, tables, strict=True)))


def _alone(plan: SplitPlan) -> SplitPlan:
    """Without the other outer folds, which a worker need not be sent."""
    study = replace(plan.study, partition=replace(plan.study.partition, outer=()))
    return replace(plan, study=study)


def _test_outer_fold(plan: SplitPlan, entries: dict[str, EntryResults], draw: Draw | None) -> OuterFold:
    selection = select_model(plan, entries)
    test = part_predictions(selection, calibrated_models(selection))["test"]
    squares = None
    if draw:
        table = plan.study.table
        predictor = selection.best_models[selection.selected].predictor
        squares = squared_errors(predictor.predict, table.X, table.y, draw, _ties(selection))
    return OuterFold(selection.selected, test, squares)


def _add_held_out_rows(importance: PermutationImportance, selection: ModelSelection) -> None:
    split = selection.plan.split
    part = selection.plan.study.partition.importance_part
    model = selection.best_models[selection.selected]
    ties = _ties(selection)
    if part == "cv":
        for fold, predictor in enumerate(model.fold_predictors):
            importance.add(predictor.predict, split.train[split.folds == fold], ties)
    elif part in split.parts:
        importance.add(model.predictor.predict, split.parts[part], ties)


def _ties(selection: ModelSelection) -> Sequence[Tie]:
    """Among the numeric inputs that the selected model reads."""
    table = selection.plan.study.table
    inputs = table.schema.inputs
    read = inputs_read(selection.best_models[selection.selected].predictor, len(inputs))
    return find_ties(table.X, [index for index in sorted(read) if not inputs[index].levels])
