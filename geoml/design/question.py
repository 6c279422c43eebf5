"""What `solve` and `suggest` are asked, with every name resolved against a run's targets and inputs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from geoml.arrays import Floats, Mask
from geoml.columns import UNSEEN
from geoml.data.roles.mix_results import cannot_be_chosen
from geoml.design.conditions import read_conditions, read_formula
from geoml.design.limits import read_limits
from geoml.design.requirements import Requirement
from geoml.design.variables import Variables
from geoml.errors import UserError
from geoml.runs.folder import Folder, Run
from geoml.wording import joined


@dataclass(frozen=True, eq=False)
class TargetOutcome:
    """A target of a setting, perhaps at an age of its own."""

    run: Run  # the target's
    variables: Variables  # of the setting, which may have more inputs than this target
    held: Mapping[int, float] = field(default_factory=dict)  # by the variable's index

    @property
    def target(self) -> str:
        return self.run.models.schema.target.name

    def setting(self, V: Floats) -> Floats:
        """The settings as they are tested for this outcome."""
        if not self.held:
            return V
        V = V.copy()
        V[:, list(self.held)] = list(self.held.values())
        return self.variables.derive(V)

    def inputs(self, V: Floats) -> Floats:
        """What the target's models take."""
        return self._own.inputs(_translated(self.setting(V), self.variables, self._own))

    def reads(self, index: int) -> bool:
        return any(column.name == self.variables.columns[index].name for column in self._own.columns)

    @cached_property
    def tested(self) -> Floats:
        """The target's own rows as settings, blank in the inputs that it lacks."""
        return _translated(self._own.tested, self._own, self.variables)

    @cached_property
    def _own(self) -> Variables:
        own = Variables.of(self.run)
        names = [column.name for column in self.variables.columns]
        if extra := [column.name for column in own.columns if column.name not in names]:
            raise UserError(
                f"{self.target} depends on {joined(extra)}, which {self.variables.schema.target.name} does "
                "not. Run the study again with dataset.features that both have."
            )
        return own


