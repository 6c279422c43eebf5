"""A saved run against new measurements, which are treated as a test part."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from geoml.arrays import derive_seed
from geoml.data.splits import find_blocks
from geoml.data.table import NewRows
from geoml.evaluation.bootstrap import Bootstrap
from geoml.evaluation.checks import Verdict, apply_checks
from geoml.evaluation.metrics import METRICS, interval_scores, score
from geoml.runs.folder import Run


@dataclass(frozen=True)
class Evaluation:
    row: dict[str, Any]  # `model`, `rows`, `outside_domain`, and the figures under their bare names
    metrics: list[str]
    verdicts: list[Verdict]
    notices: list[str]


def evaluate_run(run: Run, rows: NewRows, model: str | None, level: float) -> Evaluation:
    assert rows.y is not None
    label = run.models.label(model)
    answer, notices = run.answer(rows, label, level, None)
    predicted, lower, upper = (answer[name].to_numpy() for name in ("predicted", "lower", "upper"))
    own = run.table("leaderboard").set_index("model").loc[label].to_dict()
    metrics = [name for name in METRICS if f"train_{name}" in own or name == "bias"]
    figures = score(metrics, rows.y, predicted) | interval_scores(rows.y, lower, upper)
    group = run.spec["dataset"]["group"]
    known = group and set(group) <= set(rows.frame.columns)
    groups = rows.frame.groupby(group, dropna=False).ngroup().to_numpy() if known else None
    bootstrap = Bootstrap(rows.y, find_blocks(rows.X, groups, True), derive_seed(run.spec["seed"], "test"))
    for name, (low, high) in bootstrap.intervals(metrics, predicted).items():
        figures |= {f"{name}_low": low, f"{name}_high": high}
    # One table is one repeat, so a check on the mean over repeats is a check on it.
    as_test = {f"test_{name}{suffix}": value for name, value in figures.items() for suffix in ("", "_mean")}
    if repeated := _rows_trained_on(run, rows):
        notices.append(f"{repeated} of these rows were trained on, which flatters the scores.")
    counts = {"model": label, "rows": len(rows.y), "outside_domain": int(answer["outside_domain"].sum())}
    verdicts = apply_checks(run.spec["checks"], {str(name): value for name, value in own.items()} | as_test)
    return Evaluation(counts | figures, metrics, verdicts, notices)


def _rows_trained_on(run: Run, rows: NewRows) -> int:
    X, y, _ = run.training()
    trained = {row.tobytes() for row in np.column_stack([X, y])}
    return sum(row.tobytes() in trained for row in np.column_stack([rows.X, np.asarray(rows.y)]))
