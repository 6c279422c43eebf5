"""The 5 % design value of a line fitted to synthetic rows, against the textbook's prediction bound.

python benchmarks/design_line.py
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

import geoml

PROBABILITY = 0.05
SEEDS = 40
NEW = np.linspace(12, 88, 20)


def textbook(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    line = stats.linregress(x, y)
    variance = np.sum((y - line.intercept - line.slope * x) ** 2) / (len(x) - 2)
    spread = np.sqrt(variance * (1 + (1 + (NEW - x.mean()) ** 2 / x.var()) / len(x)))
    return line.intercept + line.slope * NEW + stats.t.ppf(PROBABILITY, len(x) - 2) * spread


def trial(rows: int, seed: int, folder: Path) -> tuple[np.ndarray, np.ndarray]:
    """Our value less the textbook's, and the textbook's less the truth. The noise has an SD of 1."""
    rng = np.random.default_rng([rows, seed])
    x = rng.uniform(10, 90, rows)
    y = 5 + 0.3 * x + rng.standard_normal(rows)
    pd.DataFrame({"x": x, "y": y}).to_csv(folder / "line.csv", index=False)
    spec = {
        "dataset": {"path": str(folder / "line.csv"), "target": "y", "synthetic": True},
        "split": {"test": 0},
        "models": {"curve": {"params": {"formula": "linear"}}},
    }
    run = geoml.run(spec, out=folder, jobs=1, report=False)
    ours = run.predict(pd.DataFrame({"x": NEW}), design=PROBABILITY)["design"].to_numpy()
    return ours - textbook(x, y), textbook(x, y) - (5 + 0.3 * NEW + stats.norm.ppf(PROBABILITY))


def main() -> None:
    print("rows  mean difference  RMS difference  the textbook's own RMS error  (in SDs of the noise)")
    with tempfile.TemporaryDirectory() as folder:
        for rows in (30, 100, 500):
            gaps, errors = np.swapaxes([trial(rows, seed, Path(folder)) for seed in range(SEEDS)], 0, 1)
            print(
                f"{rows:4}{gaps.mean():17.3f}{np.mean(gaps**2) ** 0.5:16.3f}{np.mean(errors**2) ** 0.5:30.3f}"
            )


if __name__ == "__main__":
    main()
