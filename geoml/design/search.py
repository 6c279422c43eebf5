"""The search for settings that meet a goal. Every setting tried is kept, and answers are picked from them."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property
from typing import NamedTuple

import numpy as np

from geoml.arrays import Floats, Ints, Mask, sample_rows
from geoml.design.bands import find_bands
from geoml.design.goal import GoalConstraint
from geoml.design.region import Region, is_allowed
from geoml.errors import UserError
from geoml.optimizers.search import minimize
from geoml.optimizers.settings import OptimizerSettings

Cost = Callable[[Floats], Floats]


class _Stage(NamedTuple):
    """A search in a box around each of the best settings so far."""

    leaders: int
    reach: float  # to either side, in shares of each range
    rounds: int


_EXPLORE = _Stage(leaders=4, reach=0.35, rounds=24)
_IMPROVE_BEST = _Stage(leaders=1, reach=0.2, rounds=30)
_IMPROVE_OPTIONS = _Stage(leaders=5, reach=0.12, rounds=16)
_POLISH_BEST = _Stage(leaders=1, reach=0.04, rounds=14)
_POPULATION = 24
_SURVEY_POPULATION = 48
_SURVEY_ROUNDS = 12
_FIRST_POINTS = 500  # tested rows, and as many random settings
_USUAL_FREE_INPUTS = 4  # with more, the rounds grow in proportion, up to twice

_DIFFERENT = 0.2  # two options differ by this share of some input's range, or in a category
_INFLUENTIAL = 0.1  # and that input moves the result or the cost by this share of its spread
_INFLUENCE_SAMPLE = 50
_TIE_BREAK = 1e-9
_NOT_ALLOWED = 2.0  # the least score of such a setting

_RIVALS = 300
_MODEST_ERROR = 2.5  # standard deviations of the model's error
_GRIDS = (1000, 200, 80, 40, 25, 16, 10, 6)  # cells along each input


@dataclass(frozen=True, eq=False)
class Tried:
    """Settings that are allowed, as parallel arrays."""

    V: Floats
    shares: Floats  # the free inputs, from 0 to 1
    predicted: Floats
    margin: Floats
    model_sd: Floats
    cost: Floats

    def take(self, rows: Ints | Mask) -> "Tried":
        return Tried(*(getattr(self, field.name)[rows] for field in fields(self)))


class DesignSearch:
    def __init__(self, region: Region, constraint: GoalConstraint, cost: Cost | None) -> None:
        self.region = region
        self.constraint = constraint
        self.cost = cost
        self.optimism = 0.0  # in standard deviations of the model's error
        variables = region.variables
        self._bands = find_bands(variables.space.numbers(variables.training))
        self._batches: list[Tried] = []
        self._faults: list[Floats] = []
        results = constraint.scale.forward(variables.measured[variables.training_rows])
        self._result_spread = float(results.std()) or 1.0
        self._cost_centre = 0.0
        self._cost_spread = 1.0

    def run(self, count: int) -> Tried:
        """Explore, measure the optimism of that, and search again allowing for it."""
        self._survey()
        self._refine(_EXPLORE)
        self.optimism = self._measure_optimism()
        self._refine(_IMPROVE_BEST)
        self._refine(_IMPROVE_OPTIONS._replace(leaders=min(count, _IMPROVE_OPTIONS.leaders)))
        self._refine(_POLISH_BEST)
        return self.tried

    @property
    def tried(self) -> Tried:
        columns = ([getattr(batch, field.name) for batch in self._batches] for field in fields(Tried))
        return Tried(*map(np.concatenate, columns))

    def margins(self, tried: Tried) -> Floats:
        """After the allowance for optimism: a setting qualifies at 0 or more."""
        return tried.margin - self.optimism * tried.model_sd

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
        region = self.region
        predictor = self.constraint.models.predictors[self.constraint.label]
        tried = self.tried
        sample = tried.take(sample_rows(len(tried.V), _INFLUENCE_SAMPLE))
        found = []
        for place, index in enumerate(region.free):
            shares = sample.shares.copy()
            shares[:, place] = np.random.default_rng(0).random(len(shares))
            V = region.complete(region.from_shares(shares))[0]
            moves = [(predictor.predict(region.variables.inputs(V)) - sample.predicted) / self._result_spread]
            if self.cost:
                moves.append((self.cost(V) - sample.cost) / self._cost_spread)
            if (np.nan_to_num(moves) ** 2).mean(axis=1).max() > _INFLUENTIAL**2:
                found.append(index)
        return found

    def _survey(self) -> None:
        """Try the tested settings and random ones, and then search all that is allowed."""
        region = self.region
        training = region.variables.training
        tested = region.to_shares(region.start(training[sample_rows(len(training), _FIRST_POINTS)]))
        if region.free:
            random = np.random.default_rng(0).random((_FIRST_POINTS, len(region.free)))
            self._score(np.vstack([tested, random]))
            self._scale_costs()
            corner = np.zeros((1, len(region.free)))
            self._minimize(corner, corner + 1, _SURVEY_POPULATION, _SURVEY_ROUNDS)
        else:
            self._score(tested[:1])
        if not self._batches:
            faults = np.concatenate(self._faults)
            if is_allowed(faults).any():
                raise UserError("The model or the --minimize formula has no value at any allowed setting.")
            raise UserError(region.obstacle(faults))
        self._scale_costs()

    def _scale_costs(self) -> None:
        if self._batches:
            low, self._cost_centre, high = np.quantile(self.tried.cost, [0.1, 0.5, 0.9])
            self._cost_spread = high - low or abs(self._cost_centre) or 1.0

    def _refine(self, stage: _Stage) -> None:
        if self.region.free:
            centres = self.distinct(self.tried, stage.leaders).shares
            # Past the walls, so that a range's very end is easy to hit: the cheapest mix is often there.
            self._minimize(centres - stage.reach, centres + stage.reach, _POPULATION, stage.rounds)

    def _minimize(self, low: Floats, high: Floats, population: int, rounds: int) -> None:
        """One search in each box, all in step."""

        def objective(points: Floats) -> Floats:
            shares = np.clip(low[:, None] + points * (high - low)[:, None], 0, 1)
            return self._score(np.concatenate(shares)).reshape(points.shape[:2])

        boxes, free_inputs = low.shape
        rounds = round(rounds * np.clip(free_inputs / _USUAL_FREE_INPUTS, 1, 2))
        settings = OptimizerSettings(name="auto", population=population, iterations=rounds)
        minimize(objective, free_inputs, settings, seeds=range(boxes))

    def _score(self, shares: Floats) -> Floats:
        """Below 1 qualifies; 1 to 2 is allowed; above 2 is not, and leads back to what is."""
        variables = self.region.variables
        V, faults = self.region.complete(self.region.from_shares(shares))
        faults[:, -1] += self._bands.excess(variables.space.numbers(V))
        self._faults.append(faults)
        scores = _NOT_ALLOWED + faults.sum(axis=1)
        rows = np.flatnonzero(is_allowed(faults))
        if not len(rows):
            return scores
        V = V[rows]
        assessment = self.constraint.assess(variables.inputs(V))
        cost = self.cost(V) if self.cost else np.zeros(len(V))
        batch = Tried(V, shares[rows], assessment.predicted, assessment.margin, assessment.model_sd, cost)
        known = np.isfinite(batch.margin) & np.isfinite(cost)
        if known.any():
            batch = batch.take(known)
            self._batches.append(batch)
            scores[rows[known]] = self._rank(self.margins(batch), batch.cost)
        return scores

    def _rank(self, margins: Floats, cost: Floats) -> Floats:
        """The cheaper first, and at equal cost the wider margin; of those that fail, the nearer miss.

        The arctangents keep the order, and put the settings that qualify below 1 and the rest above it.
        """
        width = np.arctan(margins / self._result_spread) / np.pi
        price = 0.5 + np.arctan((cost - self._cost_centre) / self._cost_spread) / np.pi
        return np.where(margins >= 0, price - _TIE_BREAK * width, 1 - width)

    def _measure_optimism(self) -> float:
        """The winner's curse among the settings that a modest error of the model would make the winner.

        A setting is a rival if, at its best, it beats the setting that is best when all are at their worst.
        """
        tried = self.tried
        tried = tried.take(np.unique(tried.V, axis=0, return_index=True)[1])
        at_best = self._rank(tried.margin + _MODEST_ERROR * tried.model_sd, tried.cost)
        at_worst = self._rank(tried.margin - _MODEST_ERROR * tried.model_sd, tried.cost)
        rivals = tried.take(at_best <= at_worst.min())
        promise = self._rank(rivals.margin + rivals.model_sd, rivals.cost)
        rivals = rivals.take(_spread_out(rivals.shares, promise))
        X = self.region.variables.inputs(rivals.V)
        return self.constraint.optimism(X, lambda margins: self._rank(margins, rivals.cost))


def _spread_out(points: Floats, ranks: Floats) -> Ints:
    """The best point of each cell of a grid, as fine a one as leaves few enough."""
    order = np.argsort(ranks, kind="stable")
    for cells in _GRIDS:
        firsts = np.sort(np.unique((points[order] * cells).round(), axis=0, return_index=True)[1])
        if len(firsts) <= 2 * _RIVALS:
            break
    return order[firsts[:_RIVALS]]
