"""The grout study's models on real tables, split 75/25: test R2 of each winner and of the ensemble, by seed.

python benchmarks/grout_accuracy.py TABLE...
The last column of each table is its target. A column `fold` is left out.
"""

import argparse
import json
import tempfile
from pathlib import Path

import pandas as pd
import yaml
from measure import GEOML, ROOT, measure


def scores(table: Path, seed: int) -> pd.Series:
    *inputs, target = (name for name in pd.read_csv(table, nrows=0).columns if name != "fold")
    spec = yaml.safe_load((ROOT / "configs" / "grout_wae_js.yaml").read_text(encoding="utf-8"))
    spec |= {"seed": seed, "dataset": {"path": str(table.resolve()), "features": inputs, "target": target}}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "study.json"
        path.write_text(json.dumps(spec))
        run = measure([GEOML, "run", path, "--no-report", "--quiet", "--out", folder]).stdout.strip()
        return pd.read_csv(Path(run) / "tables" / "leaderboard.csv", index_col="model")["test_r2"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tables", type=Path, nargs="+", metavar="TABLE")
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    for table in arguments.tables:
        by_seed = pd.DataFrame({seed: scores(table, seed) for seed in range(arguments.seeds)})
        by_seed["mean"] = by_seed.mean(axis=1)
        print(table.stem, by_seed.round(3).to_string(), sep="\n", flush=True)


if __name__ == "__main__":
    main()
