"""Settings as `solve` sees them: whether they are allowed, what they give, and what they cost."""

import numpy as np

from geoml.arrays import Floats
from geoml.design.bands import bands_for_search
from geoml.design.bound import Distribution, ResultModel
from geoml.design.goal import Goal, Tried
from geoml.design.question import Question, TargetOutcome
from geoml.design.region import Region
from geoml.errors import UserError
from geoml.evaluation.domain import Domain, fit_domain
from geoml.evaluation.domain_rules import KnownMaterials


class Assessor:
    """`owners` has the requirement behind each limit of `goal`, and `models` the model of each limit."""

    def __init__(self, question: Question, model: str | None, confidence: float) -> None:
        if not 0.5 <= confidence < 1:
            raise UserError(f"--confidence is {confidence:g}, but must be from 0.5 to below 1, such as 0.95.")
        if not question.requirements:
            raise UserError('Say what to reach: --require "fc >= 45", --at-least 60, or --at-most 60.')
        self.question = question
        self._model = model
        runs = dict.fromkeys(outcome.run for outcome in question.outcomes)
        by_run = {run: ResultModel(run, run.models.label(model), confidence) for run in runs}
        self.owners = np.array(
            [index for index, each in enumerate(question.requirements) for _ in each.limits]
        )
        self.models = [by_run[question.outcomes[owner].run] for owner in self.owners]
        limits = [limit for requirement in question.requirements for limit in requirement.limits.items()]
        self.goal = Goal(
            sides=np.array([side for side, _ in limits], dtype=float),
            values=np.array(
                [own.scale.forward(value) for own, (_, value) in zip(self.models, limits, strict=True)]
            ),
            freedom=np.array([own.freedom for own in self.models], dtype=float),
            confidence=confidence,
        )
        variables = question.variables
        variables.check_can_search()
        self._bands = bands_for_search(question)
        own_domains = self._domains(TargetOutcome(question.base, variables))
        if variables.is_sparse:  # the run's own domain then asks for no tested row nearby
            own_domains.append(fit_domain(variables.inputs(variables.complete), variables.schema.inputs))
        self.region = Region(variables, own_domains, question.limits, conditions=question.conditions)
        self._other_domains = [
            (outcome, domain)
            for outcome in (*question.outcomes, *question.cost_outcomes)
            if outcome.held or outcome.run is not question.base
            for domain in self._domains(outcome)
        ]

    @property
    def chosen_freely(self) -> list[str]:
        """The inputs that the search sets although the user has neither limited nor priced them."""
        question = self.question
        priced = question.cost_formula.names if question.cost_formula else ()
        materials = [rule.columns for rule in self.region.rules if isinstance(rule, KnownMaterials)]
        named = [columns for columns in materials if any(question.limits[index].fixed for index in columns)]
        settled = {index for columns in named for index in columns}
        free = [
            index for index in self.region.free if index not in settled and not question.limits[index].given
        ]
        names = [question.variables.columns[index].name for index in free]
        return [name for name in names if name not in priced]

    def complete(self, shares: Floats) -> tuple[Floats, Floats]:
        """As `Region.complete`. A setting must be inside every target's data, at every age that is asked."""
        V, faults = self.region.complete(self.region.from_shares(shares))
        faults[:, -1] += self._bands.excess(self.question.variables.space.numbers(V))
        faults[:, -1] += self.beyond_other_data(V)
        return V, faults

    def beyond_other_data(self, V: Floats) -> Floats:
        """0 inside the domains of the other targets and ages, which `region` does not know."""
        excesses = [domain.excess(outcome.inputs(V)) for outcome, domain in self._other_domains]
        return sum(excesses, np.zeros(len(V)))

    def assess(self, V: Floats) -> Tried:
        """The limits on one target are predicted in one call, which takes hardly longer than one of them."""
        columns = np.empty((len(Distribution._fields), len(self.owners), len(V)))
        for model in dict.fromkeys(self.models):
            limits = [limit for limit, own in enumerate(self.models) if own is model]
            X = np.vstack([self.question.outcomes[self.owners[limit]].inputs(V) for limit in limits])
            distribution = model.distribution(X, self.goal.sides[limits].repeat(len(V)))
            columns[:, limits] = np.reshape(distribution, (len(columns), len(limits), len(V)))
        predicted, centre, spread = columns.transpose(0, 2, 1)
        return Tried(V, predicted, centre, spread, self._cost(V))

    def _cost(self, V: Floats) -> Floats:
        if self.question.cost_formula is None:
            return np.zeros(len(V))
        results = []
        for outcome in self.question.cost_outcomes:
            models = outcome.run.models
            predicted = models.predictors[models.label(self._model)].predict(outcome.inputs(V))
            results.append(models.schema.scale.back(predicted))
        return self.question.cost(V, results)

    def _domains(self, outcome: TargetOutcome) -> list[Domain]:
        """A mix is made of all its inputs, whichever of them the model reads."""
        models = outcome.run.models
        return list(dict.fromkeys([models.domain, models.domain_of(models.label(self._model))]))
