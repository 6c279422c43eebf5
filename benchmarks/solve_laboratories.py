"""How often `geoml solve`'s first answer truly passes, and what it costs, in simulated laboratories.

    python benchmarks/solve_laboratories.py WORK_FOLDER [--seeds 24] [--first-seed 0] [--model LABEL]

Every table is synthetic. Each seed is one laboratory of each family, and the seeds cycle through the
table sizes and the kinds of noise. Runs are kept in WORK_FOLDER and used again: empty it after a change.
"""

import argparse
import itertools
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.stats import norm

import geoml
from geoml.design.goal import Goal
from geoml.design.solve import solve
from geoml.formula import parse

ROWS = (60, 120, 300)
NOISES = ("constant", "proportional")
NOISE_SHARES = (0.06, 0.12)  # of the mean result, or of each result
CONFIDENCE = 0.95


@dataclass(frozen=True)
class Family:
    draw: Callable[[np.random.Generator, int], dict]
    law: Callable[[pd.DataFrame], pd.Series]
    cost: str
    fixed: dict
    side: int = 1
    rest: str | None = None  # the share that makes the others up to 100


def _grout(rng, n):
    return {
        "cement": rng.uniform(250, 550, n).round(),
        "water": rng.uniform(150, 220, n).round(),
        "slag": rng.uniform(0, 150, n).round(),
        "age": rng.choice([3, 7, 28, 90], n),
    }


def _soil(rng, n):
    return {
        "lime": rng.uniform(0, 10, n).round(1),
        "cement": rng.uniform(1, 12, n).round(1),
        "moisture": rng.uniform(10, 30, n).round(1),
        "soil": rng.choice(["clay", "silt"], n),
    }


def _shares(rng, n):
    binder, ash = rng.uniform(5, 25, n).round(1), rng.uniform(0, 30, n).round(1)
    return {
        "binder": binder,
        "ash": ash,
        "sand": (100 - binder - ash).round(1),
        "heat": rng.integers(20, 81, n),
    }


def _box(names, low, high):
    return lambda rng, n: {name: rng.uniform(low, high, n).round(2) for name in names}


FAMILIES = {
    "abrams": Family(
        _grout,
        lambda t: 140 / 8 ** (t.water / (t.cement + 0.6 * t.slag)) * t.age / (4 + 0.85 * t.age),
        "cement + 0.5*slag",
        {"age": 28},
    ),
    "optimum": Family(
        _soil,
        lambda t: (
            (300 + 140 * t.cement**0.8 + 500 * (1 - np.exp(-t.lime / 3)) * np.where(t.soil == "clay", 1, 0.5))
            * np.exp(-(((t.moisture - 18) / 14) ** 2))
        ),
        "1.2*cement + lime",
        {"soil": "clay"},
    ),
    "mixture": Family(
        _shares,
        lambda t: 4 + 0.9 * t.binder + 0.004 * t.ash * t.heat + 0.012 * t.binder * t.ash - 0.006 * t.ash**2,
        "10*binder + 2*ash + 0.5*sand + 0.5*heat",
        {},
        rest="sand",
    ),
    "plane": Family(
        _box("abcdef", 1, 10), lambda t: 10 + 3 * t.a + 2 * t.b + t.c + 0.5 * t.d, "a + b + c + d + e + f", {}
    ),
    "threshold": Family(
        _box("abcdefg", 0, 10),
        lambda t: 20 + 30 / (1 + np.exp(5 - t.a)) + 2 * np.minimum(t.b, 5) + 4 * np.sin(0.6 * t.c),
        "10 + 2*a + b",
        {},
    ),
    "settlement": Family(
        _box(["width", "depth", "columns"], 1, 4),
        lambda t: 12 + 60 / (t.width**0.7 * (1 + 0.25 * t.depth)) * (1 - 0.4 * np.tanh(t["columns"] - 2)),
        "width^2 + 2*depth + 3*columns",
        {},
        side=-1,
    ),
}


