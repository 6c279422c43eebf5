"""Which inputs meet the requirements: the options, or else what stands in their way."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from geoml.arrays import Floats, Ints
from geoml.design.assessor import Assessor
from geoml.design.goal import Goal, Tried
from geoml.design.question import Question
from geoml.design.requirements import AT_LEAST, Requirement
from geoml.design.search import DesignSearch
from geoml.predictors.neighbours import nearest_rows
from geoml.runs.targets import named_notices
from geoml.runs.weak_model import weak_model_notices
from geoml.wording import joined, rounded, significant

NEAREST = 2
_DIGITS = 4


@dataclass(frozen=True, eq=False)
class Proposals:
    """Settings with their figures, in the targets' units."""

    assessor: Assessor
    tried: Tried
    chance: Floats

    def __len__(self) -> int:
        return len(self.chance)

    @property
    def cost(self) -> Floats:
        """NaN without a formula."""
        return self.tried.cost if self.assessor.question.cost_formula else np.full(len(self), np.nan)

    def results(self, requirement: int) -> dict[str, Floats]:
        """Its `predicted`, and its `bound`, or `lower` and `upper` if it has two sides."""
        limits = np.flatnonzero(self.assessor.owners == requirement)
        model = self.assessor.models[limits[0]]
        predicted = self.tried.predicted[:, limits[0]]
        bounds = self.assessor.goal.bounds(self.tried)
        results = {"predicted": predicted}
        for name, limit in zip(("bound",) if len(limits) == 1 else ("lower", "upper"), limits, strict=True):
            results[name] = model.calibration.floored(bounds[:, limit], predicted)
        return {name: model.scale.back(values) for name, values in results.items()}

    def nearest(self) -> Ints:
        """(settings, NEAREST) rows of the first requirement's target. The inputs that matter count most."""
        outcome = self.assessor.question.outcomes[0]
        place = (self.assessor.models[0].reference or outcome.run.models.domain.space).place
        return nearest_rows(place(outcome.inputs(self.tried.V)), place(outcome.run.matrix.X), NEAREST)[1]

    def table(self) -> pd.DataFrame:
        question = self.assessor.question
        added: dict[str, Floats | Ints] = {}
        for index, requirement in enumerate(question.requirements):
            suffix = f"_{requirement.name}" if len(question.requirements) > 1 else ""
            added |= {name + suffix: values for name, values in self.results(index).items()}
        added["cost"] = self.cost
        run = question.outcomes[0].run
        file_rows = run.table("rows")["file_row"].to_numpy()
        for rank, rows in enumerate(self.nearest().T, start=1):
            added[f"nearest_{rank}_file_row"] = file_rows[rows]
            added[f"nearest_{rank}_measured"] = run.matrix.y[rows]
        return question.variables.frame(self.tried.V, added | {"chance": self.chance})


@dataclass(frozen=True, eq=False)
class Answer:
    search: DesignSearch
    options: Proposals  # best first; none where nothing qualifies
    closest: Proposals  # the first option, or else the setting with the best chance
    obstacles: list[str]  # why nothing qualifies
    notices: list[str]

    def table(self) -> pd.DataFrame:
        return self.options.table()


def solve(question: Question, confidence: float = 0.95, model: str | None = None, count: int = 5) -> Answer:
    assessor = Assessor(question, model, confidence)
    goal = _ranking_goal(assessor)
    with np.errstate(all="ignore"):
        search = DesignSearch(assessor, goal)
        search.find_options(goal)
        return best_of(search, count, obstacles=[] if _qualifies(search, goal) else _obstacles(search))


def best_of(search: DesignSearch, count: int, obstacles: list[str]) -> Answer:
    """From all that has been tried. A search for obstacles or a trade-off may find better options."""
    assessor = search.assessor
    goal = _ranking_goal(assessor)
    with np.errstate(all="ignore"):
        leaders = search.leaders(goal, count)
    found = leaders.take(goal.margin(leaders) >= 0)
    closest = leaders.take(np.array([0]))
    options = Proposals(assessor, found, goal.chance(found))
    return Answer(
        search=search,
        options=options,
        closest=Proposals(assessor, closest, goal.chance(closest)),
        obstacles=[] if len(options) else obstacles,
        notices=[*assessor.question.notices, *_material_notices(options), *_notices(options)],
    )


