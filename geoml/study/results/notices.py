"""What a reader of the results must be told."""

from collections.abc import Iterator, Mapping

import numpy as np

from geoml.arrays import Floats, Ints
from geoml.data.splits import count_blocks
from geoml.errors import listed
from geoml.evaluation.intervals import tails
from geoml.evaluation.metrics import score
from geoml.runs.model import LEVEL, SavedModels
from geoml.runs.synthetic import SYNTHETIC
from geoml.spec.schema import BASELINE, ENSEMBLE
from geoml.study.prepare import Study
from geoml.study.results.leaderboard import Leaderboard
from geoml.study.results.predictions import PartPredictions
from geoml.study.results.tables import all_searches
from geoml.study.results.too_good import determining_inputs
from geoml.study.selection.model_selection import ModelSelection

_SLIGHT_UNDERCOVERAGE = 0.03
_WILD_SDS = 5


def data_notices(study: Study) -> Iterator[str]:
    table = study.table
    if study.spec.dataset.synthetic:
        yield SYNTHETIC
    yield from table.notices
    yield from determining_inputs(study)
    split, blocks = study.partition.main, study.partition.blocks
    for part in ("validation", "test"):
        if shared := int(np.isin(blocks[getattr(split, part)], blocks[split.train]).sum()):
            yield (
                f"split.column puts {shared} {part} rows apart from replicates or group members that are "
                "trained on, which flatters their scores."
            )


def fit_notices(contest: ModelSelection) -> Iterator[str]:
    said: dict[str, list[str]] = {}
    for label, field in contest.fields.items():
        if failed := [candidate for candidate in field.candidates if candidate.failure]:
            causes = listed(dict.fromkeys(str(each.failure).rstrip(".") for each in failed), 2)
            said.setdefault(
                f"{len(failed)} of {len(field.candidates)} candidates failed: {causes}.", []
            ).append(label)
        texts = [text for each in field.fitted if each.whole for text in each.whole.notices]
        texts += [
            f"candidate {number} has {each.test_fault}, so its test scores are undefined."
            for number, each in enumerate(field.candidates)
            if each.test_fault
        ]
        for text in dict.fromkeys(texts):
            said.setdefault(text, []).append(label)
    yield from (f"{listed(labels)}: {text}" for text, labels in said.items())
    for label, record in all_searches(contest):
        if record.fell_back:
            found, best = record.objectives.min(), record.best_known
            # Beside an optimum of about 0, a percentage says nothing.
            gap = f"{100 * (found / best - 1):.3g} % above" if found < 10 * best else "short of"
            yield (
                f"{label}: fallback. {record.optimizer} ended {gap} the optimum for "
                f"{record.problem}, so the reference optimum is delivered in its place."
            )


def score_notices(
    study: Study, board: Leaderboard, models: SavedModels, parts: Mapping[str, PartPredictions]
) -> Iterator[str]:
    part, selected = board.headline_part, models.selected
    if part == "train":
        yield "No rows were held out: every score is in-sample, and new rows will do worse."
    elif part in board.choosing_parts:
        yield f"The {part} rows helped to choose the model, so their scores are optimistic."
    unrated = [
        name.removesuffix("_rate")
        for name, v in board.selected.items()
        if name.endswith("_rate") and v is None
    ]
    if unrated:
        yield (
            f"{listed(unrated)}: undefined for at least one model, and so left out of the ranking for all."
            + " With nothing left to rate, the lowest RMSE wins." * (not board.selected["frm"])
        )
    for label, predicted in parts["test"].predicted.items() if study.partition.outer else ():
        if len(lost := study.table.file_rows[~np.isfinite(predicted)]):
            yield f"{label} cannot predict the rows {listed(lost)}, so its test scores are undefined."
    yield from _comparison_notices(board)
    if (as_selected := parts[part].as_selected) is not None and selected != ENSEMBLE:
        rmse = score(["rmse"], study.table.y, as_selected)["rmse"]
        if rmse > 1.001 * board.selected["test_rmse"]:
            yield (
                f"Some outer folds selected another entry than {selected}. Taking each fold's own choice, "
                f"which is the fair score of the whole study, gives a test RMSE of {rmse:.4g}."
            )
    if shortfall := models.calibrations[selected].shortfall(tails(LEVEL)[0]):
        yield f"There are no {100 * LEVEL:g} % intervals. {shortfall}"
    yield from _coverage_notices(study, board, parts[part])
    for name in [name for name in parts if name != "train"]:
        yield from _wild_row_notices(study, name, parts[name].rows, parts[name].predicted[selected])


def _wild_row_notices(study: Study, part: str, rows: Ints, predicted: Floats) -> Iterator[str]:
    """One slip of the decimal point can make a good model score no better than the mean."""
    measured = study.table.y[rows]
    errors = np.abs(predicted - measured)
    if len(rows) < 10 or not np.isfinite(errors).all():
        return
    worst = errors.argmax()
    # Beside the spread of the other results too, so that a near-exact fit's largest error is not wild.
    spread = np.delete(measured, worst).std()
    if spread and errors[worst] > max(_WILD_SDS * spread, np.linalg.norm(np.delete(errors, worst))):
        yield (
            f"Row {study.table.file_rows[rows[worst]]} makes most of the {part} squared error: "
            f"{study.table.schema.target.name} is {measured[worst]:.4g}, and {predicted[worst]:.4g} was "
            "predicted. If that row is mistyped, mend it or list it under dataset.exclude."
        )


def _coverage_notices(study: Study, board: Leaderboard, evidence: PartPredictions) -> Iterator[str]:
    part, blocks = board.headline_part, count_blocks(study.partition.blocks[evidence.rows])
    coverage = board.selected.get(f"{part}_coverage", np.nan)
    if coverage < LEVEL - max(3 * np.sqrt(LEVEL * (1 - LEVEL) / blocks), _SLIGHT_UNDERCOVERAGE):
        yield (
            f"Only {100 * coverage:.0f} % of the {part} rows lie inside their {100 * LEVEL:g} % intervals: "
            "they are harder than the training rows. Take the intervals as too narrow."
        )


def _comparison_notices(board: Leaderboard) -> Iterator[str]:
    for place, row in enumerate(board.comparisons):
        on = f"On the {row['part']} rows, {row['model']} is"
        if row["other"] == BASELINE and row["verdict"] in ("within noise", "worse"):
            yield f"{on} not clearly better than predicting the mean."
        elif place == 0 and row["verdict"] == "within noise":
            yield f"{on} within noise of {row['other']}."
        elif place == 0 and row["verdict"] == "worse":
            yield f"{on} worse than {row['other']}."