def trial(name: str, seed: int, work: Path, model: str | None) -> dict:
    family = FAMILIES[name]
    cases = list(itertools.product(NOISE_SHARES, ROWS, NOISES))
    share, rows, noise = cases[seed % len(cases)]
    rng = np.random.default_rng([seed, *name.encode()])
    table = pd.DataFrame(family.draw(rng, rows))
    everywhere = pd.DataFrame(family.draw(np.random.default_rng(0), 20_000))
    usual = family.law(everywhere).mean()

    def scatter(mean):
        return share * (mean if noise == "proportional" else usual)

    means = family.law(table)
    table["result"] = (means + scatter(means) * rng.standard_normal(rows)).round(2)

    def sure(settings):
        """What 95 % of the results reach, with the sign that makes more better."""
        means = family.law(settings)
        return family.side * means - norm.ppf(CONFIDENCE) * scatter(means)

    allowed = everywhere.assign(**family.fixed)
    needed = float(sure(allowed).quantile(rng.uniform(0.4, 0.8)))
    value, cheapest = family.side * needed, _cheapest(family, allowed, lambda t: sure(t) - needed)

    run = _run(table, work / f"{name}-{seed}")
    fixes = [f"{column}={level}" for column, level in family.fixed.items()]
    started = time.process_time()
    options = solve(run, Goal(value, family.side, CONFIDENCE), fixes, family.cost, model).table()
    result = {"family": name, "rows": rows, "noise": noise, "cpu_s": time.process_time() - started}
    result["answered"] = len(options) > 0
    if len(options):
        mean = family.law(options).iloc[0]
        result["passes"] = norm.cdf(family.side * (mean - value) / scatter(mean))
        result["cost_ratio"] = options["cost"].iloc[0] / cheapest
    return result


def _cheapest(family: Family, settings: pd.DataFrame, margin) -> float:
    """The true optimum over the ranges that the table was drawn from: the best of `settings`, polished."""
    cost = parse(family.cost)
    passing = settings[margin(settings) >= 0]
    start = passing.iloc[cost.evaluate(dict(passing)).argmin()]
    free = [name for name in settings if name not in (*family.fixed, family.rest)]
    low, span = settings[free].min().to_numpy(), np.ptp(settings[free].to_numpy(), axis=0)

    def setting(shares):
        moved = start.to_dict() | dict(zip(free, low + shares * span, strict=True))
        if family.rest:
            moved[family.rest] = 100 - moved["binder"] - moved["ash"]
        return pd.Series(moved)

    first = float(cost.evaluate(start.to_dict()))
    polished = minimize(
        lambda shares: float(cost.evaluate(setting(shares).to_dict())) / first,
        (start[free].to_numpy(float) - low) / span,
        bounds=[(0, 1)] * len(free),
        constraints={"type": "ineq", "fun": lambda shares: margin(setting(shares))},
    )
    return first * min(1, polished.fun if polished.success else 1)


def _run(table: pd.DataFrame, folder: Path):
    if not (done := list(folder.glob("runs/*/tables/leaderboard.csv"))):
        folder.mkdir(parents=True, exist_ok=True)
        table.to_csv(folder / "synthetic.csv", index=False)
        (folder / "spec.yaml").write_text("dataset: {path: synthetic.csv, target: result}\n")
        return geoml.run(folder / "spec.yaml", out=folder / "runs", jobs=1, report=False)
    return geoml.load(done[0].parents[1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--seeds", type=int, default=24)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--model", help="a member of the portfolio, in place of the ensemble")
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    results = pd.DataFrame(
        [trial(name, seed, arguments.work, arguments.model) for seed in seeds for name in FAMILIES]
    )
    figures = ["answered", "passes", "cost_ratio", "cpu_s"]
    for key in ("family", "rows", "noise"):
        print(results.groupby(key)[figures].mean().round(3), end="\n\n")
    print(
        f"All {len(results)} synthetic laboratories", results[figures].mean().round(3).to_string(), sep="\n"
    )
    print(f"Answers that pass under 90 % of the time: {(results.passes.dropna() < 0.9).mean():.1%}")


if __name__ == "__main__":
    main()
