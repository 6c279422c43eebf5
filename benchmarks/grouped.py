"""Intervals and design values on mixes, sources and soils that the model never saw, with nothing declared.

python benchmarks/grouped.py FOLDER [--tables NAME...] [--soils TABLE]
FOLDER holds CSV tables of `fold`, `group`, the inputs and the target. The `group` column is withheld where
the groups are mixes, which the inputs show. AutoGluon's RMSE comes from grouped-peers.tsv beside FOLDER.
--soils is the suite's soil-cement table, of which each soil is left out in turn.
"""

import argparse
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import geoml

LEVEL = 0.9
DESIGN = 0.05
SOIL = ["LL", "fines_pct"]


def held_out(table: pd.DataFrame, folds: pd.Series) -> pd.DataFrame:
    """Each row as predicted by a run on the other folds. The last column is the target."""
    target = table.columns[-1]
    pieces = []
    for fold in folds.unique():
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch, "train.csv")
            table[folds != fold].to_csv(path, index=False)
            # `test: 0` delivers the same model as the default, and saves the fits that only score it.
            spec = {"dataset": {"path": str(path), "target": target}, "split": {"test": 0}}
            run = geoml.run(spec, out=scratch, jobs=1, report=False)
            rows = table[folds == fold]
            with warnings.catch_warnings(action="ignore"):  # that the groups are few
                answer = run.predict(rows.drop(columns=target), level=LEVEL, design=DESIGN)
        pieces.append(answer.set_axis(rows.index).assign(measured=rows[target]))
    return pd.concat(pieces).sort_index()


def are_mixes(table: pd.DataFrame) -> bool:
    """Whether most inputs are the same throughout each group."""
    inputs = table.drop(columns="fold").iloc[:, :-1]
    constant = (inputs.groupby("group").nunique() <= 1).mean() > 0.9
    return constant.mean() > 0.5


def score(rows: pd.DataFrame, groups: pd.Series) -> dict[str, float]:
    """Shares count each group alike."""
    measured = rows["measured"]
    outcomes = pd.DataFrame(
        {
            "coverage": measured.between(rows["lower"], rows["upper"]),
            "below_design": measured < rows["design"],
        }
    )
    inside = ~rows["outside_domain"].astype(bool)
    return {
        "groups": groups.nunique(),
        "flagged": 1 - inside.mean(),
        **outcomes[inside].groupby(groups).mean().mean(),
        **outcomes.groupby(groups).mean().mean().add_suffix("_all"),
        "rmse": np.sqrt(((rows["predicted"] - measured) ** 2).mean()),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tables", nargs="*", metavar="NAME", help="default: every table")
    parser.add_argument("--soils", type=Path, metavar="TABLE")
    options = parser.parse_args()
    names = options.tables
    if names is None:
        names = sorted(path.stem for path in options.folder.glob("*.csv"))
    scores = {}
    for name in names:
        table = pd.read_csv(options.folder / f"{name}.csv")
        withheld = ["fold", "group"] if are_mixes(table) else ["fold"]
        scores[name] = score(held_out(table.drop(columns=withheld), table["fold"]), table["group"])
    if options.soils:
        table = pd.read_csv(options.soils).drop(columns="fold")
        soils = table.groupby(SOIL).ngroup()
        scores[options.soils.stem] = score(held_out(table, soils), soils)
    board = pd.DataFrame(scores).T
    if (recorded := options.folder.resolve().parent / "grouped-peers.tsv").exists():
        peers = pd.read_csv(recorded, sep="\t", index_col="table").query("peer == 'autogluon'")
        board["rmse_ratio"] = board["rmse"] / peers["rmse"]
    print(board.to_string(float_format="{:.4g}".format))
    print("coverage and below_design are of the rows inside the domain; those with _all, of every row.")


if __name__ == "__main__":
    main()
