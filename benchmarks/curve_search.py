"""How near least squares each metaheuristic ends on the five forms, with no fallback.

python benchmarks/curve_search.py DATA [--repeats 30]
DATA/curves holds CSV tables whose last two columns are the input and the target.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import curve_fit

import geoml

# The GSI paper's budgets; the rest take their defaults.
BUDGETS = {
    "pso": {"population": 30, "iterations": 300},
    "sa": {"evaluations": 2000, "tolerance": 1e-4},
    "gwo": {"population": 20, "iterations": 500},
    "js": {},
    "daoa": {},
    "sao": {},
    "de": {},
}


def least_rmse(x: np.ndarray, y: np.ndarray) -> dict[str, float]:
    """Each form's optimum by numpy and scipy, so that geoml does not mark its own work."""

    def polynomial(t: np.ndarray, degree: int) -> np.ndarray:
        return np.polynomial.Polynomial.fit(t, y, degree)(t)

    def growth(t: np.ndarray) -> np.ndarray:
        def form(z: np.ndarray, a: float, b: float) -> np.ndarray:
            return a * np.exp(b * z)

        z = (t - t.mean()) / t.std()
        return form(z, *curve_fit(form, z, y, (y.mean(), 0), ftol=1e-14)[0])

    fits = {
        "linear": polynomial(x, 1),
        "power": growth(np.log(x)),
        "exponential": growth(x),
        "quadratic": polynomial(x, 2),
        "logarithmic": polynomial(np.log(x), 1),
    }
    return {form: float(np.sqrt(np.mean((fitted - y) ** 2))) for form, fitted in fits.items()}


def searches(path: Path, budgets: dict[str, dict], repeats: int) -> pd.DataFrame:
    table = pd.read_csv(path)
    x, target = table.columns[-2:]
    best = least_rmse(table[x].to_numpy(float), table[target].to_numpy(float))
    models = {
        name: {
            "kind": "curve",
            "grid": {"formula": list(best)},
            "optimizer": {"name": name, "repeats": repeats, "fallback": False, **budget},
        }
        for name, budget in budgets.items()
    }
    dataset = {"path": str(path), "target": target, "features": [x]}
    with tempfile.TemporaryDirectory() as folder:
        spec = {"dataset": dataset, "split": {"test": 0, "folds": 0}, "models": models}
        found = pd.read_csv(
            geoml.run(spec, out=folder, jobs=1, report=False).path / "tables" / "optimizers.csv"
        )
    return found.assign(gap=found.objective / found.problem.map(best) - 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--repeats", type=int, default=30)
    options = parser.parse_args()

    paths = sorted((options.data / "curves").resolve().glob("*.csv"))
    full, short = (
        pd.concat(searches(path, budgets, options.repeats) for path in paths)
        for budgets in (BUDGETS, {name: {"evaluations": 100} for name in BUDGETS})
    )
    print(
        "| Optimizer | Evaluations | Within 0.1 % | Worst gap "
        "| Within 0.1 % after 100 evaluations | Median gap then |"
    )
    print("|---" * 6 + "|")
    for name in BUDGETS:
        runs, starved = full[full.model == name], short[short.model == name]
        print(
            f"| `{name}` | {runs.evaluations.max():,} | {(runs.gap <= 1e-3).sum()} of {len(runs)} "
            f"| {runs.gap.max():.1e} | {(starved.gap <= 1e-3).sum()} | {starved.gap.median():.1e} |"
        )


if __name__ == "__main__":
    main()
