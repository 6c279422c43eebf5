"""The least cost at each level of the first requirement, with the others held."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from geoml.arrays import Floats, Mask
from geoml.design.figure import DESIGN_LINE
from geoml.design.goal import Tried
from geoml.design.question import Question
from geoml.design.search import DesignSearch
from geoml.design.solve import Proposals
from geoml.errors import UserError
from geoml.formula import to_text
from geoml.formula.tree import Name
from geoml.report.appearance import Appearance, appearing
from geoml.report.canvas import Canvas
from geoml.report.palette import FAINT, INK, colour
from geoml.report.style import PAGE, Style, drawing, render
from geoml.wording import joined, significant

_LEVELS = 10  # at most, besides the one that was asked for
_ASPECT = 0.55


@dataclass(frozen=True, eq=False)
class TradeOff:
    levels: Floats  # rising, in the target's units
    front: Proposals  # the cheapest setting at each

    def table(self) -> pd.DataFrame:
        table = self.front.table().rename(columns={"level": "level (input)"})
        table.insert(0, "level", self.levels)
        return table


def check_can_trade(question: Question) -> None:
    if question.cost_formula is None:
        raise UserError("A trade-off is against a cost: give --minimize.")
    if question.requirements and len(question.requirements[0].limits) > 1:
        raise UserError("A trade-off varies the first requirement, so put one with a single limit first.")


def trade_off(search: DesignSearch) -> TradeOff:
    """Round levels, from what the cheapest setting reaches to the most that any does."""
    assessor = search.assessor
    goal = assessor.goal
    scale = assessor.models[0].scale
    (asked,) = assessor.question.requirements[0].limits.values()
    ends = [goal.without(assessor.owners == 0), goal.pushing(0)]
    with np.errstate(all="ignore"):
        search.find_best(ends)
        reached = [goal.bounds(search.leaders(ends[0]))[0, 0], goal.reach(search.leaders(ends[1]), 0)[0]]
        levels = np.union1d(_round_levels(np.sort(scale.back(reached)), scale.log), asked)
        goals = [goal.with_value(0, float(value)) for value in scale.forward(levels)]
        search.find_best(goals)
        best = [search.leaders(each) for each in goals]
    met = np.array([each.margin(own)[0] >= 0 for each, own in zip(goals, best, strict=True)])
    chance = np.concatenate([each.chance(own) for each, own in zip(goals, best, strict=True)])
    return TradeOff(levels[met], Proposals(assessor, Tried.joined(best).take(met), chance[met]))


def _round_levels(ends: Floats, log: bool) -> Floats:
    if not np.isfinite(ends).all():  # the other requirements cannot be met
        return np.empty(0)
    if log and ends[1] > _LEVELS * ends[0]:
        levels = np.geomspace(ends[0], ends[1], _LEVELS + 1)[:-1]
        return np.array([significant(level, 2) for level in levels])
    levels = np.array([significant(level, 10) for level in MaxNLocator(_LEVELS).tick_values(*ends)])
    return levels[levels > 0] if log else levels


def draw_trade_off(trade: TradeOff, extension: str, synthetic: bool) -> bytes:
    assessor = trade.front.assessor
    question = assessor.question
    assert question.cost_formula
    first, *others = question.requirements
    schema = question.outcomes[0].run.models.schema
    name = schema.target.label + first.name.removeprefix(schema.target.name)
    root = question.cost_formula.root
    cost_name = root.name if isinstance(root, Name) else "Cost"
    with appearing(Appearance.of(question.outcomes[0].run)), drawing():
        canvas = Canvas(f"{cost_name} against {name}", synthetic, PAGE)
        axes = canvas.panel(name, cost_name, logged="x" if schema.scale.log else "")
        sure: Style = {"color": colour(0), "linewidth": 1.5, "marker": "o", "markersize": 4}
        axes.plot(trade.levels, trade.front.cost, **sure)
        canvas.key(f"Reached with {100 * assessor.goal.confidence:g} % confidence", **sure)
        axes.plot(trade.front.results(0)["predicted"], trade.front.cost, color=colour(0), **DESIGN_LINE)
        canvas.key("The same mixes, as predicted", color=colour(0), **DESIGN_LINE)
        measured, cost, passes = _tested(trade)
        kinds = [(passes, INK, "Tested, and expected to meet the rest"), (~passes, FAINT, "Tested, other")]
        if passes.all():
            kinds = [(passes, INK, "Tested")]
        for rows, shade, label in kinds:
            dots: Style = {
                "color": shade,
                "marker": "o",
                "markersize": 3,
                "markeredgewidth": 0,
                "linestyle": "",
            }
            axes.plot(measured[rows], cost[rows], zorder=1.9, **dots)
            canvas.key(label, **dots)
        axes.axvline(*first.limits.values(), color=INK, linewidth=0.7, linestyle=":")
        canvas.key("Required", color=INK, linewidth=0.7, linestyle=":")
        if schema.scale.log:
            axes.set_xscale("log")
        axes.grid()
        fixes = [limit.given.replace("--fix ", "") for limit in question.limits if limit.given]
        held = [*others, *question.conditions, *fixes]
        canvas.note = f"The least {to_text(question.cost_formula)} at each level."
        if held:
            canvas.note += f" Held: {joined(held)}."
        return render(canvas.finish("trade_off", canvas.note, aspect=_ASPECT).figure, extension)


def _tested(trade: TradeOff) -> tuple[Floats, Floats, Mask]:
    """The specimens of the first requirement's age, within `--fix`: results, costs, and if the rest hold."""
    assessor = trade.front.assessor
    question = assessor.question
    outcome = question.outcomes[0]
    V = outcome.tested
    rows = np.ones(len(V), dtype=bool)
    for index, limit in enumerate(question.limits):
        if index in outcome.held:
            rows &= V[:, index] == outcome.held[index]
        elif limit.given and outcome.reads(index):
            rows &= limit.allows(V[:, index])
    if not rows.any():
        return np.empty(0), np.empty(0), np.empty(0, dtype=bool)
    with np.errstate(all="ignore"):
        tested = assessor.assess(question.variables.derive(assessor.region.start(V[rows])))
    goal = assessor.goal
    passes = np.asarray((goal.sides * (tested.predicted - goal.values) >= 0)[:, 1:].all(axis=1))
    passes &= assessor.beyond_other_data(tested.V) == 0
    for condition in question.conditions:
        passes &= condition.nearly_holds(tested.V)
    return outcome.run.matrix.y[rows], tested.cost, passes
