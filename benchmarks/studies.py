"""The example studies on real tables: the figures of docs/studies.md.

python benchmarks/studies.py DATA [grout soil gsi]
DATA is a folder that holds suite/ and curves/.
"""

import argparse
import tempfile
from pathlib import Path

import pandas as pd
import yaml
from measure import ROOT

import geoml

CONCRETE = ROOT / "data" / "concrete.csv"


def config(name: str) -> dict:
    return yaml.safe_load((ROOT / "configs" / f"{name}.yaml").read_text(encoding="utf-8"))


def tables(spec: dict, *names: str) -> list[pd.DataFrame]:
    with tempfile.TemporaryDirectory() as out:
        geoml.run(spec, out=out, jobs=1, report=False)
        return [pd.read_csv(next(Path(out).glob(f"*/tables/{name}.csv"))) for name in names]


def dataset(path: Path) -> dict:
    """The last column from the others, without those that only label rows. As in the papers, no groups."""
    *features, target = pd.read_csv(path, nrows=0).columns.drop(["fold", "study"], errors="ignore")
    return {"path": str(path.resolve()), "target": target, "features": features, "group": []}


def show(title: str, table: pd.DataFrame) -> None:
    print(f"\n{title}\n{table.to_string(float_format='{:.4g}'.format)}", flush=True)


def over_seeds(name: str, path: Path, columns: list[str], seeds: int = 5) -> None:
    spec = config(name) | {"dataset": dataset(path)}
    runs = [tables(spec | {"seed": seed}, "leaderboard", "optimizers") for seed in range(seeds)]
    leaderboards, searches = (pd.concat(each) for each in zip(*runs, strict=True))
    scores = leaderboards.groupby("model")[columns].agg(["mean", "min", "max"])
    show(f"{name} on {path.name}: seeds 0 to {seeds - 1}", scores)
    if len(jellyfish := searches[searches.optimizer == "js"]):
        print(f"Worst gap of the jellyfish weights to the exact optimum: {jellyfish.gap.max():.1e}")


def grout(data: Path) -> None:
    over_seeds("grout_wae_js", data / "suite" / "mortar-boxcrete.csv", ["test_r2", "test_rmse"], seeds=3)
    over_seeds("grout_wae_js", CONCRETE, ["test_r2", "test_rmse"], seeds=3)


def soil(data: Path) -> None:
    path = data / "suite" / "soil-lime-cement.csv"
    over_seeds("soil_nb_hybrids", path, ["test_pearson_r2", "test_nse", "test_rmse"])


def gsi(data: Path) -> None:
    for path in sorted((data / "curves").glob("rmr-gsi-*.csv")):
        candidates, equations = tables(
            config("gsi_rmr_curves") | {"dataset": dataset(path)}, "candidates", "equations"
        )
        fits = equations.merge(candidates, on=["model", "candidate"])
        show(path.name, fits[["model", "train_r2", "train_rmse", "simplest", "equation"]])


if __name__ == "__main__":
    studies = {study.__name__: study for study in (grout, soil, gsi)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("studies", nargs="*", default=list(studies))
    options = parser.parse_args()
    for name in options.studies:
        studies[name](options.data)