def _ranking_goal(assessor: Assessor) -> Goal:
    """Without a cost, the first requirement is taken as far as it goes, unless it is a range."""
    question = assessor.question
    if question.cost_formula is None and len(question.requirements[0].limits) == 1:
        return replace(assessor.goal, pushed=0)
    return assessor.goal


def _qualifies(search: DesignSearch, goal: Goal) -> bool:
    return bool((goal.margin(search.tried) >= 0).any())


def _obstacles(search: DesignSearch) -> list[str]:
    """A requirement binds if the others can be met without it."""
    assessor = search.assessor
    goal = assessor.goal
    requirements = assessor.question.requirements
    limits = range(len(assessor.owners))
    without = [goal.without(assessor.owners == index) for index in range(len(requirements))]
    pushing = [goal.pushing(limit) for limit in limits]
    search.find_best(pushing + without if len(requirements) > 1 else pushing)
    sentences = []
    for index, requirement in enumerate(requirements):
        if not _qualifies(search, without[index]):
            continue
        reaches = [
            _reach(search, pushing[limit], requirement) for limit in limits if assessor.owners[limit] == index
        ]
        within_reach = " or ".join(filter(None, reaches))
        if len(requirements) == 1:
            sentences.append(f"The best bound within reach is {within_reach}.")
            continue
        sentences.append(f"{requirement} binds. {_without(search, without[index], index)}")
        if within_reach:
            sentences[-1] += f" With the others held, the best bound within reach is {within_reach}."
    return sentences or ["No one requirement is to blame: whichever is dropped, the rest cannot be met."]


def _reach(search: DesignSearch, pushing: Goal, requirement: Requirement) -> str | None:
    """The requirement with one limit eased just enough; None if no easing of that limit will do."""
    assert pushing.pushed is not None
    if not _qualifies(search, pushing):
        return None
    best = search.leaders(pushing)
    model = search.assessor.models[pushing.pushed]
    reach = model.calibration.floored(pushing.reach(best, pushing.pushed), best.predicted[:, pushing.pushed])
    eased = {int(pushing.sides[pushing.pushed]): significant(model.scale.back(reach)[0], _DIGITS)}
    return str(replace(requirement, limits=requirement.limits | eased))


def _without(search: DesignSearch, goal: Goal, dropped: int) -> str:
    question = search.assessor.question
    best = search.leaders(goal)
    predicted = Proposals(search.assessor, best, goal.chance(best)).results(dropped)["predicted"][0]
    price = f" at a cost of {rounded(best.cost[0])}" if question.cost_formula else ""
    name = question.requirements[dropped].name
    return f"Without it the others are met{price}, and {name} is predicted at {rounded(predicted)}."


def _material_notices(options: Proposals) -> Iterator[str]:
    """Where the search chose the soil, its answer is seldom for the soil that the user has."""
    assessor = options.assessor
    variables = assessor.question.variables
    for known in variables.materials:
        names = [variables.columns[index].name for index in known.columns]
        is_limited = any(assessor.question.limits[index].given for index in known.columns)
        if not len(options) or is_limited or set(names).isdisjoint(assessor.chosen_freely):
            continue
        choice = f"among the {len(known.materials)} that were tested"
        if not known.matches(options.tried.V).any(axis=1).all():
            choice = "values that no tested material has"
        yield (
            f"{joined(names)} seem to describe a material, and the search chose {choice}. "
            "If the material is given to you, hold it with --fix."
        )


def _notices(options: Proposals) -> list[str]:
    assessor = options.assessor
    by_target: dict[str, list[str]] = {}
    for limit, model in enumerate(assessor.models):
        notices = by_target.setdefault(model.run.models.schema.target.name, [])
        if not notices:
            notices += model.calibration.assumptions(assessor.goal.confidence)
            notices += weak_model_notices(model.run, model.label)
        predicted = model.scale.back(options.tried.predicted[:, limit])
        notices += _record_notices(assessor.goal.sides[limit], predicted, model.run.matrix.y)
    return list(dict.fromkeys(named_notices(by_target)))


def _record_notices(side: float, predicted: Floats, measured: Floats) -> Iterator[str]:
    best = measured.max() if side == AT_LEAST else measured.min()
    if (side * (predicted - best) > 0).any():
        yield f"Some predictions pass the best result ever measured, {best:g}: they rest on the model alone."
