"""What a setting is predicted to give, and the cautious bound that it must meet the goal with."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from geoml.arrays import Floats, Ints, sample_rows
from geoml.design.reference_gp import fit_referee
from geoml.errors import UserError
from geoml.runs.folder import Run

_MOST_ROWS = 800  # for the referee, whose cost is cubic
_SIMULATED_SEARCHES = 400


@dataclass(frozen=True)
class Goal:
    value: float
    side: int  # 1 for at least, -1 for at most
    confidence: float

    @property
    def probability(self) -> float:
        """That of a result below the bound."""
        return 1 - self.confidence if self.side > 0 else self.confidence

    def __str__(self) -> str:
        return f"at {'least' if self.side > 0 else 'most'} {self.value:g}"


@dataclass(frozen=True, eq=False)
class Assessment:
    predicted: Floats
    margin: Floats  # by which the bound meets the goal, before the allowance for the search
    doubt: Floats  # the standard deviation of the model's own error


class GoalConstraint:
    def __init__(self, run: Run, label: str, goal: Goal) -> None:
        models, (X, y, rows) = run.models, run.training()
        self.models, self.label, self.goal = models, label, goal
        self.calibration = models.calibrations[label]
        self.scale = models.schema.scale  # which predictions, margins and errors are on
        if self.scale.log and goal.value <= 0:
            raise UserError(f"This run's scale is logarithmic, so the goal must be above 0, not {goal}.")
        self.threshold = float(self.scale.forward(goal.value))
        y = self.scale.forward(y)
        if shortfall := self.calibration.shortfall(goal.probability, one_sided=True):
            raise UserError(f"{shortfall} Lower --confidence, or test more specimens.")
        seen = sample_rows(len(X), _MOST_ROWS)
        scales = models.predict(label, X[seen])[1]
        self.referee = fit_referee(models.domain.space, models.predictors[label], X[seen], y[seen], scales)
        # A model that beats the referee, or learnt from more rows, has that much less error of its own.
        own_error = max(float(np.mean(self.calibration.absolute.scores**2)), 1e-300)
        worse, informed = max(self.referee.process.left_out_error / own_error, 1), len(seen) / len(X)
        self.doubt_share = (informed / worse) ** 0.5
        weight = self._weigh_referee(run, rows[seen], scales)
        self.trust = informed * (max(2 - worse, 0) if weight is None else weight)
        # The referee leaves out single rows, whose group is still there; the calibration covers a new group.
        self.familiar = max(self.referee.process.left_out_error, own_error * self.calibration.grouped, 1e-300)

    def _weigh_referee(self, run: Run, rows: Ints, scales: Floats) -> float | None:
        """The most weight that the folds allow it in a blend with the model; None without folds."""
        table = run.table("predictions")
        table = table[(table["model"] == self.label) & (table["part"] == "cv")]
        if table.empty:
            return None
        table = table.set_index("row").loc[rows]
        own = (self.scale.forward(table["measured"]) - self.scale.forward(table["predicted"])) / scales
        apart = own - self.referee.process.fold_errors(table["fold"].to_numpy()) / scales
        size = max(float(apart @ apart), 1e-300)
        weight = float(own @ apart) / size
        standard_error = float(np.linalg.norm(apart * (own - weight * apart))) / size
        return float(np.clip(weight + 2 * standard_error, 0, 1))

    def __call__(self, X: Floats) -> Assessment:
        goal, referee = self.goal, self.referee
        predicted, scales = self.models.predict(self.label, X)
        second, doubt = referee.opinion(X)
        allowance = np.abs(self.calibration.row_scores(predicted, goal.probability)) * scales
        unfamiliar = np.sqrt((referee.process.noise + (doubt / scales) ** 2) / self.familiar)
        overrated = self.trust * np.maximum(goal.side * (predicted - second), 0)
        margin = goal.side * (predicted - self.threshold) - allowance * np.maximum(unfamiliar, 1) - overrated
        return Assessment(predicted, margin, self.doubt_share * doubt)

    def optimism(self, X: Floats, rank: Callable[[Floats], Floats]) -> float:
        """By how many of its standard deviations the model overrates the winner among these settings.

        The choice is made again under many simulated errors of the model. `rank` scores the settings
        from their margins, the lowest best. Where there is no real choice, the mean error is 0.
        """
        verdict = self(X)
        errors = self.doubt_share * self.referee.errors(X, _SIMULATED_SEARCHES)
        winners = rank(verdict.margin + errors).argmin(axis=1)
        return max(0.0, float(np.mean(errors[np.arange(len(errors)), winners] / verdict.doubt[winners])))

    def bound(self, predicted: Floats, margin: Floats) -> Floats:
        """In the target's units."""
        return self.scale.back(self.calibration.floored(self.threshold + self.goal.side * margin, predicted))
