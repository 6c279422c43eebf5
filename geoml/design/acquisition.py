"""Acquisition functions: what testing one more mix is worth, given those tested and those in the batch.

Both measures rest on the joint posterior of each target's Gaussian process. A mix near one of the batch adds
little to either, which keeps the batch varied.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from geoml.arrays import Floats, Mask
from geoml.design.question import Question, TargetOutcome
from geoml.design.reference_gp import ReferenceGP
from geoml.design.requirements import AT_LEAST, AT_MOST, Requirement
from geoml.wording import percent, rounded

_DRAWS = 256
_MOST_RIVALS = 60  # tested mixes that may be the best one
_JITTER = 1e-6
_TINY = 1e-300


class _Belief:
    """One outcome, in joint draws of its law at some known mixes, and at any other mix given each draw."""

    def __init__(self, outcome: TargetOutcome, process: ReferenceGP, known: Floats, seed: int) -> None:
        self.outcome = outcome
        self.process = process
        self._known = process.posterior(outcome.inputs(known))
        covariance = process.covariance(self._known, self._known) + _JITTER * np.eye(len(known))
        root = np.linalg.cholesky(covariance)
        self._whitener = np.linalg.inv(root).T
        # A column for each mix, drawn in order, so that a longer batch keeps the draws of a shorter one.
        rng = np.random.default_rng(seed)
        quantiles = ndtri((np.arange(_DRAWS) + 0.5) / _DRAWS)
        self._normals = np.column_stack([rng.permutation(quantiles) for _ in range(len(known) + 1)])
        self.at_known = self._known.mean + self._normals[:, 1:] @ root.T

    def given_draws(self, V: Floats) -> tuple[Floats, Floats]:
        """The law's mean at these mixes as (draws, mixes), and the SD that is left at each."""
        law = self.process.posterior(self.outcome.inputs(V))
        shared = self.process.covariance(law, self._known) @ self._whitener
        variance = np.maximum(law.variance - (shared**2).sum(axis=1), _JITTER)
        return law.mean + self._normals[:, 1:] @ shared.T, np.sqrt(variance)

    def draws(self, V: Floats) -> Floats:
        mean, sd = self.given_draws(V)
        return mean + sd * self._normals[:, :1]

    def in_units(self, z: Floats) -> Floats:
        return self.outcome.run.models.schema.scale.back(self.process.power.back(z))

    def margins(self, requirement: Requirement, z: Floats) -> Floats:
        """As (sides, draws, mixes): by how much these values of the law meet each of its limits."""
        scale = self.outcome.run.models.schema.scale
        limits = requirement.limits.items()
        return np.array([side * (z - self.process.power.forward(scale.forward(at))) for side, at in limits])

    def chance_of(self, requirement: Requirement, mean: Floats, sd: Floats | float) -> Floats:
        """That a normal value of the law meets it."""
        margins = self.margins(requirement, mean) / sd
        chance = ndtr(margins.min(axis=0))
        if len(margins) == 2:
            chance -= ndtr(-margins.max(axis=0))
        return np.asarray(chance)

    def predicted(self, V: Floats) -> Floats:
        """By the run's own model, on the process's scale."""
        models = self.outcome.run.models
        return self.process.power.forward(models.predictors[models.selected].predict(self.outcome.inputs(V)))

    def centred_on_model(self, draws: Floats, mix: Floats) -> Floats:
        return np.asarray(draws - draws.mean() + self.predicted(mix))

    def stated_chance(self, requirement: Requirement, mix: Floats) -> Floats:
        """For each draw. Where the run's model is less hopeful than the process, the law is centred on it.

        The search ends where the process is most hopeful, so its own chance there is apt to be too high.
        """
        mean, sd = self.given_draws(mix)
        by_process = self.chance_of(requirement, mean, sd)
        by_model = self.chance_of(requirement, self.centred_on_model(mean, mix), sd)
        return min(by_process, by_model, key=np.mean)


class _Prospect(NamedTuple):
    """As (draws, mixes)."""

    passes: Floats  # the chance that the true values meet the requirements
    gain: Floats  # over the best known mix of that draw, if they do


