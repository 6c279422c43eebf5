"""Synthetic laboratories, whose true laws are known. Peers use them too, so nothing here imports geoml."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import ndtri_exp
from scipy.stats import norm, qmc

FIRST_MIXES = 12
BATCHES = 4
BATCH_SIZE = 4


class Result(NamedTuple):
    law: Callable
    sd: float = 0.0
    share: float = 0.0  # of the true value, as a further SD
    by_age: bool = False

    def scatter(self, true):
        return self.sd + self.share * true


class Need(NamedTuple):
    target: str
    low: float = -np.inf
    high: float = np.inf
    age: int | None = None

    def __str__(self) -> str:
        text = f"{self.low:g} <= {self.target} <= {self.high:g}"
        text = text.removeprefix("-inf <= ").removesuffix(" <= inf")
        return f"{text} at age={self.age}" if self.age else text


@dataclass(frozen=True)
class Laboratory:
    ranges: dict[str, tuple[float, float]]
    prices: dict[str, float]
    results: dict[str, Result]
    needs: list[Need]
    ages: tuple[int, ...] = ()

    @property
    def cost_formula(self) -> str:
        return " + ".join(f"{price}*{name}" for name, price in self.prices.items())

    def cost(self, mixes):
        return sum(price * mixes[name] for name, price in self.prices.items())

    def mixes(self, shares) -> pd.DataFrame:
        low, high = np.array(list(self.ranges.values())).T
        return pd.DataFrame(low + np.atleast_2d(shares) * (high - low), columns=list(self.ranges))

    def random_mixes(self, rng, count: int) -> pd.DataFrame:
        return self.mixes(rng.random((count, len(self.ranges)))).round(2)

    def test(self, mixes: pd.DataFrame, rng) -> pd.DataFrame:
        """A row for each mix and age. A result that has no age is measured once a mix."""
        table = mixes.merge(pd.DataFrame({"age": self.ages}), how="cross") if self.ages else mixes.copy()
        for name, result in self.results.items():
            true = result.law(table).to_numpy()
            measured = true + result.scatter(true) * rng.standard_normal(len(table))
            if self.ages and not result.by_age:
                measured = measured[:: len(self.ages)].repeat(len(self.ages))
            table[name] = measured.round(3)
        return table

    def margins(self, mixes: pd.DataFrame) -> np.ndarray:
        """(needs, 2, mixes): by how many SDs the true value is above the low end, and below the high."""
        margins = []
        for need in self.needs:
            result = self.results[need.target]
            true = result.law(mixes.assign(age=need.age)).to_numpy()
            margins.append(np.array([true - need.low, need.high - true]) / result.scatter(true))
        return np.array(margins)

    def chance(self, mixes: pd.DataFrame) -> np.ndarray:
        """That new specimens meet every need."""
        return (1 - norm.sf(self.margins(mixes)).sum(axis=1)).prod(axis=0)

    def margin_of_95(self, mixes: pd.DataFrame) -> np.ndarray:
        """Not negative where the chance is 95 %. In SDs, which leaves a slope where the chance is near 0."""
        log_chance = norm.logcdf(self.margins(mixes)).sum(axis=(0, 1))
        return ndtri_exp(np.minimum(log_chance, -1e-12))[None] - norm.ppf(0.95)

    def true_margins(self, mixes: pd.DataFrame) -> np.ndarray:
        """(limits, mixes)."""
        margins = np.concatenate(self.margins(mixes))
        return margins[np.isfinite(margins[:, 0])]

    def least_cost(self, margin: Callable) -> float:
        """Among the mixes none of whose margins is negative: the best of a dense sample, polished."""
        shares = qmc.Sobol(len(self.ranges), seed=0).random(2**15)
        shares = shares[(margin(self.mixes(shares)) >= 0).all(axis=0)]
        costs = self.cost(self.mixes(shares))
        polished = minimize(
            lambda point: self.cost(self.mixes(point))[0] / costs.min(),
            shares[costs.argmin()],
            bounds=[(0, 1)] * len(self.ranges),
            method="COBYLA",
            options={"rhobeg": 0.05, "tol": 1e-4},
            constraints={"type": "ineq", "fun": lambda point: margin(self.mixes(point))[:, 0]},
        )
        assert margin(self.mixes(polished.x)).min() > -1e-3, "the polished mix must pass"
        return float(costs.min() * polished.fun)

    def campaign(self, seed: int, propose: Callable[[pd.DataFrame], pd.DataFrame]) -> float:
        """The cost of the cheapest mix tested whose true values pass, after all batches."""
        rng = np.random.default_rng(seed)
        table = self.test(self.random_mixes(rng, FIRST_MIXES), rng)
        for _ in range(BATCHES):
            table = pd.concat([table, self.test(propose(table), rng)], ignore_index=True)
        return float(self.cost(table).where(self.true_margins(table).min(axis=0) >= 0, np.inf).min())


def _concrete_strength(t):
    reacted = t.cement + (0.9 * t.slag + 0.5 * t.ash) * t.age / (t.age + 8)
    return 150 / 7 ** (t.water / reacted) * t.age / (1.6 + 0.94 * t.age)


def _concrete_slump(t):
    fines = t.cement + t.slag + 0.4 * t.ash
    return 26 / (1 + np.exp(-(t.water - 185) / 28 - 0.7 * np.sqrt(t.admixture) + fines / 420))


def _soil_strength(t):
    binder = 300 + 140 * t.cement**0.8 + 500 * (1 - np.exp(-t.lime / 3))
    return binder * np.exp(-(((t.moisture - 18) / 14) ** 2))


def _grout_strength(t):
    return 32 * (t.cement / 400) ** 1.4 * (1 + 0.5 * np.tanh(t.silica / 30)) / (1 + t.bentonite / 60)


LABORATORIES = {
    "concrete": Laboratory(
        {"cement": (200, 500), "slag": (0, 200), "ash": (0, 150), "water": (140, 210), "admixture": (0, 8)},
        {"cement": 1, "slag": 0.5, "ash": 0.25, "admixture": 9},
        {"fc": Result(_concrete_strength, share=0.05, by_age=True), "slump": Result(_concrete_slump, sd=1)},
        [Need("fc", 50, age=28), Need("fc", 16, age=1), Need("slump", 10, 18)],
        ages=(1, 7, 28),
    ),
    "soil": Laboratory(
        {"lime": (0, 10), "cement": (1, 12), "moisture": (10, 30)},
        {"cement": 1.2, "lime": 1},
        {
            "ucs": Result(_soil_strength, sd=50),
            "swell": Result(lambda t: 9 * np.exp(-t.lime / 5 - t.cement / 14 - t.moisture / 40), share=0.1),
        },
        [Need("ucs", 1150), Need("swell", high=2)],
    ),
    # The cheapest mix has four of its six inputs at an end of their range, where the law flattens.
    "corner": Laboratory(
        dict.fromkeys("abcdef", (1, 10)),
        {"a": 3, "b": 0.4, "c": 0.4, "d": 1, "e": 1, "f": 1},
        {
            "strength": Result(
                lambda t: 10 + 3 * t.a + 34 * np.tanh((t.b + t.c) / 14) + 0.4 * t.d + 2 * np.log(t.e), sd=2.5
            ),
            "flow": Result(lambda t: 30 - t.a + 9 * np.sqrt(t.f) - 0.04 * t.b * t.c, sd=1.5),
        },
        [Need("strength", 54), Need("flow", 36)],
    ),
    "threshold": Laboratory(
        dict.fromkeys("abcdefg", (0, 10)),
        {"a": 2, "b": 1, "d": 0.5},
        {
            "strength": Result(
                lambda t: 20 + 30 / (1 + np.exp(5 - t.a)) + 2 * np.minimum(t.b, 5) + 4 * np.sin(0.6 * t.c),
                share=0.06,
            ),
            "shrinkage": Result(lambda t: 300 + 25 * t.a + 12 * t.c - 90 * np.log1p(t.d), sd=20),
        },
        [Need("strength", 46), Need("shrinkage", high=380)],
    ),
    # Kept aside while the methods were chosen.
    "grout": Laboratory(
        {"cement": (250, 600), "silica": (0, 60), "bentonite": (0, 40), "admixture": (0, 6)},
        {"cement": 1, "silica": 3.5, "bentonite": 1.5, "admixture": 14},
        {
            "strength": Result(_grout_strength, sd=0.5, share=0.04),
            "bleed": Result(
                lambda t: (5 + t.admixture) * np.exp(-t.bentonite / 22 - t.cement / 700), share=0.08
            ),
            "marsh": Result(
                lambda t: 28 + (t.cement / 25 + t.silica / 4 + t.bentonite / 2) / (1 + t.admixture / 3),
                sd=1.2,
            ),
        },
        [Need("strength", 30), Need("bleed", high=2.2), Need("marsh", high=48)],
    ),
}
