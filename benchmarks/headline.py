"""Whether the headline depends on the seed: each run's interval should hold the mean of six seeds' RMSEs.

python benchmarks/headline.py DATA [TABLE ...]
DATA is a folder that holds suite/. Each spec has only the table's path and its target.
"""

import argparse
import tempfile
from pathlib import Path

import pandas as pd

import geoml

TABLES = [
    "soil-cement",
    "pile-capacity",
    "blast-fragmentation",
    "cement-soil-zhang",
    "tbm-rop",
    "clay-geopolymer",
]
SEEDS = range(6)


def headlines(table: pd.DataFrame) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        table.to_csv(path, index=False)
        dataset = {"path": path, "target": table.columns[-1]}
        runs = [
            geoml.run({"seed": seed, "dataset": dataset}, out=folder, jobs=1, report=False) for seed in SEEDS
        ]
        return pd.DataFrame([run.info["headline"] for run in runs])


def show(name: str, runs: pd.DataFrame) -> None:
    mean = runs["rmse"].mean()
    held = ((runs["rmse_low"] <= mean) & (mean <= runs["rmse_high"])).sum()
    print(f"\n{name}: {held} of {len(runs)} intervals hold the mean RMSE, {mean:.4g}")
    print(
        runs[["model", "rmse", "rmse_low", "rmse_high", "r2"]].to_string(float_format="{:.4g}".format),
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("tables", nargs="*", default=TABLES)
    options = parser.parse_args()
    for name in options.tables:
        show(name, headlines(pd.read_csv(options.data / "suite" / f"{name}.csv").drop(columns="fold")))
