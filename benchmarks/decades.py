"""A target that spans decades, as it is and as its logarithm, through five random folds.

python benchmarks/decades.py TABLE
The last column of the CSV table is the target, and is above 0.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from grouped import LEVEL, held_out

FOLDS = 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("table", type=Path)
    table = pd.read_csv(parser.parse_args().table)
    target = table.columns[-1]
    folds = pd.Series(np.random.default_rng(0).permutation(len(table)) % FOLDS)
    logs = np.log(table[target])
    rows = held_out(table, folds)
    by_hand = held_out(table.assign(**{target: logs}), folds)
    ours = np.sqrt(np.mean((np.log(rows["predicted"]) - logs) ** 2))
    theirs = np.sqrt(np.mean((by_hand["predicted"] - logs) ** 2))
    print(f"RMSE of ln {target}: {ours:.4f}, against {theirs:.4f} on the logarithm: {ours / theirs:.3f}")
    covered = rows["measured"].between(rows["lower"], rows["upper"])
    for column in ("measured", "predicted"):
        thirds = pd.qcut(rows[column].rank(method="first"), 3, labels=False)
        shares = ", ".join(f"{share:.1%}" for share in covered.groupby(thirds).mean())
        print(f"Inside {LEVEL:.0%} intervals, in rising thirds of the {column} value: {shares}")


if __name__ == "__main__":
    main()