class Question:
    """`outcomes` has one for each requirement, and `cost_outcomes` one for each target in the cost."""

    def __init__(
        self,
        run: Folder,
        requirements: Sequence[Requirement],
        fixes: Sequence[str] = (),
        where: Sequence[str] = (),
        minimize: str | None = None,
        ranges: Sequence[str] = (),
    ) -> None:
        runs = [run.target(requirement.target) for requirement in requirements]
        self.targets = list(run.targets.values())
        # The setting is that of the target with the most inputs: a strength has an age, and a slump none.
        self.base = max([*runs, *self.targets], key=lambda each: len(_column_names(each)))
        self.variables = Variables.of(self.base)
        _refuse_results_as_inputs(self.variables)
        self.outcomes = [
            TargetOutcome(own, self.variables, self._held(requirement, own, ranges))
            for requirement, own in zip(requirements, runs, strict=True)
        ]
        self.requirements = [
            replace(requirement, target=outcome.target)
            for requirement, outcome in zip(requirements, self.outcomes, strict=True)
        ]
        for requirement, own in zip(self.requirements, runs, strict=True):
            if own.models.schema.scale.log and min(requirement.limits.values()) <= 0:
                raise UserError(
                    f"{requirement}: that target's scale is logarithmic, so a limit must be above 0."
                )
        self.conditions = read_conditions(self.variables, where)
        self._read_cost(minimize)
        self.limits, self.notices = read_limits(self.variables, fixes, ranges)
        self.staged = sorted({index for outcome in self.outcomes for index in outcome.held})
        self._settle_staged()

    def allows(self, V: Floats) -> Mask:
        """The settings that meet `--fix`, `--range` and `--where`."""
        meets = np.ones(len(V), dtype=bool)
        for index, limit in enumerate(self.limits):
            if limit.given:
                meets &= limit.allows(V[:, index])
        for condition in self.conditions:
            meets &= condition.nearly_holds(V)
        return meets

    def cost(self, V: Floats, results: Sequence[Floats]) -> Floats:
        """`results` has the values of `cost_outcomes`, in their units."""
        assert self.cost_formula
        return self._with_targets.evaluate(self.cost_formula, np.column_stack([V, *results]))

    def _read_cost(self, text: str | None) -> None:
        self.cost_formula = None
        self.cost_outcomes: list[TargetOutcome] = []
        if text is None:
            return
        self.cost_formula = read_formula(_widened(self.variables, self.targets), text, "--minimize")
        named = [run for run in self.targets if run.models.schema.target.name in self.cost_formula.names]
        self.cost_outcomes = [TargetOutcome(run, self.variables) for run in named]
        self._with_targets = _widened(self.variables, named)

    def _held(self, requirement: Requirement, run: Run, ranges: Sequence[str]) -> dict[int, float]:
        unheld = read_limits(self.variables, (), ranges)[0]
        limits = read_limits(self.variables, requirement.at, ranges, option="at")[0]
        held = {}
        for index, limit in enumerate(limits):
            column = self.variables.columns[index]
            if limit.given == unheld[index].given:
                continue
            if not limit.fixed or column.formula:
                raise UserError(
                    f'"{limit.given}" must give one value to a column of the table, as in at age=7.'
                )
            if column.name not in _column_names(run):
                raise UserError(
                    f'"{limit.given}": {run.models.schema.target.name} has no input {column.name}.'
                )
            held[index] = limit.low
        return held

    def _settle_staged(self) -> None:
        """An input that some requirements set, such as the age, needs a value for the rest too.

        Where all set it, it is no choice, and takes the first value named. Otherwise the search would choose
        the latest age tested for `fc >= 45`, which the user may not mean.
        """
        for index in self.staged:
            limit = self.limits[index]
            name = self.variables.columns[index].name
            readers = [outcome for outcome in (*self.outcomes, *self.cost_outcomes) if outcome.reads(index)]
            unset = [outcome.target for outcome in readers if index not in outcome.held]
            if not unset:
                value = readers[0].held[index]
                self.limits[index] = replace(limit, low=value, high=value, levels=None)
            elif not limit.given:
                advice = f'To set it, add --fix "{name}=VALUE".'
                self.notices.append(f"No {name} is given for {unset[0]}, so the search chose it. {advice}")


def _column_names(run: Run) -> list[str]:
    schema = run.models.schema
    return [column.name for column in (*schema.inputs, *schema.sources)]


def _widened(variables: Variables, runs: Sequence[Run]) -> Variables:
    """With these targets as further columns, for a formula to name."""
    targets = [replace(run.models.schema.target, formula=None) for run in runs]
    return replace(variables, schema=replace(variables.schema, sources=(*variables.schema.sources, *targets)))


def _translated(V: Floats, source: Variables, destination: Variables) -> Floats:
    """Settings in the columns of another target. Inputs and categories are matched by name."""
    places = {column.name: index for index, column in enumerate(source.columns)}
    translated = np.full((len(V), len(destination.columns)), np.nan)
    for index, column in enumerate(destination.columns):
        if column.name not in places:
            continue
        values = V[:, places[column.name]]
        levels = source.columns[places[column.name]].levels
        if levels and column.levels and levels != column.levels:
            codes = {level: code for code, level in enumerate(column.levels)}
            names = source.cells(places[column.name], values)
            values = np.array([codes.get(name, UNSEEN) for name in names], dtype=float)
        translated[:, index] = values
    return translated


def _refuse_results_as_inputs(variables: Variables) -> None:
    """The search would choose a slump as it does a dose, and no mix could be made to match."""
    varies = variables.space.high > variables.space.low
    stated = [
        column for column, free in zip(variables.columns, varies, strict=True) if free and not column.formula
    ]
    if results := [column.name for column in stated if cannot_be_chosen(column.name)]:
        raise UserError(
            f"A search cannot set {joined(results)}: such a value is a result of a mix, not an ingredient. "
            "Run the study again with it in dataset.target, and not in dataset.features."
        )
