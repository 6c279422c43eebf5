"""A run's scores on new measurements, for the terminal."""

import pandas as pd

from geoml.cli.results_view import show_scale
from geoml.cli.terminal import console, new_table, show_titled
from geoml.evaluation.metrics import METRICS
from geoml.runs.evaluate import Evaluation
from geoml.runs.folder import Run
from geoml.runs.model import LEVEL
from geoml.wording import as_factor, counted, exact_percent, rounded


def show_evaluation(run: Run, evaluation: Evaluation, level: float) -> None:
    row = evaluation.row
    part = run.headline.part
    own = run.table("leaderboard").set_index("model").loc[row["model"]].to_dict()
    if level != LEVEL:
        own |= {f"{part}_coverage": None, f"{part}_width": None}
    table = new_table()
    table.add_column()
    for heading in ("new rows", "95 % interval", f"the run's {part}"):
        table.add_column(f"  {heading}", justify="right")
    labels = {name: METRICS[name].label for name in evaluation.metrics}
    labels |= {"coverage": f"{exact_percent(level)} coverage", "width": "mean width"}
    for name, label in labels.items():
        low = row.get(f"{name}_low")
        before = own.get(f"{part}_{name}")
        interval = "" if pd.isna(low) else f"{rounded(low)} to {rounded(row[f'{name}_high'])}"
        table.add_row(label, rounded(row[name]), interval, "" if pd.isna(before) else rounded(before))
    rows = counted(row["rows"], "new row")
    show_titled(f"{run.metadata.data.target_label}: {row['model']} on {rows}", table)
    show_scale(run)
    if run.models.schema.scale.log:
        console.print(f"The new rows are typically predicted within {as_factor(row['rmse'])}.")
    _show_validity(evaluation, run.models.schema.scale.log)
    console.print(f"Outside the domain of the training rows: {counted(row['outside_domain'], 'row')}.")
    if passed := sum(check.passed for check in evaluation.checks):
        console.print(f"Checks passed: {passed} of {len(evaluation.checks)}.")


def _show_validity(evaluation: Evaluation, is_log: bool) -> None:
    symbols = {"q2": "q²", "r2": "r²", "k": "k", "k_prime": "k'", "r0": "R0²", "r0_prime": "R0'²"}
    figures = [
        f"{symbol} {rounded(evaluation.row[f'tropsha_{name}'], 3)}" for name, symbol in symbols.items()
    ]
    verdict = "are met"
    if evaluation.unmet_criteria:
        verdict = f"are not met: they ask for {'; '.join(evaluation.unmet_criteria)}"
    console.print(f"Golbraikh and Tropsha's criteria {verdict} ({', '.join(figures)}).")
    if is_log:
        console.print("They take the new rows in the target's own units, where the largest count most.")
