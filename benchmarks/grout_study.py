"""The grout study, 64 candidates and their weights: whole processes on two cores, against a user's script.

python benchmarks/grout_study.py --peers PYTHON
PYTHON is an interpreter with peers/requirements-grout.txt installed. Both sides get the same test rows,
five folds, and 15 epochs a network with no early stop. The script takes minutes on the concrete table.
"""

import argparse
import json
import tempfile
from pathlib import Path

import pandas as pd
import yaml
from measure import GEOML, ROOT, median_of
from sklearn.model_selection import GroupShuffleSplit

# Each table, and the times that the script is run on it.
TABLES = {"grout_synthetic": 3, "concrete": 1}
PEER = ROOT / "benchmarks" / "peers" / "grout_study.py"


def write_study(name: str, folder: Path) -> Path:
    """The flagship's spec as JSON, which both sides read, on a copy of the table that marks its test rows."""
    table = pd.read_csv(ROOT / "data" / f"{name}.csv")
    *inputs, target = table.columns
    replicates = table.groupby(inputs).ngroup()
    _, test = next(GroupShuffleSplit(test_size=0.25, random_state=0).split(table, groups=replicates))
    table["part"] = "train"
    table.loc[test, "part"] = "test"
    table.to_csv(folder / "table.csv", index=False)
    spec = yaml.safe_load((ROOT / "configs" / "grout_wae_js.yaml").read_text(encoding="utf-8"))
    spec["dataset"] = {"path": str(folder / "table.csv"), "target": target, "group": []}
    spec["split"] = {"column": "part", "folds": 5}
    for network in ("mlp", "gff", "br"):
        spec["models"][network]["params"] = {"epochs": 15, "patience": 0}
        del spec["models"][network]["transform"]  # the script takes no logarithms
    path = folder / f"{name}.json"
    path.write_text(json.dumps(spec))
    return path


def compare(name: str, peers: Path) -> list[dict[str, object]]:
    with tempfile.TemporaryDirectory() as folder:
        spec = write_study(name, Path(folder))
        ours = median_of(3, [GEOML, "run", spec, "--no-report", "--quiet", "--out", folder], cores=2)
        board = pd.read_csv(Path(ours.stdout.strip()) / "tables" / "leaderboard.csv", index_col="model")
        theirs = median_of(TABLES[name], [peers, PEER, spec], cores=2)
    our_scores = {metric: board.loc["ensemble", f"test_{metric}"] for metric in ("r2", "rmse")}
    return [
        {"table": name, "program": program, "wall_s": run.wall, "cpu_s": run.cpu}
        | {"times_faster": theirs.wall / run.wall, "test_r2": scores["r2"], "test_rmse": scores["rmse"]}
        for program, run, scores in (
            ("geoml", ours, our_scores),
            ("script", theirs, json.loads(theirs.stdout)),
        )
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--peers", type=Path, required=True, metavar="PYTHON")
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    arguments = parser.parse_args()
    rows = [row for name in arguments.tables for row in compare(name, arguments.peers)]
    print(pd.DataFrame(rows).round(3).to_string(index=False))


if __name__ == "__main__":
    main()
