"""Small synthetic studies for the tests."""

import subprocess
import sys

import numpy as np
import pandas as pd
import yaml

import geoml

QUICK_MODELS = {
    "cart": {"grid": {"max_depth": [2, 4]}},
    "rf": {"grid": {"ntree": [5, 10]}},
    "mlp": {"params": {"hidden": [3], "epochs": 20}},
}


def lab_table(rows=60, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "cement": rng.uniform(2, 12, rows).round(2),
            "water": rng.uniform(15, 40, rows).round(2),
            "soil": rng.choice(["clay", "sand", "silt"], rows),
        }
    )
    strength = 40 * frame["cement"] - 3 * frame["water"] + 60 * (frame["soil"] == "sand") + 150
    return frame.assign(ucs=(strength + rng.normal(0, 10, rows)).round(1))


def write_study(folder, frame=None, dataset=(), **spec):
    folder.mkdir(parents=True, exist_ok=True)
    frame = lab_table() if frame is None else frame
    frame.to_csv(folder / "lab.csv", index=False)
    content = {"dataset": {"path": "lab.csv", "target": frame.columns[-1], **dict(dataset)}}
    # One split is quicker than the default, which scores every row. `split=None` asks for that.
    split = spec.get("split", {})
    if split is not None and not {"test", "outer", "column"} & split.keys():
        split = {"test": 0.2} | split
    content |= {"models": QUICK_MODELS, **spec, "split": split}
    (folder / "study.yaml").write_text(yaml.safe_dump(content, sort_keys=False), encoding="utf-8")
    return folder / "study.yaml"


def run_study(folder, frame=None, dataset=(), jobs=1, **spec):
    return geoml.run(
        write_study(folder, frame, dataset, **spec), out=folder / "runs", jobs=jobs, report=False
    )


def table_bytes(run, leave_out=()):
    return {
        file.name: file.read_bytes() for file in (run.path / "tables").iterdir() if file.stem not in leave_out
    }


def command(*words, cwd=None):
    """The real command line, in a process of its own."""
    line = [sys.executable, "-m", "geoml", *map(str, words)]
    return subprocess.run(line, capture_output=True, encoding="utf-8", cwd=cwd, timeout=300, check=False)
