"""Which inputs reach a value: the question, and its answer."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress

import numpy as np
import pandas as pd

from geoml.arrays import Floats, Ints
from geoml.data.roles.mix_results import cannot_be_chosen
from geoml.design.goal import AT_LEAST, AT_MOST, Goal, GoalConstraint
from geoml.design.limits import read_limits
from geoml.design.region import Region
from geoml.design.search import Cost, DesignSearch, Tried
from geoml.design.variables import Variables
from geoml.errors import UserError
from geoml.evaluation.metrics import score
from geoml.formula import Formula, FormulaError, parse
from geoml.formula.tree import Name, substitute
from geoml.predictors.neighbours import nearest_rows
from geoml.runs.folder import Run
from geoml.wording import fixed, joined

NEAREST = 2
_HOPE = 2.0  # standard deviations of the model's error
_CHANCE = 3.84  # chi-square at 95 %: one table of n rows of noise in twenty reaches an R² of this over n
_NEGLIGIBLE_R2 = 0.05  # the errors are then within 3 % of the mean's
_PARTS = ("cv", "validation", "test", "train")  # the best evidence first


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


def read_goal(at_least: Sequence[float], at_most: Sequence[float], confidence: float) -> Goal:
    """From every use of the two options."""
    for option, values in (("--at-least", at_least), ("--at-most", at_most)):
        if len(values) > 1:
            raise UserError(
                f"{option} is given {len(values)} times, but solve meets one requirement. Give one."
            )
    if at_least and at_most:
        if at_least[0] > at_most[0]:
            raise UserError(f"--at-least {at_least[0]:g} and --at-most {at_most[0]:g} contradict each other.")
        raise UserError("Give --at-least or --at-most, not both: the bound is one-sided.")
    values = at_least or at_most
    if not values or not math.isfinite(values[0]):
        raise UserError("Say what to reach, with a number: --at-least 60, or --at-most 60.")
    if not 0.5 <= confidence < 1:
        raise UserError(f"--confidence is {confidence:g}, but must be from 0.5 to below 1, such as 0.95.")
    return Goal(values[0], AT_LEAST if at_least else AT_MOST, confidence)


def solve(
    run: Run,
    goal: Goal,
    fixes: Sequence[str] = (),
    minimize: str | None = None,
    model: str | None = None,
    count: int = 5,
) -> Answer:
    models = run.models
    label = models.label(model)
    variables = Variables.of(run)
    _refuse_results_as_inputs(variables)
    limits, notices = read_limits(variables, fixes)
    cost = None if minimize is None else _read_cost(variables, minimize)
    # A mix is made of all its inputs, whichever of them the model reads.
    region = Region(variables, dict.fromkeys([models.domain, models.domain_of(label)]), limits)
    constraint = GoalConstraint(run, label, goal)
    search = DesignSearch(region, constraint, cost)
    with np.errstate(all="ignore"):
        tried = search.run(count)

    def proposals(chosen: Tried) -> Proposals:
        return Proposals(
            V=chosen.V,
            predicted=constraint.scale.back(chosen.predicted),
            bound=constraint.bound(chosen.predicted, search.margins(chosen)),
            cost=chosen.cost if cost else np.full(len(chosen.V), np.nan),
            nearest=_nearest_tested(variables, constraint, chosen.V),
        )

    margins = search.margins(tried)
    options = search.distinct(tried.take(margins >= 0), count)
    closest = tried.take(margins.argmax(axis=0, keepdims=True))
    # A test is worth most where the truth may be best, whether the model expects that or merely cannot tell.
    hopes = goal.side * tried.predicted + _HOPE * tried.model_sd
    first = options if len(options.V) else closest
    notices += constraint.calibration.assumptions(goal.probability)
    notices += _weak_model_notices(run, label)
    notices += _record_notices(goal, constraint.scale.back(options.predicted), variables.measured)
    return Answer(
        variables=variables,
        file_rows=run.table("rows")["file_row"].to_numpy(),
        goal=goal,
        label=label,
        options=proposals(options),
        closest=proposals(closest),
        worth_testing=proposals(tried.take(hopes.argmax(axis=0, keepdims=True))),
        allowance=search.optimism * float(first.model_sd[0]),
        relations=region.relation_texts,
        notices=notices,
    )


def _refuse_results_as_inputs(variables: Variables) -> None:
    """The search would choose a slump as it does a dose, and no mix could be made to match."""
    varies = variables.space.high > variables.space.low
    stated = [column for column in compress(variables.columns, varies) if not column.formula]
    if results := [column.name for column in stated if cannot_be_chosen(column.name)]:
        raise UserError(
            f"solve cannot set {joined(results)}: such a value is a result of a mix, not an ingredient. "
            "Run the study again with only what you can choose in dataset.features."
        )


def _weak_model_notices(run: Run, label: str) -> Iterator[str]:
    table = run.table("predictions").dropna(subset="predicted")
    table = table[table["model"] == label]
    part = next(part for part in _PARTS if (table["part"] == part).any())
    table = table[table["part"] == part]
    scale = run.models.schema.scale
    r2 = score(["r2"], scale.forward(table["measured"]), scale.forward(table["predicted"]))["r2"]
    if r2 < max(_NEGLIGIBLE_R2, _CHANCE / len(table)):
        yield (
            f"The model {label} is no better than the mean: its R² on the {part} rows is {fixed(r2, 2)}. "
            "It cannot tell one setting from another, so do not choose a mix by this answer."
        )


def _record_notices(goal: Goal, predicted: Floats, measured: Floats) -> Iterator[str]:
    best = measured.max() if goal.side == AT_LEAST else measured.min()
    if (goal.side * (predicted - best) > 0).any():
        yield f"Some predictions pass the best result ever measured, {best:g}: they rest on the model alone."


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


def _nearest_tested(variables: Variables, constraint: GoalConstraint, V: Floats) -> Ints:
    """Nearness counts most in the inputs that matter most."""
    place = constraint.reference.place
    return nearest_rows(place(variables.inputs(V)), place(variables.inputs(variables.tested)), NEAREST)[1]