class Improvement:
    """The expected fall in the cost of the best mix whose true values meet the requirements.

        value(x) = mean over draws of  P(x passes | draw) max(best cost in the draw - cost of x, 0)

    Which mix is best is itself drawn, since results are noisy and those of the batch not yet known: noisy
    expected improvement (Letham, Karrer, Ottoni and Bakshy 2019). Without a cost, the first requirement's
    result is improved, with the others held.
    """

    def __init__(
        self, question: Question, processes: dict[str, ReferenceGP], tested: Floats, pool: Floats
    ) -> None:
        self._question = question
        self._processes = processes
        first_held = 0 if question.cost_formula else 1
        self._requirements = question.requirements[first_held:]
        self._constraints = question.outcomes[first_held:]
        self._objectives = question.cost_outcomes if question.cost_formula else question.outcomes[:1]
        self._know(pool[:1])
        # Where nothing is known to pass, any mix that does is a gain, and a cheap one the most.
        costs = self._cost(pool, [belief.draws(pool) for belief in self._objective_beliefs])
        costs = costs[np.isfinite(costs)]
        self._cost_of_none = float(costs.max() + (costs.std() or 1.0)) if len(costs) else np.nan
        self._tested = tested[:0]
        if len(tested):
            prospect = self._prospect(tested, self._cost_of_none)
            promise = (prospect.passes * prospect.gain).max(axis=0) * np.sqrt(prospect.passes.mean(axis=0))
            self._tested = tested[np.argsort(-promise, kind="stable")[:_MOST_RIVALS]]
        self._stand_in = pool[:1]
        self.expect(pool[:0])

    def expect(self, batch: Floats) -> None:
        known = np.vstack([self._tested, batch])
        self._know(known if len(known) else self._stand_in)
        self._best = np.full((_DRAWS, 1), self._cost_of_none)
        self._best_tested = self._best
        if not len(known):
            return
        costs = self._cost(known, [belief.at_known for belief in self._objective_beliefs])
        passes = self._passes([(belief.at_known, _JITTER) for belief in self._constraint_beliefs]) > 0.5
        costs = np.broadcast_to(np.where(passes & np.isfinite(costs), costs, np.inf), (_DRAWS, len(known)))
        self._best = costs.min(axis=1, keepdims=True, initial=self._cost_of_none)
        self._best_tested = costs[:, : len(self._tested)].min(
            axis=1, keepdims=True, initial=self._cost_of_none
        )

    def value(self, V: Floats) -> Floats:
        """Its logarithm. Where no draw gains, the mixes that come nearest to it are still told apart."""
        prospect = self._prospect(V, self._best)
        expected = (prospect.passes * np.maximum(prospect.gain, 0)).mean(axis=0)
        if (expected > _TINY).all():
            return np.log(expected)
        shortfall = np.zeros(len(V))
        for requirement, belief in zip(self._requirements, self._constraint_beliefs, strict=True):
            margins = belief.margins(requirement, belief.given_draws(V)[0])
            shortfall += np.maximum(-margins, 0).sum(axis=0).mean(axis=0)
        # The arctangent keeps the order, and puts a mix that passes above one that fails, yet below any gain.
        nearness = np.where(shortfall, -shortfall, np.pi + np.arctan(prospect.gain.max(axis=0)))
        return np.where(expected > _TINY, np.log(expected + _TINY), np.log(_TINY) - 2 * np.pi + nearness)

    def reason(self, mix: Floats) -> str:
        question = self._question
        outcomes = zip(question.requirements, question.outcomes, strict=True)
        figures = [f"{requirement.name} {self._expected(outcome, mix)}" for requirement, outcome in outcomes]
        if question.cost_formula:
            costs = self._cost(mix, [belief.draws(mix) for belief in self._objective_beliefs])
            figures.append(f"cost {rounded(float(np.median(costs)))}")
        return f"{self._chances(mix)}. Expected: {'; '.join(figures)}."

    def _chances(self, mix: Floats) -> str:
        """Of meeting every requirement, and of doing better than the tested mixes if any is a rival."""
        question = self._question
        held = np.ones(1)
        for requirement, belief in zip(self._requirements, self._constraint_beliefs, strict=True):
            held = held * belief.stated_chance(requirement, mix)
        passes = held
        if not question.cost_formula:  # the first requirement is then improved, and not held
            passes = held * self._objective_beliefs[0].stated_chance(question.requirements[0], mix)
        chances = {"passes on average": passes} if question.requirements else {}
        if len(self._tested) or not chances:
            chances[self._aim()] = held * self._beats_tested(mix)
        text = ", and ".join(
            f"{_chance_text(each.mean())} chance that it {aim}" for aim, each in chances.items()
        )
        return text[0].upper() + text[1:]

    def _beats_tested(self, mix: Floats) -> Mask:
        """For each draw, by the less hopeful of the process and the run's model, as in `stated_chance`."""
        beliefs = self._objective_beliefs
        by_process = [belief.draws(mix) for belief in beliefs]
        by_model = [
            belief.centred_on_model(own, mix) for belief, own in zip(beliefs, by_process, strict=True)
        ]
        beats = [self._cost(mix, draws) < self._best_tested for draws in (by_process, by_model)]
        return min(beats, key=np.mean)

    def _aim(self) -> str:
        question = self._question
        if question.cost_formula and self._requirements:
            aim = "also costs less than any tested mix that does"
        elif question.cost_formula:
            aim = "costs less than any tested mix"
        else:
            aim = f"beats the best mix tested on {question.requirements[0].name}"
            if self._requirements:
                aim += " while it meets the rest"
        if question.conditions or any(limit.given for limit in question.limits):
            aim += ", within your limits on the inputs"  # the mixes outside them are no rivals
        return aim

    def _expected(self, outcome: TargetOutcome, mix: Floats) -> str:
        belief = _Belief(outcome, self._processes[outcome.target], mix, seed=0)
        low, median, high = np.quantile(belief.in_units(belief.at_known), [0.05, 0.5, 0.95])
        predicted = belief.in_units(belief.predicted(mix))[0]
        return (
            f"{rounded(median, 3)} ({rounded(low, 3)} to {rounded(high, 3)}), "
            f"or {rounded(predicted, 3)} by the run's model"
        )

    def _know(self, known: Floats) -> None:
        beliefs = [
            _Belief(outcome, self._processes[outcome.target], known, seed)
            for seed, outcome in enumerate([*self._constraints, *self._objectives])
        ]
        self._constraint_beliefs = beliefs[: len(self._constraints)]
        self._objective_beliefs = beliefs[len(self._constraints) :]

    def _prospect(self, V: Floats, best: Floats | float) -> _Prospect:
        passes = self._passes([belief.given_draws(V) for belief in self._constraint_beliefs])
        cost = self._cost(V, [belief.draws(V) for belief in self._objective_beliefs])
        shape = (_DRAWS, len(V))
        return _Prospect(np.broadcast_to(passes, shape), np.broadcast_to(best - cost, shape))

    def _passes(self, laws: Sequence[tuple[Floats, Floats | float]]) -> Floats:
        passes = np.ones(1)
        for requirement, belief, law in zip(self._requirements, self._constraint_beliefs, laws, strict=True):
            passes = passes * belief.chance_of(requirement, *law)
        return passes

    def _cost(self, V: Floats, draws: Sequence[Floats]) -> Floats:
        """For each mix, and for each draw too if it depends on a result."""
        question = self._question
        results = [belief.in_units(z) for belief, z in zip(self._objective_beliefs, draws, strict=True)]
        if not question.cost_formula:
            limits = question.requirements[0].limits
            if len(limits) == 2:
                return np.abs(results[0] - (limits[AT_LEAST] + limits[AT_MOST]) / 2)
            return -next(iter(limits)) * results[0]
        if not results:
            return question.cost(V, [])
        return question.cost(np.tile(V, (_DRAWS, 1)), [each.ravel() for each in results]).reshape(_DRAWS, -1)


