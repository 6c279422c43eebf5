"""XGBoost tuned by GWO on the concrete table, against mealpy around cross_val_score: whole processes.

python benchmarks/tune_xgboost.py --peers PYTHON
PYTHON is an interpreter with peers/requirements-tuning.txt installed.
"""

import argparse
import json
import tempfile
from pathlib import Path

import pandas as pd
from measure import GEOML, ROOT, measure

TABLE = ROOT / "data" / "concrete.csv"
RANGES = {"n_estimators": [50, 300], "max_depth": [2, 8], "learning_rate": [0.02, 0.3]}  # as in the peer
POPULATION = 10
ROUNDS = 5
CORES = 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", required=True)
    script = ROOT / "benchmarks" / "peers" / "tune_xgboost.py"
    peer = measure([parser.parse_args().peers, script, TABLE, POPULATION, ROUNDS, CORES], cores=CORES)
    evaluations, rmse = peer.stdout.split()
    print(f"mealpy: {peer.wall:.1f} s, {evaluations} evaluations, best RMSE {float(rmse):.3f}")

    optimizer = {"name": "gwo", "population": POPULATION, "iterations": ROUNDS}
    spec = {
        "dataset": {"path": str(TABLE), "target": "compressive_strength", "group": []},
        "split": {"test": 0, "folds": 5, "keep_replicates": False},
        "models": {"xgboost": {"tune": RANGES, "optimizer": optimizer}},
    }
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "tuning.yaml"
        path.write_text(json.dumps(spec))
        ours = measure([GEOML, "run", path, "--jobs", CORES, "--no-report", "--out", folder], cores=CORES)
        search = pd.read_csv(Path(ours.stdout.strip()) / "tables" / "optimizers.csv").iloc[0]
    print(f"geoml: {ours.wall:.1f} s, {search.evaluations} evaluations, best RMSE {search.objective:.3f}")
    print(f"{peer.wall / ours.wall:.2f}x")


if __name__ == "__main__":
    main()
