"""Writes the current format's fixture: a small synthetic run with every predictor type, and its answers.

Run it once for each new format: `PYTHONPATH=tests python tests/runs/formats/make.py`.
The folder of a released format is never written again.
"""

import shutil
import tempfile
from pathlib import Path

import pandas as pd
from studies import lab_table, run_study

from geoml.runs.layout import FORMAT

MODELS = {
    "cart": {"params": {"max_depth": 3}},
    "rf": {"params": {"ntree": 2, "max_depth": 3}},
    "gbm": {"params": {"ntree": 3, "max_depth": 2}},
    "mlp": {"params": {"hidden": [2], "epochs": 10}},
    "gff": {"params": {"hidden": [2, 2], "transfer": ["radbas", "tansig", "logsig"], "epochs": 10}},
    "bernoulli_nb": {"params": {"binarize": 0.5, "bins": 3}},
    "naive_bayes": {},
    "curve": {"params": {"formula": "a * cement^b"}},
    "equation": {},
    "gp": {"params": {"directions": 1, "iterations": 5}},
    "ridge": {"transform": {"inputs": "log", "target": "sqrt", "nonnegative": True}},
    "svr": {},
    "knn": {},
}


def main():
    home = Path(__file__).parent / str(FORMAT)
    shutil.rmtree(home, ignore_errors=True)
    new = lab_table(4, seed=1).drop(columns="ucs").assign(soil=["clay", "sand", "silt", "peat"])
    with tempfile.TemporaryDirectory() as scratch:
        settings = {"models": MODELS, "ensemble": "stacking", "split": {"folds": 2}}
        run = run_study(Path(scratch), lab_table(30), {"synthetic": True}, **settings)
        answers = [run.predict(new, model=label).assign(model=label) for label in run.models.predictors]
        shutil.copytree(run, home / "run", ignore=shutil.ignore_patterns("*.log"))
    pd.concat(answers).to_csv(home / "answers.csv", index=False)


if __name__ == "__main__":
    main()
