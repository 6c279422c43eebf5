"""Tree and network kinds at their defaults: one refit against the average of fold models, on unseen rows.

python benchmarks/refit_or_average.py FOLDER
FOLDER holds peers.tsv and suite/*.csv, tables with `fold` first and the target last. Each fold is
predicted by a fit on the other four, and by the average of the four fits that leave out one more.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from geoml.models import kind_named
from geoml.models.base import Sample
from geoml.optimizers.settings import OptimizerSettings

KINDS = ["cart", "rf", "extra_trees", "gbm", "mlp", "gff", "br"]


def predict(name: str, X: np.ndarray, y: np.ndarray, rows: np.ndarray, seed: int) -> np.ndarray:
    """Every row, from a fit on `rows`."""
    replicates = np.unique(X[rows], axis=0, return_inverse=True)[1].ravel()
    names, levels = tuple(map(str, range(X.shape[1]))), (None,) * X.shape[1]
    sample = Sample(
        X[rows], y[rows], names, levels, "y", replicates, False, rows, True, seed, OptimizerSettings()
    )
    kind = kind_named(name)
    return kind.fit([kind.Params()], [sample])[0][0].predictor.predict(X)


def errors(name: str, table: pd.DataFrame) -> np.ndarray:
    """The RMSE of the refit, and of the average."""
    fold, y = table["fold"].to_numpy(), table.iloc[:, -1].to_numpy(float)
    X = pd.get_dummies(table.iloc[:, 1:-1]).to_numpy(float)
    predicted = np.zeros((2, len(y)))
    for first in range(5):
        for second in range(first, 5):
            fit = predict(name, X, y, np.flatnonzero((fold != first) & (fold != second)), 5 * first + second)
            unseen = (fold == first) | (fold == second)
            predicted[int(first != second), unseen] += fit[unseen] / (1 if first == second else 4)
    return np.sqrt(np.mean((predicted - y) ** 2, axis=1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    folder = parser.parse_args().folder
    tables = {path.stem: pd.read_csv(path) for path in sorted((folder / "suite").glob("*.csv"))}
    peers = pd.read_csv(folder / "peers.tsv", sep="\t", index_col=["peer", "table"])["rmse"]
    print("RMSE over CatBoost's, geometric mean of the tables\nkind          refit  average")
    for name in KINDS:
        with threadpool_limits(1):
            ratios = [errors(name, table) / peers["catboost", stem] for stem, table in tables.items()]
        refit, average = np.exp(np.log(ratios).mean(axis=0))
        print(f"{name:12} {refit:6.2f} {average:8.2f}", flush=True)


if __name__ == "__main__":
    main()
