"""The example studies on real tables: the figures of docs/studies.md and docs/optimizers.md.

python benchmarks/studies.py DATA [grout soil gsi optimizers]
DATA is a folder that holds suite/ and curves/.
"""

import argparse
import tempfile
from pathlib import Path

import pandas as pd
import yaml
from measure import ROOT

import geoml

SEEDS = range(5)
FORMS = ["linear", "power", "exponential", "quadratic", "logarithmic"]
# The GSI paper's budgets, and the defaults for the rest.
BUDGETS = {
    "js": {},
    "pso": {"population": 30, "iterations": 300},
    "sa": {"evaluations": 2000, "tolerance": 1e-4},
    "gwo": {"population": 20, "iterations": 500},
    "daoa": {},
    "sao": {},
    "de": {},
}


def config(name: str) -> dict:
    return yaml.safe_load((ROOT / "configs" / f"{name}.yaml").read_text(encoding="utf-8"))


def tables(spec: dict, *names: str) -> list[pd.DataFrame]:
    with tempfile.TemporaryDirectory() as out:
        geoml.run(spec, out=out, jobs=1, report=False)
        return [pd.read_csv(next(Path(out).glob(f"*/tables/{name}.csv"))) for name in names]


def dataset(path: Path) -> dict:
    """The last column from the others, without those that only label rows."""
    *features, target = pd.read_csv(path, nrows=0).columns.drop(["fold", "study"], errors="ignore")
    return {"path": str(path.resolve()), "target": target, "features": features}


def show(title: str, table: pd.DataFrame) -> None:
    print(f"\n{title}\n{table.to_string(float_format='{:.4g}'.format)}", flush=True)


def over_seeds(name: str, path: Path, columns: list[str]) -> None:
    runs = [
        tables(config(name) | {"dataset": dataset(path), "seed": seed}, "leaderboard")[0] for seed in SEEDS
    ]
    scores = pd.concat(runs).groupby("model")[columns].agg(["first", "mean", "min", "max"])
    show(f"{name} on {path.name}: seed 0 (first), and seeds 0 to {SEEDS[-1]}", scores)


def grout(data: Path) -> None:
    for path in (data / "suite" / "mortar-boxcrete.csv", ROOT / "data" / "concrete.csv"):
        over_seeds("grout_wae_js", path, ["test_r2", "test_rmse"])
    over_seeds("concrete", ROOT / "data" / "concrete.csv", ["test_r2", "test_rmse"])


def soil(data: Path) -> None:
    path = data / "suite" / "soil-lime-cement.csv"
    over_seeds("soil_nb_hybrids", path, ["cv_nse", "test_pearson_r2", "test_nse", "test_rmse"])


def gsi(data: Path) -> None:
    for path in sorted((data / "curves").glob("rmr-gsi-*.csv")):
        candidates, equations = tables(
            config("gsi_rmr_curves") | {"dataset": dataset(path)}, "candidates", "equations"
        )
        fits = equations.merge(candidates, on=["model", "candidate"])
        show(path.name, fits[["model", "train_r2", "train_rmse", "simplest", "equation"]])


def optimizers(data: Path) -> None:
    rows = []
    for path in sorted((data / "curves").glob("*.csv")):
        for budget, keys in (("full", BUDGETS), ("100", {name: {"evaluations": 100} for name in BUDGETS})):
            models = {
                name: {
                    "kind": "curve",
                    "grid": {"formula": FORMS},
                    "optimizer": {"name": name, "repeats": 30, "fallback": False, **keys[name]},
                }
                for name in BUDGETS
            }
            spec = {"dataset": dataset(path), "split": {"test": 0, "folds": 0}, "models": models}
            rows.append(tables(spec, "optimizers")[0].assign(budget=budget))
    searches = (
        pd.concat(rows).assign(reached=lambda table: table.gap <= 1e-3).groupby(["budget", "optimizer"])
    )
    show("Gap to least squares", searches.agg({"reached": ["size", "mean"], "gap": ["median", "max"]}))


if __name__ == "__main__":
    studies = {study.__name__: study for study in (grout, soil, gsi, optimizers)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("studies", nargs="*", default=list(studies))
    options = parser.parse_args()
    for name in options.studies:
        studies[name](options.data)
