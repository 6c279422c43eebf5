"""How often the true mean lies below `--design-of mean`, on synthetic tables.

python benchmarks/mean_bounds.py
"""

import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import geoml

TABLES = 12
NEW_ROWS = 1000
# Rows, inputs, and rows a site; a site of one row is no group.
CASES = {"One input": (40, 1, 1), "Four inputs": (120, 4, 1), "Four inputs, 20 sites": (160, 4, 8)}


def draw(
    random: np.random.Generator, rows: int, inputs: int, site_size: int
) -> tuple[pd.DataFrame, np.ndarray]:
    """A table, and each row's true mean."""
    X = random.uniform(0, 1, (rows, inputs))
    site = np.arange(rows) // site_size
    mean = 50 + 20 * np.sqrt(X[:, 0]) + 8 * np.sin(3 * X[:, 1:]).sum(axis=1)
    if site_size > 1:
        mean += random.normal(0, 3, rows)[site]
    table = pd.DataFrame(X, columns=list("abcd")[:inputs])
    return table.assign(site=site, y=mean + random.normal(0, 4, rows)), mean


def trial(folder: Path, seed: int, rows: int, inputs: int, site_size: int) -> tuple[float, float]:
    """The share of means below the bound, and its margin over that of one result."""
    random = np.random.default_rng(seed)
    draw(random, rows, inputs, site_size)[0].to_csv(folder / "table.csv", index=False)
    group = ["site"] if site_size > 1 else []
    dataset = {
        "path": str(folder / "table.csv"),
        "target": "y",
        "features": list("abcd")[:inputs],
        "group": group,
    }
    run = geoml.run({"dataset": dataset, "split": {"test": 0}}, out=folder, jobs=1, report=False)
    new, truth = draw(random, NEW_ROWS, inputs, site_size)
    single, mean = (run.predict(new, design=0.05, design_of=of) for of in ("single", "mean"))
    margins = [(answer["predicted"] - answer["design"]).mean() for answer in (mean, single)]
    return float(np.mean(truth < mean["design"])), margins[0] / margins[1]


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    for name, case in CASES.items():
        with tempfile.TemporaryDirectory() as scratch:
            below, margin = np.mean([trial(Path(scratch), seed, *case) for seed in range(TABLES)], axis=0)
        print(f"{name}, {case[0]} rows: {100 * below:.1f} % below, at {margin:.2f} of the single margin")
