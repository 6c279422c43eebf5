"""`models: auto` on long and wide synthetic tables: whole processes on two cores.

python benchmarks/scale.py [ROWSxINPUTS...]
Each run has the default settings, report included, and then predicts 100,000 new rows. `excess` is the
RMSE against the law without its noise, in SDs of that noise: 0 is perfect.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from measure import GEOML, measure

NEW_ROWS = 100_000
NOISE = 1.0


def synthetic_table(rows: int, inputs: int, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Inputs, and Friedman's first function of five of them with a step in a sixth. The rest are idle."""
    X = np.random.default_rng(seed).random((rows, inputs)).round(4)
    a, b, c, d, e, f = X.T[:6]
    law = 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e + 3 * (f > 0.6)
    return pd.DataFrame(X).add_prefix("x"), law + 5


def run_size(rows: int, inputs: int, folder: Path) -> dict[str, float]:
    table, law = synthetic_table(rows, inputs, seed=0)
    table.assign(y=law + np.random.default_rng(1).normal(0, NOISE, rows)).to_csv(
        folder / "table.csv", index=False
    )
    (folder / "spec.yaml").write_text(json.dumps({"dataset": {"path": "table.csv", "target": "y"}}))
    run = measure([GEOML, "run", folder / "spec.yaml", "--jobs", 2, "--out", folder], cores=2)
    saved = Path(run.stdout.strip())
    new, law = synthetic_table(NEW_ROWS, inputs, seed=2)
    new.to_csv(folder / "new.csv", index=False)
    predict = measure([GEOML, "predict", saved, folder / "new.csv", "--output", folder / "out.csv"], cores=2)
    predicted = pd.read_csv(folder / "out.csv", usecols=["predicted"])["predicted"]
    return {
        "rows": rows,
        "inputs": inputs,
        "run_s": run.wall,
        "run_cpu_s": run.cpu,
        "largest_process_mb": run.peak_mb,
        "models_mb": sum(file.stat().st_size for file in (saved / "models").iterdir()) / 1e6,
        "predict_s": predict.wall,
        "predict_mb": predict.peak_mb,
        "excess": np.sqrt(((predicted - law) ** 2).mean()) / NOISE,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "sizes", nargs="*", default=["5000x20", "50000x20", "2000x200"], help="six inputs or more"
    )
    results = []
    for size in parser.parse_args().sizes:
        rows, inputs = map(int, size.split("x"))
        with tempfile.TemporaryDirectory() as folder:
            results.append(run_size(rows, inputs, Path(folder)))
    print(pd.DataFrame(results).to_string(index=False, float_format="{:.4g}".format))


if __name__ == "__main__":
    main()
