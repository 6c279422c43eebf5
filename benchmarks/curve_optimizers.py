"""PSO and GWO by five forms by 30 repeats on 150 rows: whole processes on one core, against pygmo and mealpy.

python benchmarks/curve_optimizers.py --peers PYTHON
PYTHON is an interpreter with peers/requirements-optimizers.txt installed.
"""

import argparse
import io
import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from measure import GEOML, ROOT, Measured, median_of
from peers.curve_optimizers import BUDGETS, objectives
from scipy.optimize import minimize

TABLE = ROOT / "data" / "gsi_synthetic.csv"
REPEATS = 30


def optima() -> dict[str, float]:
    """Each form's least RMSE, found by none of the contestants."""
    problems = objectives(*np.loadtxt(TABLE, delimiter=",", skiprows=1, unpack=True))
    return {
        formula: minimize(rmse, np.full(size, 0.1), method="Nelder-Mead", tol=1e-12).fun
        for formula, (size, rmse) in problems.items()
    }


def run_geoml(formulas: list[str], timings: int) -> tuple[Measured, pd.DataFrame]:
    models = {
        name: {
            "kind": "curve",
            "grid": {"formula": formulas},
            "optimizer": {"name": name, "population": size, "iterations": rounds, "repeats": REPEATS},
        }
        for name, (size, rounds) in BUDGETS.items()
    }
    spec = {
        "dataset": {"path": str(TABLE), "target": "GSI"},
        "split": {"test": 0, "folds": 0},
        "models": models,
    }
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "curves.yaml"
        path.write_text(json.dumps(spec))
        run = median_of(timings, [GEOML, "run", path, "--jobs", 1, "--no-report", "--out", folder], cores=1)
        return run, pd.read_csv(Path(run.stdout.strip()) / "tables" / "optimizers.csv")


def run_peer(python: Path, peer: str, timings: int) -> tuple[Measured, pd.DataFrame]:
    script = ROOT / "benchmarks" / "peers" / "curve_optimizers.py"
    run = median_of(timings, [python, script, peer, TABLE, REPEATS], cores=1)
    return run, pd.read_csv(io.StringIO(run.stdout))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", type=Path, required=True, metavar="PYTHON")
    parser.add_argument("--only", choices=["pygmo", "mealpy"], help="one peer; mealpy takes minutes")
    parser.add_argument("--timings", type=int, default=1, help="runs of each program; the median is shown")
    options = parser.parse_args()

    best = optima()
    results = {"geoml": run_geoml(list(best), options.timings)}
    for peer in [options.only] if options.only else ["pygmo", "mealpy"]:
        results[peer] = run_peer(options.peers, peer, options.timings)

    ours = results["geoml"][0]
    print("| | Wall, s | CPU, s | Wall / geoml's | Peak MB | Evaluations | Within 0.1 % | Worst gap |")
    print("|---" * 8 + "|")
    for name, (run, searches) in results.items():
        gaps = searches.objective / searches.problem.map(best) - 1
        print(
            f"| {name} | {run.wall:.2f} | {run.cpu:.2f} | {run.wall / ours.wall:.1f} | {run.peak_mb:.0f} "
            f"| {searches.evaluations.sum():,} | {(gaps <= 1e-3).sum()} of {len(gaps)} | {gaps.max():.1e} |"
        )


if __name__ == "__main__":
    main()