def _chance_text(chance: float) -> str:
    """The draws are too few to promise, or to rule out, anything."""
    if chance < 0.01:
        return "under 1 %"
    return "over 99 %" if chance > 0.99 else percent(chance)


class Learning:
    """The share of the law's variance, over all allowed mixes, that one more test would remove (Cohn 1996).

    A test at x takes cov(a, x)^2 / (var(x) + scatter) off the variance at a, whatever its result. So the
    tests of the batch can be counted before they are made. The targets count alike.
    """

    def __init__(
        self, outcomes: Sequence[TargetOutcome], processes: dict[str, ReferenceGP], pool: Floats
    ) -> None:
        self._outcomes = outcomes
        self._processes = [processes[outcome.target] for outcome in outcomes]
        self._everywhere = [
            process.posterior(outcome.inputs(pool))
            for outcome, process in zip(outcomes, self._processes, strict=True)
        ]
        self._batch = pool[:0]

    def expect(self, batch: Floats) -> None:
        self._batch = batch

    def value(self, V: Floats) -> Floats:
        return np.asarray(np.log(self._shares_removed(V).mean(axis=0) + _TINY))

    def reason(self, mix: Floats) -> str:
        shares = zip(self._outcomes, self._shares_removed(mix)[:, 0], strict=True)
        removed = ", ".join(f"{percent(share)} for {outcome.target}" for outcome, share in shares)
        return f"It teaches the most. Of the model's variance over all allowed mixes, it removes {removed}."

    def _shares_removed(self, V: Floats) -> Floats:
        """(targets, mixes)."""
        shares = []
        for outcome, process, everywhere in zip(
            self._outcomes, self._processes, self._everywhere, strict=True
        ):
            law = process.posterior(outcome.inputs(V))
            covariance = process.covariance(everywhere, law)
            variance = law.variance
            if len(self._batch):
                batch = process.posterior(outcome.inputs(self._batch))
                with_batch = process.covariance(batch, law)
                tests = process.covariance(batch, batch) + process.scatter * np.eye(len(self._batch))
                weights = np.linalg.solve(tests, with_batch)
                covariance -= process.covariance(everywhere, batch) @ weights
                variance = variance - (with_batch * weights).sum(axis=0)
            shares.append(
                (covariance**2).sum(axis=0) / (variance + process.scatter) / everywhere.variance.sum()
            )
        return np.array(shares)


Acquisition = Improvement | Learning
