"""How well a learning curve forecasts twice the rows: python benchmarks/learning_curve.py FOLDER

FOLDER holds the tables of suite.py.
The curve up to half of each fold's rows is extrapolated to all of them, where it is measured too.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import geoml
from geoml.evaluation.learning_curve import extrapolated_rmse

HALF_OF_THE_DEFAULTS = [0.0625, 0.125, 0.25, 0.375, 0.5]
MODELS = {"ridge": {}, "rf": {"params": {"ntree": 30}}}


def gains(path: Path, kind: str) -> dict[str, object]:
    _, *features, target = pd.read_csv(path).columns
    spec = {
        "dataset": {"path": str(path), "target": target, "features": features},
        "split": {"test": 0},
        "models": {kind: MODELS[kind]},
        "analyses": {"learning_curve": {"shares": HALF_OF_THE_DEFAULTS}},
    }
    with tempfile.TemporaryDirectory() as out:
        curve = geoml.run(spec, out=out, jobs=1, report=False).table("learning_curve")
    rows, rmse, train = curve.loc[~curve["extrapolated"], ["rows", "rmse", "train_rmse"]].to_numpy().T
    forecast = extrapolated_rmse(rows[:-1], rmse[:-1], train[-2], rows[-1:])[0] if len(rows) > 3 else np.nan
    return {
        "table": path.stem,
        "kind": kind,
        "forecast": 1 - forecast / rmse[-2],
        "measured": 1 - rmse[-1] / rmse[-2],
    }


if __name__ == "__main__":
    found = pd.DataFrame(
        gains(path, kind) for path in sorted(Path(sys.argv[1]).glob("*.csv")) for kind in MODELS
    )
    misses = (found["forecast"] - found["measured"]).dropna()
    print(found.round(3).to_string(index=False))
    print(f"{len(misses)} curves: median miss {misses.abs().median():.3f}, worst {misses.abs().max():.3f}")
    print(f"mean miss {misses.mean():+.3f}, median measured gain {found['measured'].median():.3f}")
