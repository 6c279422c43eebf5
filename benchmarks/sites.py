"""A new site, and the same site after five of its own tests, against the peers.

python benchmarks/sites.py FOLDER [--tables NAME...] [--peers TSV] [--keep DIR]
FOLDER holds CSV tables of `fold`, `role`, `site`, the inputs and the target. A run is trained on four folds.
In the fifth, it is updated with the rows whose role is `known`, and those that are `scored` give the RMSE of
the logarithm. The peers' figures are read from sites-peers.tsv beside FOLDER, or from what
benchmarks/peers/sites.py printed.
"""

import argparse
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import geoml

FEW_INPUTS = 2
WEAKEST = 0.2


def held_out(table: pd.DataFrame, scratch: Path) -> tuple[pd.DataFrame, float]:
    """The scored rows before and after the update, and the mean CPU seconds of an update."""
    target = table.columns[-1]
    columns = list(table.columns[2:])
    pieces = []
    seconds = []
    for fold, rows in table.groupby("fold"):
        path = scratch / "train.csv"
        table.loc[table["fold"] != fold, columns].to_csv(path, index=False)
        dataset = {"path": str(path), "target": target, "site": "site", "missing": "model", "scale": "log"}
        # `test: 0` delivers the same model as the default, and saves the fits that only score it.
        run = geoml.run({"dataset": dataset, "split": {"test": 0}}, out=scratch, jobs=1, report=False)
        began = time.process_time()
        updated = run.update(rows.loc[rows["role"] == "known", columns])
        seconds.append(time.process_time() - began)
        scored = rows[rows["role"] == "scored"]
        for stage, model in (("before", run), ("after", updated)):
            answer = model.predict(scored[columns[:-1]])
            inputs = scored[columns[1:-1]].count(axis=1)
            pieces.append(answer.assign(stage=stage, measured=scored[target], inputs=inputs))
    return pd.concat(pieces), float(np.mean(seconds))


def score(rows: pd.DataFrame) -> dict[str, float]:
    held = rows["measured"].between(rows["lower"], rows["upper"])
    return {
        "rmse": np.sqrt((np.log(rows["predicted"] / rows["measured"]) ** 2).mean()),
        "coverage": held.mean(),
        "few_inputs": held[rows["inputs"] <= FEW_INPUTS].mean(),
        "weakest": held[rows["predicted"] <= rows["predicted"].quantile(WEAKEST)].mean(),
        "flagged": rows["outside_domain"].mean(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tables", nargs="*", metavar="NAME", help="default: every table")
    parser.add_argument("--peers", type=Path, metavar="TSV")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the run folders here")
    options = parser.parse_args()
    warnings.simplefilter("ignore")  # the notices of `predict`
    recorded = options.peers or options.folder.resolve().parent / "sites-peers.tsv"
    peers = pd.read_csv(recorded, sep="\t").pivot(index="table", columns="peer", values="rmse")
    lines = []
    for name in options.tables or sorted(path.stem for path in options.folder.glob("*.csv")):
        with tempfile.TemporaryDirectory() as temporary:
            scratch = options.keep / name if options.keep else Path(temporary)
            scratch.mkdir(parents=True, exist_ok=True)
            rows, seconds = held_out(pd.read_csv(options.folder / f"{name}.csv"), scratch)
        own = peers.loc[name]
        rivals = {"before": {"peer": own["catboost"]}}
        rivals["after"] = {"peer": own.min(), "site_mean": own["site_mean"], "update_cpu_s": seconds}
        for stage, rival in rivals.items():
            lines.append({"stage": stage, "table": name, **score(rows[rows["stage"] == stage]), **rival})
    board = pd.DataFrame(lines).set_index(["stage", "table"]).sort_index(ascending=[False, True])
    board["ratio"] = board["rmse"] / board["peer"]
    print(board.to_string(float_format="{:.3f}".format, na_rep=""))
    for stage, own in board.groupby("stage", sort=False):
        ratio = np.exp(np.log(own["ratio"]).mean())
        print(f"{stage}: {ratio:.3f} of the peer's RMSE (geometric mean)")
    print("The peer is CatBoost before the update, and the best on each table after it.")


if __name__ == "__main__":
    main()
