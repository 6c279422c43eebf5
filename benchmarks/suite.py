"""`models: auto` on real tables with fixed folds, through `geoml run` and `geoml predict`, against AutoGluon.

python benchmarks/suite.py FOLDER [--tables NAME...] [--keep DIR] [--peers PYTHON]
FOLDER holds CSV tables whose first column is `fold` and whose last is the target. AutoGluon's figures come
from peers.tsv beside FOLDER, or with --peers are measured afresh, fold by fold in turn with geoml's.
PYTHON is an interpreter with peers/requirements-autogluon.txt installed.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from measure import GEOML, ROOT, measure, median_of

LEVEL = 0.9
DESIGN = 0.05
PEER = ROOT / "benchmarks" / "peers" / "autogluon_fit.py"
# Told to use one thread, as geoml does, OpenBLAS starts no others whose time would be taken off too.
IMPORTS = "import os; os.environ['OPENBLAS_NUM_THREADS'] = '1'; import pandas, sklearn"


def write_fold(table: pd.DataFrame, fold: int, folder: Path) -> pd.Series:
    """The training rows, their spec and the held-out inputs as files. Returns the held-out targets."""
    held, rows, target = table["fold"] == fold, table.drop(columns="fold"), table.columns[-1]
    folder.mkdir(parents=True, exist_ok=True)
    rows[~held].to_csv(folder / "train.csv", index=False)
    rows[held].drop(columns=target).to_csv(folder / "test.csv", index=False)
    # The folds part the ages of a mix, so the rows are scored as independent ones.
    spec = {"dataset": {"path": "train.csv", "target": target, "group": []}, "split": {"test": 0}}
    (folder / "spec.yaml").write_text(json.dumps(spec))
    return rows.loc[held, target]


def run_fold(table: pd.DataFrame, fold: int, folder: Path, peers: Path | None) -> pd.DataFrame:
    """A row for each held-out one, with the fold's CPU seconds repeated."""
    measured = write_fold(table, fold, folder)
    run = measure([GEOML, "run", folder / "spec.yaml", "--jobs", 1, "--no-report", "--out", folder], cores=1)
    options = ["--level", LEVEL, "--design", DESIGN, "--output", folder / "predicted.csv"]
    measure([GEOML, "predict", run.stdout.strip(), folder / "test.csv", *options])
    result = pd.read_csv(folder / "predicted.csv")[["predicted", "lower", "upper", "design"]]
    result = result.assign(measured=measured.to_numpy(), fold=fold, cpu=run.cpu)
    if peers:
        files = [folder / name for name in ("train.csv", "test.csv", "autogluon.csv")]
        seconds = float(measure([peers, PEER, *files], cores=1).stdout.split()[-1])
        result = result.assign(peer=pd.read_csv(files[-1])["predicted"], peer_cpu=seconds)
    result.to_csv(folder / "scored.csv", index=False)
    return result


def winkler(measured: pd.Series, lower: pd.Series, upper: pd.Series) -> float:
    missed = (lower - measured).clip(lower=0) + (measured - upper).clip(lower=0)
    return (upper - lower + 2 / (1 - LEVEL) * missed).mean()


def score(rows: pd.DataFrame, import_seconds: float) -> dict[str, float]:
    measured, predicted, folds = rows["measured"], rows["predicted"], rows.groupby("fold").first()
    # Chosen with hindsight on the very rows scored: no constant width does better.
    best = np.quantile((predicted - measured).abs(), LEVEL, method="inverted_cdf")
    scores = {
        "rmse": np.sqrt(((predicted - measured) ** 2).mean()),
        "cpu_s": folds["cpu"].mean() - import_seconds,
        "coverage": measured.between(rows["lower"], rows["upper"]).mean(),
        "winkler_ratio": winkler(measured, rows["lower"], rows["upper"])
        / winkler(measured, predicted - best, predicted + best),
        "below_design": (measured < rows["design"]).mean(),
    }
    if "peer" in rows:
        scores["peer_rmse"] = np.sqrt(((rows["peer"] - measured) ** 2).mean())
        scores["peer_cpu_s"] = folds["peer_cpu"].mean()
    return scores


def summarise(board: pd.DataFrame) -> None:
    def geometric_mean(column: str) -> float:
        return np.exp(np.log(board[column]).mean())

    print(board.to_string(float_format="{:.4g}".format))
    if "peer_rmse" in board:
        ratio, worst = geometric_mean("rmse_ratio"), board["rmse_ratio"].max()
        ours, theirs = board["cpu_s"].mean(), board["peer_cpu_s"].mean()
        print(f"RMSE against AutoGluon: {ratio:.3f} (geometric mean), {worst:.3f} at worst")
        print(f"CPU a fit: {ours:.2f} s against {theirs:.1f} s, a share of {ours / theirs:.3f}")
    print(
        f"{LEVEL:.0%} intervals cover {board['coverage'].mean():.1%}, {board['coverage'].min():.1%} at least"
    )
    print(f"Winkler score against the best constant width: {geometric_mean('winkler_ratio'):.3f}")
    print(f"Below the {DESIGN:.0%} design value: {board['below_design'].mean():.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tables", nargs="+", metavar="NAME", help="default: every table")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the runs and predictions here")
    parser.add_argument("--peers", type=Path, metavar="PYTHON")
    options = parser.parse_args()
    import_seconds = median_of(5, [sys.executable, "-c", IMPORTS], cores=1).cpu
    scores = {}
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.tables or sorted(path.stem for path in options.folder.glob("*.csv")):
            table, folder = (
                pd.read_csv(options.folder / f"{name}.csv"),
                (options.keep or Path(scratch)) / name,
            )
            folds = sorted(table["fold"].unique())
            rows = pd.concat([run_fold(table, fold, folder / str(fold), options.peers) for fold in folds])
            scores[name] = score(rows.reset_index(drop=True), import_seconds)
            print(f"{name} done", file=sys.stderr)
    board = pd.DataFrame(scores).T
    if not options.peers and (recorded := options.folder.resolve().parent / "peers.tsv").exists():
        peers = pd.read_csv(recorded, sep="\t", index_col="table").query("peer == 'autogluon'")
        board = board.join(peers[["rmse", "cpu_s"]].add_prefix("peer_"))
    if "peer_rmse" in board:
        board.insert(1, "rmse_ratio", board["rmse"] / board["peer_rmse"])
    summarise(board)


if __name__ == "__main__":
    main()
