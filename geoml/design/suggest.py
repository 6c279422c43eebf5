"""The next batch to test, as rows for the user's own table."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from geoml.arrays import Floats, Ints, Mask, sample_rows
from geoml.data.loading.new_rows import read_new
from geoml.data.parsing.cells import Cells
from geoml.data.roles.sources import PLACES, plural_of
from geoml.design.bands import find_bands
from geoml.design.batch import Improvement, Learning
from geoml.design.question import Outcome, Question
from geoml.design.reference_gp import ReferenceGP
from geoml.design.region import Region, is_allowed
from geoml.design.search import SURVEY, Stage, first_shares, search_around
from geoml.errors import UserError
from geoml.evaluation.domain_rules import KnownBlends, KnownMaterials
from geoml.wording import counted

REASON = "reason"
_STAGES = (Stage(leaders=1, reach=0.3, rounds=14), Stage(leaders=1, reach=0.08, rounds=14))
_MOST_IN_POOL = 600
_NOT_ALLOWED = 1e4  # above any score of a mix that is
_APART = 0.05  # of some input's range, between two mixes of a batch
_BLOCK = 1000  # candidates at a time


@dataclass(frozen=True, eq=False)
class Batch:
    question: Question
    V: Floats
    reasons: list[str]
    listed: pd.DataFrame | None  # the mixes' own rows in the table of candidates
    notices: list[str]
    relations: list[str]  # of the training inputs, which the search kept

    def table(self) -> pd.DataFrame:
        """The user's own columns, with the results empty. A mix has a row for each age that is required."""
        question = self.question
        variables = question.variables
        stages = [outcome for outcome in question.outcomes if any(map(outcome.reads, question.staged))]
        settings = np.stack([outcome.setting(self.V) for outcome in stages] or [self.V], axis=1)
        mix_of_row = np.arange(len(self.V)).repeat(settings.shape[1])
        table = variables.frame(np.concatenate(settings), {})
        targets = [run.models.schema.target.name for run in question.targets]
        if self.listed is not None:
            own = self.listed.iloc[mix_of_row].reset_index(drop=True).drop(columns=targets, errors="ignore")
            staged = [variables.columns[index].name for index in question.staged]
            table = table.assign(**own.drop(columns=staged, errors="ignore").rename(columns=str))
        table = table.reindex(columns=_table_columns(question))
        table = table.assign(
            **{name: value for name, value in _constants(question) if table[name].isna().all()}
        )
        for column in _naming_columns(question):
            names = _new_names(question, column, len(self.V))
            table[column] = table[column].astype(object).where(table[column].notna(), names[mix_of_row])
        reasons = [f"Mix {mix + 1}: {self.reasons[mix]}" for mix in mix_of_row]
        return table.assign(**{REASON: reasons}).drop_duplicates(ignore_index=True)


class _Candidates(NamedTuple):
    V: Floats
    frame: pd.DataFrame
    notices: list[str]


def suggest(question: Question, count: int = 4, source: Path | pd.DataFrame | None = None) -> Batch:
    """Each mix is the one worth most, given those before it."""
    if count < 1:
        raise UserError(f"--count is {count}, but must be 1 or more.")
    goal_outcomes = [*question.outcomes, *question.cost_outcomes]
    if question.cost_formula and not goal_outcomes:
        raise UserError('With nothing required, the cheapest mix needs no test. Add --require "fc >= 45".')
    outcomes = goal_outcomes or [Outcome(run, question.variables) for run in question.targets]
    runs = {outcome.target: outcome.run for outcome in outcomes}
    processes = {target: ReferenceGP(run, run.models.selected) for target, run in runs.items()}
    tested = _tested(question)
    with np.errstate(all="ignore"):
        chooser = (
            _Search(question)
            if source is None
            else _List(question, _read_candidates(question, source), tested)
        )
        pool = chooser.pool[sample_rows(len(chooser.pool), _MOST_IN_POOL)]
        worth = (
            Improvement(question, processes, tested, pool)
            if goal_outcomes
            else Learning(outcomes, processes, pool)
        )
        batch = pool[:0]
        reasons = []
        while len(batch) < count and len(mix := chooser.best(worth, batch)):
            reasons.append(worth.reason(mix))
            batch = np.vstack([batch, mix])
            worth.expect(batch)
    if not len(batch):
        raise UserError("The --minimize formula has no value at any allowed setting.")
    notices = [*question.notices, *chooser.notices]
    if len(batch) < count:
        notices.append(f"There is room for only {counted(len(batch), 'different setting')}.")
    listed = chooser.chosen_rows() if isinstance(chooser, _List) else None
    relations = chooser.region.relation_texts if isinstance(chooser, _Search) else []
    return Batch(question, batch, reasons, listed, notices, relations)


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
        self._bands = None if beyond else find_bands(space.numbers(variables.complete))
        self._ingredients = list(_ingredients_by_category(question))
        self.notices: list[str] = []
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

    def best(self, worth: Improvement | Learning, batch: Floats) -> Floats:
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

    def _value(self, worth: Improvement | Learning, V: Floats, batch: Floats) -> Floats:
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
    """Among the user's candidates, each mix once, and none that was tested."""

    def __init__(self, question: Question, candidates: _Candidates, tested: Floats) -> None:
        known = set(map(bytes, _comparable(tested)))
        rows = []
        for row in np.flatnonzero(_meets_the_options(question, candidates.V)):
            if (mix := bytes(_comparable(candidates.V[row]))) not in known:
                known.add(mix)
                rows.append(int(row))
        if not rows:
            raise UserError(
                "No candidate is left: each was tested already, or breaks --fix, --range or --where."
            )
        self.pool = candidates.V[rows]
        self.notices = candidates.notices
        self._frame = candidates.frame.iloc[rows]
        self._chosen: list[int] = []

    def best(self, worth: Improvement | Learning, batch: Floats) -> Floats:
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


