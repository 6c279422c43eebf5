"""How many tests `geoml suggest --from` takes to find one of the strongest 2 % of a table's real mixes.

    python benchmarks/suggest_replay.py TABLE --age COLUMN [--seeds 10] [--count 4]

TABLE has `fold`, `group` (the mix), the inputs and the strength. The mixes are those tested at 28 days. Ten
that are not among the strongest are known at first, with all their ages, and so is each mix once it is
chosen. A batch counts whole. Random choice, one at a time, takes (candidates + 1) / (strongest + 1) tests.
"""

import argparse
import math
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import geoml

AGE = 28
KNOWN = 10
STRONGEST = 0.02


def tests_needed(table: pd.DataFrame, age: str, strength: pd.Series, best: set, seed: int, count: int) -> int:
    target = table.columns[-1]
    known = list(np.random.default_rng(seed).choice(strength.index.difference(best), KNOWN, replace=False))
    while not best & set(known):
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch, "known.csv")
            table[table["group"].isin(known)].to_csv(path, index=False)
            # `suggest` fits its own process, so the run's model does not matter, and a quick one will do.
            dataset = {"path": str(path), "target": target, "features": list(table.columns[1:-1])}
            spec = {"dataset": dataset, "split": {"test": 0}, "models": {"ridge": {}}}
            run = geoml.run(spec, out=scratch, jobs=1, report=False)
            candidates = table[(table[age] == AGE) & ~table["group"].isin(known)].drop(columns=target)
            goal = f"{target} >= {strength[known].max()} at {age}={AGE}"
            known += list(run.suggest(goal, count=count, candidates=candidates)["group"])
    return len(known) - KNOWN


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--age", required=True)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--count", type=int, default=4)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    table = pd.read_csv(arguments.table).drop(columns="fold")
    strength = table[table[arguments.age] == AGE].groupby("group")[table.columns[-1]].mean()
    table = table[table["group"].isin(strength.index)]
    best = set(strength.nlargest(math.floor(STRONGEST * len(strength))).index)
    needed = [
        tests_needed(table, arguments.age, strength, best, seed, arguments.count)
        for seed in range(arguments.seeds)
    ]
    by_chance = (len(strength) - KNOWN + 1) / (len(best) + 1)
    print(f"{len(best)} of {len(strength)} mixes are sought. Tests needed: {needed}")
    print(f"Mean {np.mean(needed):.1f}, against {by_chance:.1f} at random: {np.mean(needed) / by_chance:.2f}")


if __name__ == "__main__":
    main()
