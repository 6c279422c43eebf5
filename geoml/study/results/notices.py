"""What a reader of the results must act on. Each notice says what to do; a mere fact belongs in a table."""

from collections.abc import Iterator, Mapping

import numpy as np

from geoml.arrays import Floats, Ints
from geoml.data.splits import count_blocks
from geoml.errors import listed
from geoml.evaluation.intervals import tails
from geoml.optimizers.record import SearchRecord
from geoml.runs.info import Headline
from geoml.runs.model import LEVEL, SavedModels
from geoml.runs.synthetic import SYNTHETIC
from geoml.study.prepare import Study
from geoml.study.results.leaderboard import Leaderboard
from geoml.study.results.predictions import PartPredictions
from geoml.study.results.tables import all_searches
from geoml.study.results.too_good import determining_inputs
from geoml.study.selection.model_selection import EntryResults, ModelSelection
from geoml.wording import percent

_SLIGHT_UNDERCOVERAGE = 0.03
_COVERAGE_STANDARD_ERRORS = 3
_WILD_SDS = 5
_LEAST_ROWS_FOR_WILD = 10
_LARGEST_TOLD_RATIO = 10  # beside an optimum of about 0, a percentage says nothing
_UNDEFINED_TEST = "so its test scores are undefined. Check those rows, or remove that model."


def data_notices(study: Study) -> Iterator[str]:
    table = study.table
    if study.spec.dataset.synthetic:
        yield SYNTHETIC
    yield from table.notices
    if not table.schema.inputs:
        yield (
            "The table has no input, so the model is a constant. For its characteristic value, use "
            "geoml predict with --design 0.05 and no table."
        )
    yield from determining_inputs(study)
    split = study.partition.main
    blocks = study.partition.blocks
    for part in ("validation", "test"):
        if shared := int(np.isin(blocks[getattr(split, part)], blocks[split.train]).sum()):
            yield (
                f"split.column puts {shared} {part} rows apart from replicates or group members that are "
                "trained on, which flatters their scores. Put each such set in one part."
            )


def fit_notices(selection: ModelSelection) -> Iterator[str]:
    """What several entries have to say is said once."""
    labels_by_text: dict[str, list[str]] = {}
    for label, entry in selection.entries.items():
        for text in dict.fromkeys(_entry_notices(entry)):
            labels_by_text.setdefault(text, []).append(label)
    for text, labels in labels_by_text.items():
        yield f"{listed(labels)}: {text}"
    for label, record in all_searches(selection):
        if record.fell_back:
            yield f"{label}: {_fallback_notice(record)}"


def _entry_notices(entry: EntryResults) -> Iterator[str]:
    if failed := [candidate for candidate in entry.candidates if candidate.failure]:
        causes = listed(dict.fromkeys(str(each.failure).rstrip(".") for each in failed), 2)
        yield f"{len(failed)} of {len(entry.candidates)} candidates failed: {causes}. Mend or remove them."
    for candidate in entry.fitted:
        if candidate.whole:
            yield from candidate.whole.notices
    for number, candidate in enumerate(entry.candidates):
        if candidate.test_fault:
            yield f"candidate {number} has {candidate.test_fault}, {_UNDEFINED_TEST}"


def _fallback_notice(record: SearchRecord) -> str:
    found = record.objectives.min()
    if found < _LARGEST_TOLD_RATIO * record.best_known:
        gap = f"{100 * (found / record.best_known - 1):.3g} % above"
    else:
        gap = "short of"
    return (
        f"fallback. {record.optimizer} ended {gap} the optimum for {record.problem}, so the reference "
        "optimum is delivered in its place. Raise its budget, or set fallback: false to keep its answer."
    )


def score_notices(
    study: Study,
    board: Leaderboard,
    headline: Headline,
    models: SavedModels,
    parts: Mapping[str, PartPredictions],
) -> Iterator[str]:
    yield from _fairness_notices(headline)
    yield from _undefined_notices(study, board, parts)
    if study.table.schema.inputs:
        yield from _comparison_notices(board, headline)
    if shortfall := models.calibrations[headline.model].shortfall(tails(LEVEL)[0]):
        yield f"There are no {percent(LEVEL)} intervals. {shortfall} Add tests, or lower --level."
    yield from _coverage_notices(study, headline, parts[headline.part].rows)
    # Under `outer`, `cv` has the same rows as `test`.
    for part in ["test"] if study.partition.outer else [part for part in parts if part != "train"]:
        yield from _wild_row_notices(study, part, parts[part].rows, parts[part].predicted[headline.model])


