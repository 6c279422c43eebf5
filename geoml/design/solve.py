"""Which inputs reach a value: the question, and its answer."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from geoml.arrays import Floats, Ints
from geoml.design.goal import Goal, GoalConstraint
from geoml.design.limits import read_limits
from geoml.design.region import Region
from geoml.design.search import Cost, DesignSearch, Tried
from geoml.design.variables import Variables
from geoml.errors import UserError
from geoml.formula import Formula, FormulaError, parse
from geoml.formula.tree import Name, substitute
from geoml.predictors.neighbours import nearest_rows
from geoml.runs.folder import Run

NEAREST = 2
_HOPE = 2.0  # standard deviations of the model's error


@dataclass(frozen=True, eq=False)
class Proposals:
    V: Floats
    predicted: Floats
    bound: Floats
    cost: Floats  # NaN without a formula
    nearest: Ints  # (settings, NEAREST) rows of data.csv


@dataclass(frozen=True, eq=False)
class Answer:
    variables: Variables
    file_rows: Ints  # of each row of data.csv, in the user's table
    goal: Goal
    label: str
    options: Proposals  # best first; none where nothing qualifies
    closest: Proposals  # the one with the best bound
    worth_testing: Proposals
    allowance: float  # on the scale, for the search, at the first option or else the closest
    relations: list[str]
    notices: list[str]

    def table(self) -> pd.DataFrame:
        options = self.options
        added: dict[str, Floats | Ints] = {
            "predicted": options.predicted,
            "bound": options.bound,
            "cost": options.cost,
        }
        for rank, rows in enumerate(options.nearest.T, start=1):
            added[f"nearest_{rank}_file_row"] = self.file_rows[rows]
            added[f"nearest_{rank}_measured"] = self.variables.measured[rows]
        return self.variables.frame(options.V, added)


def read_goal(at_least: float | None, at_most: float | None, confidence: float) -> Goal:
    if at_least is not None and at_most is not None:
        if at_least > at_most:
            raise UserError(f"--at-least {at_least:g} and --at-most {at_most:g} contradict each other.")
        raise UserError("Give --at-least or --at-most, not both: the bound is one-sided.")
    value = at_most if at_least is None else at_least
    if value is None or not math.isfinite(value):
        raise UserError("Say what to reach, with a number: --at-least 60, or --at-most 60.")
    if not 0.5 <= confidence < 1:
        raise UserError(f"--confidence is {confidence:g}, but must be from 0.5 to below 1, such as 0.95.")
    return Goal(value, -1 if at_least is None else 1, confidence)


def solve(
    run: Run,
    goal: Goal,
    fixes: Sequence[str] = (),
    minimize: str | None = None,
    model: str | None = None,
    count: int = 5,
) -> Answer:
    models, variables = run.models, Variables.of(run)
    label = models.label(model)
    limits, notices = read_limits(variables, fixes)
    cost = None if minimize is None else _read_cost(variables, minimize)
    region = Region(variables, models.domain, limits)
    judge = GoalConstraint(run, label, goal)
    search = DesignSearch(region, judge, cost)
    with np.errstate(all="ignore"):
        tried = search.run(count)

    def settings(chosen: Tried) -> Proposals:
        bound = judge.bound(chosen.predicted, search.margins(chosen))
        nearest = _nearest_tested(variables, judge, chosen.V)
        predicted = judge.scale.back(chosen.predicted)
        return Proposals(chosen.V, predicted, bound, chosen.cost if cost else chosen.cost * np.nan, nearest)

    margins = search.margins(tried)
    options = search.distinct(tried.take(margins >= 0), count)
    closest = tried.take(margins.argmax(axis=0, keepdims=True))
    # A test is worth most where the truth may be best, whether the model expects that or merely cannot tell.
    hopeful = tried.take((goal.side * tried.predicted + _HOPE * tried.doubt).argmax(axis=0, keepdims=True))
    allowance = search.optimism * float((options if len(options.V) else closest).doubt[0])
    best = goal.side * float((goal.side * variables.measured).max())
    if (goal.side * (judge.scale.back(options.predicted) - best) > 0).any():
        notices.append(
            f"Some predictions pass the best result ever measured, {best:g}: they rest on the model alone."
        )
    found = settings(options), settings(closest), settings(hopeful)
    file_rows = run.table("rows")["file_row"].to_numpy()
    return Answer(variables, file_rows, goal, label, *found, allowance, region.relation_texts, notices)


def _read_cost(variables: Variables, text: str) -> Cost:
    names = [column.name for column in variables.columns]
    try:
        formula = Formula(Name(text)) if text in names else parse(text, comparisons=True)
        meant = {name: Name(names[variables.find(name, "--minimize")]) for name in formula.names}
        cost = partial(variables.evaluate, Formula(substitute(formula.root, meant)))
        cost(variables.training[:1])
    except FormulaError as error:
        raise UserError(f"--minimize {text}: {error}") from None
    return cost


def _nearest_tested(variables: Variables, judge: GoalConstraint, V: Floats) -> Ints:
    """Nearness counts most in the inputs that matter most."""
    place = judge.referee.place
    return nearest_rows(place(variables.inputs(V)), place(variables.inputs(variables.tested)), NEAREST)[1]
