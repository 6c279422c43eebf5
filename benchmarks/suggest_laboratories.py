"""How near `geoml suggest` comes to the cheapest passing mix, from 12 mixes and four batches of four.

    python benchmarks/suggest_laboratories.py LABORATORY [--seeds 20] [--botorch CSV]

The laboratory is synthetic. CSV is the output of peers/botorch_batches.py, which starts from the same mixes.
The gap is that of the cheapest mix tested whose true values pass, over the true least cost.
"""

import argparse
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from laboratories import BATCH_SIZE, BATCHES, LABORATORIES, Laboratory
from solve_laboratories import study


def propose(laboratory: Laboratory, table: pd.DataFrame) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as scratch:
        batch = study(laboratory, table, Path(scratch)).suggest(
            [str(need) for need in laboratory.needs],
            minimize=laboratory.cost_formula,
            count=BATCH_SIZE,
            ranges=[f"{name}={low}..{high}" for name, (low, high) in laboratory.ranges.items()],
        )
    return batch[list(laboratory.ranges)].drop_duplicates()


def campaigns(laboratory: Laboratory, seeds: int, propose) -> pd.DataFrame:
    results = []
    for seed in range(seeds):
        started = time.process_time()
        cost = laboratory.campaign(seed, propose)
        results.append({"cost": cost, "cpu_s": (time.process_time() - started) / BATCHES})
    return pd.DataFrame(results)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("laboratory", choices=LABORATORIES)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--botorch", type=Path)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    laboratory = LABORATORIES[arguments.laboratory]
    rng = np.random.default_rng(arguments.seeds)
    methods = {
        "geoml": campaigns(laboratory, arguments.seeds, lambda table: propose(laboratory, table)),
        "random": campaigns(laboratory, arguments.seeds, lambda _: laboratory.random_mixes(rng, BATCH_SIZE)),
    }
    if arguments.botorch:
        methods["botorch"] = pd.read_csv(arguments.botorch).head(arguments.seeds)
    least = laboratory.least_cost(laboratory.true_margins)
    for name, results in methods.items():
        gaps = results["cost"] / least - 1
        print(
            f"{name}: {len(gaps)} seeds, mean gap {gaps.mean():.1%} ± {gaps.sem():.1%}, "
            f"median {gaps.median():.1%}, {results['cpu_s'].mean():.2f} CPU s a batch"
        )


if __name__ == "__main__":
    main()
