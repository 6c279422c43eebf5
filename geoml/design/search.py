"""The search for settings that meet a goal. Every setting tried is kept, and answers are picked from them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from geoml.arrays import Floats, Ints, sample_rows
from geoml.design.assessor import Assessor
from geoml.design.goal import Goal, Tried
from geoml.design.region import Region, is_allowed
from geoml.errors import UserError
from geoml.optimizers.search import minimize
from geoml.optimizers.settings import OptimizerSettings


class Stage(NamedTuple):
    """A search in a box around each of the best settings so far.

    Keep rounds x population above 300: with less, `auto` fits a surrogate, which costs more than it saves.
    """

    leaders: int
    reach: float  # to either side, in shares of each range
    rounds: int
    population: int = 24


SURVEY = Stage(leaders=1, reach=0.5, rounds=10, population=48)
_EXPLORE = Stage(leaders=3, reach=0.3, rounds=18)
_IMPROVE_OPTIONS = Stage(leaders=5, reach=0.15, rounds=16)
_IMPROVE = Stage(leaders=1, reach=0.12, rounds=20)
_POLISH = Stage(leaders=1, reach=0.04, rounds=14)
_HOPEFUL = 0.5  # a confidence
_FIRST_POINTS = 500  # tested rows, and as many random settings
_USUAL_FREE_INPUTS = 4  # with more, the rounds grow in proportion, up to twice

_DIFFERENT = 0.2  # two options differ by this share of some input's range, or in a category
_INFLUENTIAL = 0.1  # and that input moves a result or the cost by this share of its spread
_INFLUENCE_SAMPLE = 50
_TIE_BREAK = 1e-9
_NOT_ALLOWED = 2.0  # the least score of such a setting


def first_shares(region: Region) -> Floats:
    """Where a search starts: the tested settings, and random ones."""
    if not region.free:
        return np.empty((1, 0))
    tested = np.unique(region.to_shares(region.start(region.variables.training)), axis=0)
    tested = tested[sample_rows(len(tested), _FIRST_POINTS)]
    return np.vstack([tested, np.random.default_rng(0).random((_FIRST_POINTS, len(region.free)))])


def search_around(centres: Floats, stage: Stage, score: Callable[[Floats], Floats]) -> None:
    """Differential evolution in a box around each centre, all in step. `score` takes (boxes, points, shares).

    The boxes pass the walls, so that a range's very end is easy to hit: the cheapest mix is often there.
    """
    boxes, free_inputs = centres.shape
    if not free_inputs:
        return

    def objective(points: Floats) -> Floats:
        return score(np.clip(centres[:, None] + (2 * points - 1) * stage.reach, 0, 1))

    rounds = round(stage.rounds * np.clip(free_inputs / _USUAL_FREE_INPUTS, 1, 2))
    settings = OptimizerSettings(name="auto", population=stage.population, iterations=rounds)
    minimize(objective, free_inputs, settings, seeds=range(boxes))


class DesignSearch:
    """It starts with a survey of all that is allowed. Goals with other values share what is tried."""

    def __init__(self, assessor: Assessor, goal: Goal) -> None:
        self.assessor = assessor
        self.region = assessor.region
        self._batches: list[Tried] = []
        self._faults: list[Floats] = []
        self._try(first_shares(self.region))
        self._search([goal], np.full((1, len(self.region.free)), 0.5), SURVEY)
        if not self._batches:
            faults = np.concatenate(self._faults)
            if is_allowed(faults).any():
                raise UserError("The model or the --minimize formula has no value at any allowed setting.")
            raise UserError(self.region.obstacle(faults))

    @property
    def tried(self) -> Tried:
        self._batches = [Tried.joined(self._batches)]
        return self._batches[0]

    def find_options(self, goal: Goal) -> None:
        """A cheap region may hold no setting yet that qualifies, so those that half do are explored too."""
        hopeful = replace(goal, confidence=_HOPEFUL)
        starts = np.vstack([self.leaders(each, _EXPLORE.leaders).V for each in (goal, hopeful)])
        self._search([goal] * len(starts), self.region.to_shares(starts), _EXPLORE)
        for stage in (_IMPROVE_OPTIONS, _IMPROVE, _POLISH):
            self._refine([goal], stage)

    def find_best(self, goals: Sequence[Goal]) -> None:
        for stage in (_EXPLORE._replace(leaders=1), _IMPROVE, _POLISH):
            self._refine(goals, stage)

    def leaders(self, goal: Goal, count: int = 1) -> Tried:
        """The best setting, then the best that really differs from it, and so on. They need not qualify."""
        space = self.region.variables.space
        tried = self.tried
        margin = goal.margin(tried)
        left = np.lexsort([-margin, np.where(margin >= 0, goal.price(tried), np.inf)])
        if count == 1:
            return tried.take(left[:1])
        points = space.place(tried.V) * np.isin(space.owners, self._influential)
        chosen: list[int] = []
        while len(left) and len(chosen) < count:
            chosen.append(left[0])
            left = left[np.abs(points[left] - points[left[0]]).max(axis=1) >= _DIFFERENT]
        return tried.take(np.array(chosen, dtype=int))

    @cached_property
    def _influential(self) -> list[int]:
        """The free inputs that, drawn afresh in allowed settings, move a prediction or the cost."""
        region = self.region
        tried = self.tried
        sample = tried.take(sample_rows(len(tried.V), _INFLUENCE_SAMPLE))
        spreads = [*(model.result_sd for model in self.assessor.models), tried.cost.std() or 1.0]
        found = []
        for place, index in enumerate(region.free):
            shares = region.to_shares(sample.V)
            shares[:, place] = np.random.default_rng(0).random(len(shares))
            moved = self.assessor.assess(region.complete(region.from_shares(shares))[0])
            moves = np.column_stack([moved.predicted - sample.predicted, moved.cost - sample.cost]) / spreads
            if (np.nan_to_num(moves) ** 2).mean(axis=0).max() > _INFLUENTIAL**2:
                found.append(index)
        return found

    def _refine(self, goals: Sequence[Goal], stage: Stage) -> None:
        leaders = [self.leaders(goal, stage.leaders).V for goal in goals]
        goal_of_box = [goal for goal, own in zip(goals, leaders, strict=True) for _ in own]
        self._search(goal_of_box, self.region.to_shares(np.vstack(leaders)), stage)

    def _search(self, goals: Sequence[Goal], centres: Floats, stage: Stage) -> None:
        """Each box has a goal of its own."""
        price_sizes = [self._price_size(goal) for goal in goals]

        def score(shares: Floats) -> Floats:
            """Below 1 qualifies; 1 to 2 is allowed; above 2 is not, and leads back to what is."""
            tried, rows = self._try(np.concatenate(shares))
            scores = _NOT_ALLOWED + self._faults[-1].sum(axis=1)
            for box, goal in enumerate(goals):
                own = rows // shares.shape[1] == box
                if tried and own.any():
                    scores[rows[own]] = _rank(goal, tried.take(own), price_sizes[box])
            return scores.reshape(shares.shape[:2])

        search_around(centres, stage, score)

    def _try(self, shares: Floats) -> tuple[Tried | None, Ints]:
        """The settings that are allowed and have values, which are kept, and their places among `shares`."""
        V, faults = self.assessor.complete(shares)
        self._faults.append(faults)
        rows = np.flatnonzero(is_allowed(faults))
        if not len(rows):
            return None, rows
        tried = self.assessor.assess(V[rows])
        known = np.isfinite(tried.centre + tried.spread).all(axis=1) & np.isfinite(tried.cost)
        if not known.any():
            return None, rows[known]
        self._batches.append(tried.take(known))
        return self._batches[-1], rows[known]

    def _price_size(self, goal: Goal) -> float:
        if not self._batches:
            return 1.0
        tried = self.tried
        prices = tried.cost if goal.pushed is None else tried.centre[:, goal.pushed]
        return float(np.median(np.abs(prices))) or 1.0


def _rank(goal: Goal, tried: Tried, price_size: float) -> Floats:
    """The cheaper first, and at equal cost the wider margin; of those that fail, the nearer miss.

    The arctangents keep the order, and put the settings that qualify below 1 and the rest above it.
    """
    margin = goal.margin(tried)
    width = np.arctan(margin) / np.pi
    price = 0.5 + np.arctan(goal.price(tried) / price_size) / np.pi
    return np.where(margin >= 0, price - _TIE_BREAK * width, 1 - width)
