"""How often `geoml solve`'s first answer truly meets all requirements, and what it costs.

    python benchmarks/solve_laboratories.py WORK_FOLDER [--seeds 10] [--laboratories NAME...] [--model LABEL]

Every table is synthetic, and has 150 rows. Runs are kept in WORK_FOLDER and used again.
"""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from laboratories import LABORATORIES, Laboratory

import geoml

ROWS = 150


def study(laboratory: Laboratory, table: pd.DataFrame, folder: Path):
    """`test: 0` delivers the same models as the default, and saves the fits that only score them."""
    folder.mkdir(parents=True, exist_ok=True)
    table.to_csv(folder / "synthetic.csv", index=False)
    dataset = {"path": str(folder / "synthetic.csv"), "target": list(laboratory.results)}
    return geoml.run({"dataset": dataset, "split": {"test": 0}}, out=folder / "runs", jobs=1, report=False)


def trial(name: str, seed: int, work: Path, model: str | None) -> dict:
    laboratory = LABORATORIES[name]
    folder = work / f"{name}-{seed}"
    if done := list(folder.glob("runs/*/run.json")):
        run = geoml.load(done[0].parent)
    else:
        rng = np.random.default_rng(seed)
        mixes = laboratory.random_mixes(rng, ROWS // max(len(laboratory.ages), 1))
        run = study(laboratory, laboratory.test(mixes, rng), folder)
    started = time.process_time()
    options = run.solve(
        [str(need) for need in laboratory.needs], minimize=laboratory.cost_formula, model=model
    )
    result = {"laboratory": name, "answered": len(options) > 0, "cpu_s": time.process_time() - started}
    if len(options):
        result |= {"passes": laboratory.chance(options)[0], "cost": options["cost"][0]}
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--laboratories", nargs="+", choices=LABORATORIES, default=list(LABORATORIES))
    parser.add_argument("--model", help="a member of the portfolio, in place of the selected model")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    results = []
    for name in arguments.laboratories:
        laboratory = LABORATORIES[name]
        own = pd.DataFrame(
            trial(name, seed, arguments.work, arguments.model) for seed in range(arguments.seeds)
        )
        results.append(own.assign(cost=own["cost"] / laboratory.least_cost(laboratory.margin_of_95)))
    table = pd.concat(results)
    means = table.groupby("laboratory").mean()
    means.loc["all"] = means.mean()
    print(means.round(3))
    print(f"Of {len(table)} answers, {(table['passes'] < 0.9).sum()} pass less than 90 % of the time.")
    print(f"The worst passes {table['passes'].min():.1%} of the time.")


if __name__ == "__main__":
    main()