def _fairness_notices(headline: Headline) -> Iterator[str]:
    if headline.part == "train":
        yield "No rows were held out: every score is in-sample. To see how new rows will do, set split.folds."
    elif headline.used_for_choosing:
        if headline.part == "test":
            remedy = "take test out of ranking.parts"
        else:
            remedy = "set split.outer, or give new tests to geoml evaluate"
        yield (
            f"The {headline.part} rows helped to choose the model, so their scores are optimistic. "
            f"For a fair score, {remedy}."
        )
    if headline.cv_rmse is not None:
        yield (
            f"The {headline.part} and cv errors differ by more than chance. Quote both, or set "
            "split.outer: 5 to score every row."
        )


def _undefined_notices(
    study: Study, board: Leaderboard, parts: Mapping[str, PartPredictions]
) -> Iterator[str]:
    unrated = [
        name.removesuffix("_rate")
        for name, rate in board.selected.items()
        if name.endswith("_rate") and rate is None
    ]
    if unrated:
        text = f"{listed(unrated)}: undefined for at least one model, and so left out of the ranking for all."
        if not board.selected["frm"]:
            text += " With nothing left to rate, the lowest RMSE wins."
        yield f"{text} Name other metrics under ranking.metrics."
    if study.partition.outer:
        for label, predicted in parts["test"].predicted.items():
            if len(lost := study.table.file_rows[~np.isfinite(predicted)]):
                yield f"{label} cannot predict the rows {listed(lost)}, {_UNDEFINED_TEST}"


def _comparison_notices(board: Leaderboard, headline: Headline) -> Iterator[str]:
    """A tie with another model asks for nothing, and stays in comparisons.csv."""
    if not board.comparisons:
        return
    *rivals, mean = board.comparisons
    opening = f"On the {headline.part} rows, {headline.model} is"
    # Where the folds chose differently, the selected row is not one model's, and no rival's is comparable.
    if rivals and rivals[0]["verdict"] == "worse" and not headline.other_choices:
        rival = rivals[0]["other"]
        yield f"{opening} clearly worse than {rival}. Compare the two on new tests, with evaluate --model."
    no_better = mean["verdict"] == "cannot tell" and mean["rmse_difference"] >= 0
    if no_better or mean["verdict"] in ("within noise", "worse"):
        yield (
            f"{opening} not clearly better than predicting the mean. "
            "Add tests, or inputs that bear on the result, before you design with it."
        )
    elif mean["verdict"] == "cannot tell" and headline.part != "train":
        yield (
            f"Too few {headline.part} rows are independent to show that {headline.model} is better than "
            "predicting the mean. Its score may be luck: get more of them before you design with it."
        )


def _coverage_notices(study: Study, headline: Headline, rows: Ints) -> Iterator[str]:
    blocks = count_blocks(study.partition.blocks[rows])
    noise = _COVERAGE_STANDARD_ERRORS * np.sqrt(LEVEL * (1 - LEVEL) / blocks)
    if headline.coverage is not None and headline.coverage < LEVEL - max(noise, _SLIGHT_UNDERCOVERAGE):
        yield (
            f"Only {percent(headline.coverage)} of the {headline.part} rows lie inside their "
            f"{percent(LEVEL)} intervals, which are too narrow. If the rows come in batches, name those "
            "under dataset.group; otherwise predict at a higher --level."
        )


def _wild_row_notices(study: Study, part: str, rows: Ints, predicted: Floats) -> Iterator[str]:
    """One slip of the decimal point can make a good model score no better than the mean."""
    table = study.table
    measured = table.y[rows]
    errors = np.abs(predicted - measured)
    if len(rows) < _LEAST_ROWS_FOR_WILD or not np.isfinite(errors).all():
        return
    worst = errors.argmax()
    # Beside the spread of the other results too, so that a near-exact fit's largest error is not wild.
    spread = np.delete(measured, worst).std()
    if spread and errors[worst] > max(_WILD_SDS * spread, np.linalg.norm(np.delete(errors, worst))):
        yield (
            f"Row {table.file_rows[rows[worst]]} makes most of the {part} squared error: "
            f"{table.schema.target.name} is {table.measured[rows[worst]]:.4g}, and "
            f"{table.schema.scale.back(predicted[worst]):.4g} was predicted. "
            "If that row is mistyped, mend it or list it under dataset.exclude."
        )
