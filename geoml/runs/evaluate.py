"""A saved run against new measurements, which are treated as a test part."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from geoml.arrays import Floats, derive_seed
from geoml.data.loading.new_rows import read_new
from geoml.data.splits import find_blocks
from geoml.data.table import NewRows
from geoml.errors import listed
from geoml.evaluation.bootstrap import Bootstrap
from geoml.evaluation.checks import Check, CheckResult, apply_checks
from geoml.evaluation.metrics import METRICS, interval_scores, score
from geoml.evaluation.validity import golbraikh_tropsha, unmet_criteria
from geoml.runs.folder import Folder, Run
from geoml.runs.model import LEVEL
from geoml.runs.new_tests import are_among, groups_of, were_trained_on, zero_notices
from geoml.runs.prediction import PredictOptions, predict_rows
from geoml.runs.targets import each_measured, named_checks, named_notices, stacked
from geoml.scale import Scale


@dataclass(frozen=True)
class Evaluation:
    row: dict[str, Any]  # `model`, `rows`, `outside_domain`, and the figures under their bare names
    metrics: list[str]
    checks: list[CheckResult]
    notices: list[str]
    unmet_criteria: list[str]  # of Golbraikh and Tropsha
    measured: Floats  # in the target's units
    answer: pd.DataFrame  # what `predict` gives for the same rows


@dataclass(frozen=True)
class TableEvaluation:
    """Of every target that the table has results of."""

    by_target: dict[str, Evaluation]
    scores: pd.DataFrame
    checks: list[CheckResult]
    notices: list[str]


def evaluate_table(
    run: Folder,
    table: Path | pd.DataFrame,
    model: str | None,
    level: float,
    sheets: Sequence[str] = (),
    encoding: str | None = None,
) -> TableEvaluation:
    def evaluate(own: Run) -> Evaluation:
        rows = read_new(table, own.models.schema, with_target=True, sheets=sheets, encoding=encoding)
        return evaluate_run(own, rows, model, level)

    evaluations, passed_over = each_measured(run, run.targets, evaluate)
    rows = {name: pd.DataFrame([each.row]) for name, each in evaluations.items()}
    checks = {name: each.checks for name, each in evaluations.items()}
    notices = [*passed_over, *named_notices({name: each.notices for name, each in evaluations.items()})]
    if run.has_several:
        return TableEvaluation(evaluations, stacked(rows), named_checks(checks), notices)
    [name] = evaluations
    return TableEvaluation(evaluations, rows[name], checks[name], notices)


def evaluate_run(run: Run, rows: NewRows, model: str | None, level: float) -> Evaluation:
    assert rows.y is not None
    label = run.models.label(model)
    answer, notices = predict_rows(run, rows, PredictOptions(label, level))
    scale = run.models.schema.scale
    measured = scale.forward(rows.y)
    predicted = scale.forward(answer["predicted"])
    notices += zero_notices(rows.y, scale)
    board = run.table("leaderboard")
    metrics = [name for name in METRICS if f"train_{name}" in board or name == "bias"]
    inputs = rows.X.shape[1]
    figures = score(metrics, measured, predicted, scale, inputs) | _interval_scores(measured, answer, scale)
    blocks = find_blocks(rows.X, groups_of(run, rows), run.spec.split.keep_replicates)
    bootstrap = Bootstrap(measured, blocks, derive_seed(run.spec.seed, "test"), scale, inputs)
    for name, (low, high) in bootstrap.intervals(metrics, predicted).items():
        figures |= {f"{name}_low": low, f"{name}_high": high}
    if repeated := _count_trained_on(run, rows.X, rows.y):
        notices.append(f"{repeated} of these rows were trained on, which flatters the scores. Remove them.")
    counts = {"model": label, "rows": len(rows.y), "outside_domain": int(answer["outside_domain"].sum())}
    if scale.log:
        counts["scale"] = "log"
    # The run's checks on coverage and width were written for its own level.
    usual = answer if level == LEVEL else predict_rows(run, rows, PredictOptions(label))[0]
    checked = figures | _interval_scores(measured, usual, scale)
    columns = _as_held_out(checked)
    lines = [line for line in run.spec.checks if Check.parse(line).column in columns]
    if idle := [line for line in run.spec.checks if line not in lines]:
        notices.append(f"Not checked, since new rows have no such figure: {listed(idle)}.")
    checks = apply_checks(lines, columns, scale.logarithm)
    q2 = board.set_index("model").loc[label].to_dict().get("cv_r2", np.nan)
    validity = golbraikh_tropsha(rows.y, answer["predicted"].to_numpy(), float(q2))
    unmet = unmet_criteria(validity)
    figures |= {f"tropsha_{name}": value for name, value in validity.items()} | {"tropsha_met": not unmet}
    return Evaluation(counts | figures, metrics, checks, notices, unmet, rows.y, answer)


def _interval_scores(measured: Floats, answer: pd.DataFrame, scale: Scale) -> dict[str, float]:
    return interval_scores(measured, scale.forward(answer["lower"]), scale.forward(answer["upper"]))


def _as_held_out(figures: dict[str, float]) -> dict[str, float]:
    """The figures under the name of every held-out part, so that a run without a test part has a gate too."""
    # One table is one repeat, so a check on the mean over repeats is a check on it.
    return {
        f"{part}_{name}{suffix}": value
        for name, value in figures.items()
        for part in ("cv", "validation", "test")
        for suffix in ("", "_mean")
    }


def _count_trained_on(run: Run, X: Floats, measured: Floats) -> int:
    seen = were_trained_on(run, X, measured)
    if run.sites:  # their tests correct the predictions, and so are as good as trained on
        seen |= are_among(X, run.models.schema.scale.forward(measured), run.sites.X, run.sites.y)
    return int(seen.sum())
