"""The next batch to test."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from geoml.arrays import Floats, Ints, sample_rows
from geoml.design.acquisition import Acquisition, Improvement, Learning
from geoml.design.bands import bands_for_search
from geoml.design.batch_table import batch_table
from geoml.design.candidates import Candidates, tested_mixes, untested_candidates
from geoml.design.question import Question, TargetOutcome
from geoml.design.reference_gp import ReferenceGP
from geoml.design.region import Region, is_allowed
from geoml.design.search import SURVEY, Stage, first_shares, search_around
from geoml.errors import UserError
from geoml.evaluation.domain import fit_domain
from geoml.evaluation.domain_rules import KnownBlends, KnownMaterials
from geoml.wording import counted

_STAGES = (Stage(leaders=1, reach=0.3, rounds=14), Stage(leaders=1, reach=0.08, rounds=14))
_MOST_IN_POOL = 600
_NOT_ALLOWED = 1e4  # above any score of a mix that is
_APART = 0.05  # of some input's range, between two mixes of a batch
_BLOCK = 1000  # candidates at a time


@dataclass(frozen=True, eq=False)
class Suggestion:
    question: Question
    V: Floats
    reasons: list[str]
    listed: pd.DataFrame | None  # the mixes' own rows in the table of candidates
    notices: list[str]
    relations: list[str]  # of the training inputs, which the search kept

    def table(self) -> pd.DataFrame:
        return batch_table(self.question, self.V, self.reasons, self.listed)


def suggest(question: Question, count: int = 4, source: Path | pd.DataFrame | None = None) -> Suggestion:
    """Each mix is the one worth most, given those before it."""
    if count < 1:
        raise UserError(f"--count is {count}, but must be 1 or more.")
    goal_outcomes = [*question.outcomes, *question.cost_outcomes]
    if question.cost_formula and not goal_outcomes:
        raise UserError('With nothing required, the cheapest mix needs no test. Add --require "fc >= 45".')
    outcomes = goal_outcomes or [TargetOutcome(run, question.variables) for run in question.targets]
    runs = {outcome.target: outcome.run for outcome in outcomes}
    processes = {target: ReferenceGP(run, run.models.selected) for target, run in runs.items()}
    tested = tested_mixes(question)
    variables = question.variables
    domain = fit_domain(variables.inputs(variables.tested), variables.schema.inputs)  # held-out rows too
    with np.errstate(all="ignore"):
        candidates = None if source is None else untested_candidates(question, source, tested)
        chooser = _List(candidates) if candidates else _Search(question)
        pool = chooser.pool[sample_rows(len(chooser.pool), _MOST_IN_POOL)]
        worth: Acquisition
        if goal_outcomes:
            worth = Improvement(question, processes, tested, pool)
        else:
            worth = Learning(outcomes, processes, pool)
        batch = pool[:0]
        reasons = []
        while len(batch) < count and len(mix := chooser.best(worth, batch)):
            reasons.append(worth.reason(mix) + _caution(domain.reasons(variables.inputs(mix))[0]))
            batch = np.vstack([batch, mix])
            worth.expect(batch)
    if not len(batch):
        raise UserError("The --minimize formula has no value at any allowed setting.")
    notices = [*question.notices, *(candidates.notices if candidates else ())]
    if len(batch) < count:
        notices.append(f"There is room for only {counted(len(batch), 'different setting')}.")
    if isinstance(chooser, _List):
        return Suggestion(question, batch, reasons, chooser.chosen_rows(), notices, relations=[])
    return Suggestion(question, batch, reasons, None, notices, chooser.region.relation_texts)


def _caution(outside_reason: str) -> str:
    """Leaving the data is how one learns, but no error of the process was ever measured there."""
    return f" These figures are rough, as it is outside the data: {outside_reason}." if outside_reason else ""


class _Search:
    """Among all mixes that can be made. They may be far from those tested, since that is how one learns."""

    def __init__(self, question: Question) -> None:
        variables = question.variables
        variables.check_can_search()
        space = variables.space
        beyond = [
            index
            for index, limit in enumerate(question.limits)
            if limit.given and (limit.low < space.low[index] or limit.high > space.high[index])
        ]
        rules = [
            rule
            for rule in question.base.models.domain.rules
            if isinstance(rule, KnownBlends | KnownMaterials) and not np.isin(rule.columns, beyond).any()
        ]
        self.region = Region(variables, (), question.limits, conditions=question.conditions, rules=rules)
        self._bands = None if beyond else bands_for_search(question)
        self._ingredients = list(_ingredients_by_category(question))
        V, faults = self._complete(first_shares(self.region))
        found = [V[is_allowed(faults)]]

        def fault(shares: Floats) -> Floats:
            V, faults = self._complete(shares[0])
            found.append(V[is_allowed(faults)])
            return np.asarray(faults.sum(axis=1)[None])

        if len(found[0]) < SURVEY.population:  # chance seldom hits a narrow region
            search_around(np.full((1, len(self.region.free)), 0.5), SURVEY, fault)
        self.pool = np.unique(np.vstack(found), axis=0)
        if not len(self.pool):
            raise UserError(self.region.obstacle(faults))

    def best(self, worth: Acquisition, batch: Floats) -> Floats:
        """One row, or none if nothing differs from the batch."""
        tried = [self.pool]
        values = [self._value(worth, self.pool, batch)]

        def score(shares: Floats) -> Floats:
            V, faults = self._complete(np.concatenate(shares))
            tried.append(V)
            values.append(np.where(is_allowed(faults), self._value(worth, V, batch), -np.inf))
            scores = np.where(np.isfinite(values[-1]), -values[-1], _NOT_ALLOWED + faults.sum(axis=1))
            return scores.reshape(shares.shape[:2])

        for stage in _STAGES:
            leaders = np.vstack(tried)[_best(np.concatenate(values), stage.leaders)]
            if len(leaders):
                search_around(self.region.to_shares(leaders), stage, score)
        return np.vstack(tried)[_best(np.concatenate(values), 1)]

    def _value(self, worth: Acquisition, V: Floats, batch: Floats) -> Floats:
        place = self.region.variables.space.place
        gaps = np.abs(place(V)[:, None] - place(batch)).max(axis=2)
        return np.where((gaps >= _APART).all(axis=1), worth.value(V), -np.inf)

    def _complete(self, shares: Floats) -> tuple[Floats, Floats]:
        V, faults = self.region.complete(self.region.from_shares(shares))
        if self._bands:
            faults[:, -1] += self._bands.excess(self.region.variables.space.numbers(V))
        for category, ingredient, has_it, least in self._ingredients:
            amount = V[:, ingredient]
            faults[:, -1] += np.where(np.isin(V[:, category], has_it), amount < least, amount > 0)
        return V, faults


class _List:
    """Among the user's candidates."""

    def __init__(self, candidates: Candidates) -> None:
        self.pool = candidates.V
        self._frame = candidates.frame
        self._chosen: list[int] = []

    def best(self, worth: Acquisition, batch: Floats) -> Floats:
        blocks = np.split(self.pool, range(_BLOCK, len(self.pool), _BLOCK))
        values = np.concatenate([worth.value(block) for block in blocks])
        values[self._chosen] = -np.inf
        best = _best(values, 1)
        self._chosen += best.tolist()
        return self.pool[best]

    def chosen_rows(self) -> pd.DataFrame:
        return self._frame.iloc[self._chosen]


def _ingredients_by_category(question: Question) -> Iterator[tuple[int, int, Floats, float]]:
    """Each category that decides whether a mix has an ingredient, as a concrete has gravel and a mortar none.

    With it come the ingredient, the levels that have it, and the least that they may have.
    """
    variables = question.variables
    V = variables.training
    is_category = variables.space.categorical
    for category in np.flatnonzero(is_category):
        for ingredient in np.flatnonzero(~is_category):
            has_it = np.unique(V[V[:, ingredient] > 0, category])
            lacks_it = np.unique(V[V[:, ingredient] <= 0, category])
            if len(has_it) and len(lacks_it) and not np.isin(has_it, lacks_it).any():
                limit = question.limits[ingredient]
                least = limit.low if limit.given else V[V[:, ingredient] > 0, ingredient].min()
                yield int(category), int(ingredient), has_it, float(least)


def _best(values: Floats, count: int) -> Ints:
    best = np.argsort(-values, kind="stable")[:count]
    return best[np.isfinite(values[best])]
