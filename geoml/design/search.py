"""The search for settings that meet a goal. Every setting tried is kept, and answers are picked from them."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from geoml.arrays import Floats, Ints, Mask, sample_rows
from geoml.design.bands import find_bands
from geoml.design.goal import GoalConstraint
from geoml.design.region import Region
from geoml.errors import UserError
from geoml.optimizers.search import minimize
from geoml.optimizers.settings import OptimizerSettings

Cost = Callable[[Floats], Floats]

_DIFFERENT = 0.2  # two options differ by this share of some input's range, or in a category
_INFLUENTIAL = 0.1  # and that input moves the result or the cost by this share of its spread
_FIRST_POINTS = 500  # tested rows, and as many random settings
_RIVALS = 300
_POPULATION = 24


@dataclass(frozen=True, eq=False)
class Tried:
    """Settings that are allowed, as parallel arrays."""

    V: Floats
    shares: Floats
    predicted: Floats
    margin: Floats
    doubt: Floats
    cost: Floats

    def take(self, rows: Ints | Mask) -> "Tried":
        return Tried(*(getattr(self, field.name)[rows] for field in fields(self)))


class DesignSearch:
    def __init__(self, region: Region, judge: GoalConstraint, cost: Cost | None) -> None:
        self.region, self.judge, self.cost = region, judge, cost
        self.optimism = 0.0
        self._bands = find_bands(region.variables.space.numbers(region.variables.training))
        self._batches: list[Tried] = []
        self._faults: list[Floats] = []
        measured = region.variables.measured[region.variables.training_rows]
        self._spread = float(judge.scale.forward(measured).std()) or 1.0
        self._cost_centre, self._cost_spread = 0.0, 1.0

    def run(self, count: int) -> Tried:
        """Explore, measure the optimism of that, and search again allowing for it."""
        self._survey()
        self._refine(self._leaders(4), reach=0.35, rounds=24)
        self.optimism = self._measure_optimism()
        self._refine(self._leaders(1), reach=0.2, rounds=30)
        self._refine(self._leaders(min(count, 5)), reach=0.12, rounds=16)
        self._refine(self._leaders(1), reach=0.04, rounds=14)
        return self.tried

    @property
    def tried(self) -> Tried:
        columns = ([getattr(batch, field.name) for batch in self._batches] for field in fields(Tried))
        return Tried(*map(np.concatenate, columns))

    def margins(self, tried: Tried) -> Floats:
        """After the allowance: a setting qualifies at 0 or more."""
        return tried.margin - self.optimism * tried.doubt

    def distinct(self, tried: Tried, count: int) -> Tried:
        """The best setting, then the best that really differs from it, and so on."""
        space = self.region.variables.space
        left = np.argsort(self._rank(self.margins(tried), tried.cost), kind="stable")
        points = space.place(tried.V) * np.isin(space.owners, self._influential)
        chosen: list[int] = []
        while len(left) and len(chosen) < count:
            chosen.append(left[0])
            left = left[np.abs(points[left] - points[left[0]]).max(axis=1) >= _DIFFERENT]
        return tried.take(np.array(chosen, dtype=int))

    @cached_property
    def _influential(self) -> list[int]:
        """The free inputs that, drawn afresh in allowed settings, move the prediction or the cost."""
        region, tried = self.region, self.tried
        sample, found = tried.take(sample_rows(len(tried.V), 50)), []
        for place, index in enumerate(region.free):
            shares = sample.shares.copy()
            shares[:, place] = np.random.default_rng(0).random(len(shares))
            V = region.complete(region.from_shares(shares))[0]
            predicted = self.judge.models.predictors[self.judge.label].predict(region.variables.inputs(V))
            moves = [(predicted - sample.predicted) / self._spread]
            moves += [(self.cost(V) - sample.cost) / self._cost_spread] if self.cost else []
            if (np.nan_to_num(moves) ** 2).mean(axis=1).max() > _INFLUENTIAL**2:
                found.append(index)
        return found

    def _survey(self) -> None:
        region, training = self.region, self.region.variables.training
        tested = region.to_shares(region.start(training[sample_rows(len(training), _FIRST_POINTS)]))
        random = np.random.default_rng(0).random((_FIRST_POINTS, len(region.free)))
        self._score(np.vstack([tested, random]) if region.free else tested[:1])
        if region.free:
            self._scale_costs()
            self._minimize(
                np.zeros((1, len(region.free))), np.ones((1, len(region.free))), 2 * _POPULATION, 12
            )
        if not self._batches:
            faults = np.concatenate(self._faults)
            if (faults == 0).all(axis=1).any():
                raise UserError("The model or the --minimize formula has no value at any allowed setting.")
            raise UserError(region.obstacle(faults))
        self._scale_costs()

    def _scale_costs(self) -> None:
        if self._batches:
            low, self._cost_centre, high = np.quantile(self.tried.cost, [0.1, 0.5, 0.9])
            self._cost_spread = high - low or abs(self._cost_centre) or 1.0

    def _leaders(self, count: int) -> Floats:
        return self.distinct(self.tried, count).shares

    def _refine(self, centres: Floats, reach: float, rounds: int) -> None:
        if self.region.free:
            # Past the walls, so that a range's very end is easy to hit: the cheapest mix is often there.
            self._minimize(centres - reach, centres + reach, _POPULATION, rounds)

    def _minimize(self, low: Floats, high: Floats, population: int, rounds: int) -> None:
        """One search in each box, all in step, and longer for more than four free inputs."""

        def objective(points: Floats) -> Floats:
            shares = np.clip(low[:, None] + points * (high - low)[:, None], 0, 1)
            return self._score(np.concatenate(shares)).reshape(points.shape[:2])

        rounds = round(rounds * np.clip(low.shape[1] / 4, 1, 2))
        settings = OptimizerSettings(name="auto", population=population, iterations=rounds)
        minimize(objective, low.shape[1], settings, seeds=range(len(low)))

    def _score(self, shares: Floats) -> Floats:
        """Below 1 qualifies; 1 to 2 is allowed; above 2 is not, and leads back to what is."""
        V, faults = self.region.complete(self.region.from_shares(shares))
        faults[:, -1] += self._bands.excess(self.region.variables.space.numbers(V))
        self._faults.append(faults)
        scores = 2 + faults.sum(axis=1)
        if len(rows := np.flatnonzero((faults == 0).all(axis=1))):
            V = V[rows]
            verdict = self.judge(self.region.variables.inputs(V))
            cost = self.cost(V) if self.cost else np.zeros(len(V))
            batch = Tried(V, shares[rows], verdict.predicted, verdict.margin, verdict.doubt, cost)
            if (known := np.isfinite(batch.margin) & np.isfinite(cost)).any():
                self._batches.append(batch := batch.take(known))
                scores[rows[known]] = self._rank(self.margins(batch), batch.cost)
        return scores

    def _rank(self, margins: Floats, cost: Floats) -> Floats:
        """The cheaper first, and at equal cost the wider margin; of those that fail, the nearer miss."""
        width = np.arctan(margins / self._spread) / np.pi
        price = 0.5 + np.arctan((cost - self._cost_centre) / self._cost_spread) / np.pi
        return np.where(margins >= 0, price - 1e-9 * width, 1 - width)

    def _measure_optimism(self) -> float:
        """Among the settings that a modest error of the model would make the winner."""
        tried = self.tried
        tried = tried.take(np.unique(tried.V, axis=0, return_index=True)[1])
        hopeful, wary = (self._rank(tried.margin + k * tried.doubt, tried.cost) for k in (2.5, -2.5))
        rivals = tried.take(hopeful <= wary.min())
        rivals = rivals.take(
            _spread_out(rivals.shares, self._rank(rivals.margin + rivals.doubt, rivals.cost))
        )
        return self.judge.optimism(
            self.region.variables.inputs(rivals.V), lambda margins: self._rank(margins, rivals.cost)
        )


def _spread_out(points: Floats, ranks: Floats) -> Ints:
    """The best point of each cell of a grid, as fine a one as leaves few enough."""
    order = np.argsort(ranks, kind="stable")
    for cells in (1000, 200, 80, 40, 25, 16, 10, 6):
        firsts = np.sort(np.unique((points[order] * cells).round(), axis=0, return_index=True)[1])
        if len(firsts) <= 2 * _RIVALS:
            break
    return order[firsts[:_RIVALS]]
