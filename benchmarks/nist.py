"""NIST's 27 nonlinear regression problems through geoml.run, with no start and no bounds.

python benchmarks/nist.py DATA [--seeds 3]
DATA/nist holds a CSV for each problem, and certified.tsv (name, formula, rss, standard_errors).
"""

import argparse
import itertools
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import geoml

# A certified sum below this is the rounding noise of the published data.
NOISE = 1e-19


def solve(table: pd.DataFrame, formula: str, seed: int) -> tuple[float, np.ndarray]:
    """The residual sum of squares and the standard errors, as the run folder gives them."""
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(path := Path(folder) / "table.csv", index=False)
        spec = {
            "seed": seed,
            "dataset": {"path": str(path), "target": "y", "scale": "linear"},
            "split": {"test": 0, "folds": 0},
            "models": {"curve": {"params": {"formula": formula}}},
        }
        tables = geoml.run(spec, out=folder, jobs=1, report=False).path / "tables"
        rows = pd.read_csv(tables / "predictions.csv")
        errors = pd.read_csv(tables / "coefficients.csv").standard_error.to_numpy()
    return float(((rows.predicted - rows.measured) ** 2).sum()), errors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()

    results = []
    for problem in pd.read_csv(options.data / "nist" / "certified.tsv", sep="\t").itertuples():
        table = pd.read_csv(options.data / "nist" / f"{problem.name}.csv")
        # Sorted, because like terms may come out in any order.
        certified = np.sort(np.array(problem.standard_errors.split(), dtype=float))
        scales = [1] if problem.name == "ENSO" else [1, 100, 0.01]  # its formula fixes a period of 12
        for scale, seed in itertools.product(scales, range(options.seeds)):
            began = time.process_time()
            squares, errors = solve((table * scale).assign(y=table.y), problem.formula, seed)
            exact = problem.rss < NOISE
            results.append(
                {
                    "problem": problem.name,
                    "solved": squares < NOISE if exact else abs(squares / problem.rss - 1) <= 1e-6,
                    "sum": np.nan if exact else abs(squares / problem.rss - 1),
                    "errors": np.nan
                    if exact or scale != 1
                    else np.abs(np.sort(errors) / certified - 1).max(),
                    "seconds": time.process_time() - began,
                }
            )

    frame = pd.DataFrame(results)
    print("| Problem | Solved | Worst gap in the sum | Worst gap in a standard error | CPU s a run |")
    print("|---" * 5 + "|")
    for name, runs in [*frame.groupby("problem"), ("All", frame)]:
        print(
            f"| {name} | {runs.solved.sum()} of {len(runs)} | {runs['sum'].max():.1e} "
            f"| {runs.errors.max():.1e} | {runs.seconds.mean():.2f} |"
        )


if __name__ == "__main__":
    main()
