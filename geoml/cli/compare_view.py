"""A comparison of runs, for the terminal."""

from typing import Any

import pandas as pd

from geoml.cli.terminal import console, new_table, show_notices, show_titled
from geoml.report.compare import ABSENT, Comparison
from geoml.wording import rounded

Row = dict[Any, Any]


def show_comparison(comparison: Comparison) -> None:
    _show_scores(comparison.table)
    if comparison.settings:
        rows = comparison.table.to_dict("records")
        lines = [f"  {row['run']}: {_settings(row, comparison.settings)}" for row in rows]
        show_titled("Settings that differ", *lines)
    if len(comparison.seeds):
        others = [name for name in comparison.settings if name != "seed"]
        lines = [_over_seeds(row, others) for row in comparison.seeds.to_dict("records")]
        show_titled("Over seeds", *lines)
    console.print()
    show_notices(comparison.notices)


def _show_scores(runs: pd.DataFrame) -> None:
    differing = [name for name in ("data", "split") if runs[name].nunique() > 1]
    table = new_table()
    for name in ("run", "model", "part"):
        table.add_column(name, overflow="fold")
    for name in ("RMSE", "95 % interval", "R²", *differing):
        table.add_column(name, justify="right", no_wrap=True)
    for row in runs.to_dict("records"):
        star = "*" if row["used_for_choosing"] else ""
        scores = [rounded(row["rmse"]), _interval(row), rounded(row["r2"], 3)]
        sets = [str(row[name]) for name in differing]
        table.add_row(row["run"], row["model"], row["part"] + star, *scores, *sets)
    show_titled("Runs", table)
    if runs["used_for_choosing"].any():
        console.print("* used for choosing", style="dim")


def _interval(row: Row) -> str:
    if pd.isna(row["rmse_low"]):
        return ""
    return f"{rounded(row['rmse_low'], 3)}-{rounded(row['rmse_high'], 3)}"


def _settings(row: Row, names: list[str]) -> str:
    return "; ".join(f"{name}={row[name]}" for name in names if row[name] != ABSENT) or "not set"


def _over_seeds(row: Row, settings: list[str]) -> str:
    figures = [
        f"{label} mean {rounded(row[f'{name}_mean'])}, SD {rounded(row[f'{name}_sd'], 2)}"
        for name, label in (("rmse", "RMSE"), ("r2", "R²"))
    ]
    runs = f"{row['seeds']} seeds"
    if settings:
        runs += f" with {_settings(row, settings)}"
    return f"  {runs}: {row['part']} {'; '.join(figures)}"
