"""`models: auto` under `dataset.trends`: its worst reversal, and its RMSE against a free run and LightGBM.

python benchmarks/trends.py FOLDER [--tables NAME...] [--peers PYTHON]
FOLDER holds the tables of suite.py. PYTHON is an interpreter with peers/requirements-lightgbm.txt installed.
"""

import argparse
import json
import subprocess
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from suite import write_fold

import geoml
from geoml.api.runs import FinishedRun
from geoml.columns import TRENDS as SIGNS

TRENDS = {
    "cement-soil-zhang": {"cement_ratio": "rises", "water_ratio": "falls", "curing_days": "rises"},
    "mortar-boxcrete": {"cement": "rises", "w_b": "falls", "curing_days": "rises"},
    "clay-geopolymer": {"slag_pct": "rises", "molarity": "rises"},
    "compaction-mdd": {"energy_kJ_m3": "rises", "PL": "falls"},
    "concrete-uci": {"cement": "rises", "water": "falls", "age_days": "rises"},
}
SMALL = list(TRENDS)[:4]
PEER = Path(__file__).parent / "peers" / "lightgbm_fit.py"
POINTS = 40  # along each sweep
BOUNDS = ["predicted", "lower", "upper", "design"]


def worst_reversal(run: FinishedRun, rows: pd.DataFrame, trends: dict[str, str], model: str | None) -> float:
    """Of the prediction and its bounds, when each declared input crosses its range from each of the rows."""
    worst = 0.0
    for name, word in trends.items():
        values = np.linspace(rows[name].min(), rows[name].max(), POINTS)
        swept = rows.loc[rows.index.repeat(POINTS)].assign(**{name: np.tile(values, len(rows))})
        answer = run.predict(swept.reset_index(drop=True), design=0.05, model=model)
        inside = answer[BOUNDS].mask(answer["outside_domain"].astype(bool), axis=0)
        heights = SIGNS[word] * inside.to_numpy(float).reshape(len(rows), POINTS, -1)
        worst = max(worst, np.nanmax(np.fmax.accumulate(heights, axis=1) - heights))
    return worst


def run_fold(
    table: pd.DataFrame, trends: dict[str, str], fold: int, folder: Path, peers: Path | None
) -> pd.DataFrame:
    """A row for each held-out one, with the fold's own figures repeated."""
    result = pd.DataFrame({"measured": write_fold(table, fold, folder).to_numpy()})
    spec = json.loads((folder / "spec.yaml").read_text())
    test = pd.read_csv(folder / "test.csv")
    for name, declared in (("free", {}), ("trends", trends)):
        spec["dataset"]["trends"] = declared
        (folder / "spec.yaml").write_text(json.dumps(spec))
        start = time.process_time()
        run = geoml.run(folder / "spec.yaml", out=folder / name, jobs=1, report=False)
        result[f"{name}_cpu_s"] = time.process_time() - start
        result[name] = run.predict(test)["predicted"]
        result[f"{name}_reversal"] = worst_reversal(run, test, trends, None)
    if "equation" in run.models.predictors:
        result["equation_reversal"] = worst_reversal(run, test, trends, "equation")
    if peers:
        files = [folder / name for name in ("train.csv", "test.csv", "lightgbm.csv")]
        signs = json.dumps({name: SIGNS[word] for name, word in trends.items()})
        subprocess.run([peers, PEER, *files, signs], check=True)
        result["lightgbm"] = pd.read_csv(files[-1])["predicted"]
    return result


def score(rows: pd.DataFrame) -> dict[str, float]:
    models = rows.filter(items=["free", "trends", "lightgbm"])
    rmse = np.sqrt((models.sub(rows["measured"], axis=0) ** 2).mean())
    ratios = (rmse["trends"] / rmse.drop("trends")).add_prefix("against_")
    reversals = 100 * rows.filter(like="reversal").max() / rows["measured"].std()
    return {
        "rmse": rmse["trends"],
        **ratios,
        **reversals.add_suffix("_%sd"),
        **rows.filter(like="cpu").mean(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--tables", nargs="+", choices=TRENDS, default=SMALL, help="default: all but the last"
    )
    parser.add_argument("--peers", type=Path, metavar="PYTHON")
    options = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)  # sweeps leave the domain on purpose
    scores = {}
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.tables:
            table = pd.read_csv(options.folder / f"{name}.csv")
            folds = [
                run_fold(table, TRENDS[name], fold, Path(scratch, name, str(fold)), options.peers)
                for fold in sorted(table["fold"].unique())
            ]
            scores[name] = score(pd.concat(folds, ignore_index=True))
            print(name, {key: float(f"{value:.4g}") for key, value in scores[name].items()}, flush=True)
    ratios = pd.DataFrame(scores).T.filter(like="against")
    print("Geometric means:", np.exp(np.log(ratios).mean()).round(3).to_dict())


if __name__ == "__main__":
    main()