def _comparable(V: Floats) -> Floats:
    """In single precision, so that a mix is the same however its last digits were computed."""
    return np.nan_to_num(V, nan=np.inf).astype(np.float32) + 0.0


def _at_the_required_age(question: Question, V: Floats) -> Floats:
    """A mix is the same mix at any age: the inputs that requirements set are given one value."""
    V = V.copy()
    for index in question.staged:
        if question.limits[index].fixed:
            V[:, index] = question.limits[index].low
    return question.variables.derive(V)


def _tested(question: Question) -> Floats:
    """The tested mixes that would be an answer: not those on another soil, or beyond `--where`."""
    V = _at_the_required_age(question, question.variables.tested)
    V = V[_meets_the_options(question, V)]
    return V[np.unique(_comparable(V), axis=0, return_index=True)[1]]


def _meets_the_options(question: Question, V: Floats) -> Mask:
    meets = np.ones(len(V), dtype=bool)
    for index, limit in enumerate(question.limits):
        if limit.given:
            meets &= limit.allows(V[:, index])
    for condition in question.conditions:
        meets &= condition.nearly_holds(V)
    return meets


def _read_candidates(question: Question, source: Path | pd.DataFrame) -> _Candidates:
    """The table need not have an input that has one value anyway, such as the age."""
    variables = question.variables
    stated = [index for index, column in enumerate(variables.columns) if not column.formula]
    needed = [index for index in stated if not question.limits[index].fixed]

    def read(indices: list[int]) -> _Candidates:
        inputs = tuple(variables.columns[index] for index in indices)
        rows = read_new(source, replace(variables.schema, inputs=inputs, sources=()))
        V = np.tile([limit.low for limit in question.limits], (len(rows.X), 1))
        V[:, indices] = rows.X
        answered = ~np.isin(np.arange(len(rows.frame)), list(rows.unanswered))
        return _Candidates(_at_the_required_age(question, V), rows.frame[answered], list(rows.notices))

    def is_in_table(index: int) -> bool:
        with suppress(UserError):
            return bool(read([index]))
        return False

    optional = [index for index in stated if index not in needed and index not in question.staged]
    return read(sorted([*needed, *filter(is_in_table, optional)]))


def _constants(question: Question) -> Iterator[tuple[str, Any]]:
    """What all rows of the table share, such as the age of their test, holds for the batch too."""
    table = pd.concat([run.data() for run in question.targets])
    for name in _table_columns(question):
        if name in table and table[name].nunique(dropna=False) == 1:
            yield name, table[name].iloc[0]


def _naming_columns(question: Question) -> list[str]:
    """Those of `dataset.group` that only name a mix. A row needs them, but a site is for the user to say."""
    inputs = {column.name for column in question.variables.columns}
    groups = {name for run in question.targets for name in run.spec.dataset.group or ()}
    naming = groups - inputs - {question.variables.schema.site}
    return [name for name in _table_columns(question) if name in naming and plural_of(name) not in PLACES]


def _new_names(question: Question, column: str, count: int) -> Cells:
    """The next numbers where the table numbers its mixes, and otherwise Trial 1, Trial 2 and so on."""
    tables = [run.data() for run in question.targets]
    used = pd.concat([table[column] for table in tables if column in table]).dropna()
    numbers = pd.to_numeric(used, errors="coerce")
    if numbers.notna().all():
        return np.array([int(numbers.max()) + 1 + place for place in range(count)], dtype=object)
    last = pd.to_numeric(used.astype(str).str.extract(r"^Trial (\d+)$")[0]).fillna(0).max()
    return np.array([f"Trial {int(last) + 1 + place}" for place in range(count)], dtype=object)


def _table_columns(question: Question) -> list[str]:
    """Those of the user's table. Results that it holds side by side, by age, are given so too."""
    names = [name for run in (question.base, *question.targets) for name in run.data().columns]
    names += [column.name for column in question.variables.columns if not column.formula]
    left_out = {REASON, "synthetic", *question.variables.formulas}
    for run in question.targets:
        schema = run.models.schema
        for condition, columns in schema.series.items():
            left_out |= {condition, schema.target.name}
            names += columns.values()
    return [name for name in dict.fromkeys(names) if name not in left_out]
