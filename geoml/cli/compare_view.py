"""A comparison of runs, for the terminal."""

from typing import Any

import pandas as pd

from geoml.cli.terminal import console, new_table, show_notices, show_titled
from geoml.report.compare import ABSENT, Comparison
from geoml.wording import rounded


def show_comparison(comparison: Comparison) -> None:
    rows = comparison.table.to_dict("records")
    differ = [name for name in ("data", "split") if comparison.table[name].nunique() > 1]
    table = new_table()
    for name in ("run", "model", "part"):
        table.add_column(name, overflow="fold")
    for name in ("RMSE", "95 % interval", "R²", *differ):
        table.add_column(name, justify="right", no_wrap=True)
    for row in rows:
        interval = (
            ""
            if pd.isna(row["rmse_low"])
            else f"{rounded(row['rmse_low'], 3)}-{rounded(row['rmse_high'], 3)}"
        )
        part = row["part"] + "*" * row["used_for_choosing"]
        scores = (rounded(row["rmse"]), interval, rounded(row["r2"], 3))
        table.add_row(row["run"], row["model"], part, *scores, *(str(row[name]) for name in differ))
    show_titled("Runs", table)
    if comparison.table["used_for_choosing"].any():
        console.print("* used for choosing", style="dim")
    if comparison.settings:
        show_titled(
            "Settings that differ", *(f"  {r['run']}: {_settings(r, comparison.settings)}" for r in rows)
        )
    if len(comparison.seeds):
        others = [name for name in comparison.settings if name != "seed"]
        show_titled("Over seeds", *(_over_seeds(row, others) for row in comparison.seeds.to_dict("records")))
    console.print()
    show_notices(comparison.notices)


def _settings(row: dict[Any, Any], names: list[str]) -> str:
    return "; ".join(f"{name}={row[name]}" for name in names if row[name] != ABSENT) or "not set"


def _over_seeds(row: dict[Any, Any], settings: list[str]) -> str:
    figures = [
        f"{label} mean {rounded(row[f'{name}_mean'])}, SD {rounded(row[f'{name}_sd'], 2)}"
        for name, label in (("rmse", "RMSE"), ("r2", "R²"))
    ]
    which = f" with {_settings(row, settings)}" * bool(settings)
    return f"  {row['seeds']} seeds{which}: {row['part']} {'; '.join(figures)}"
