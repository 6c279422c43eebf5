"""What a setting is predicted to give, and the cautious bound that it must meet the goal with.

For a goal of "at least", on the target's scale, and mirrored for "at most":

    bound = predicted - design allowance x unfamiliarity - second opinion - optimism x model_sd

Without the three corrections that is the design value, which holds for a setting like those tested. A search
does not pick such a setting: it ends where the model is most overrated. The corrections rest on a reference
Gaussian process, which can tell the model's own error from the scatter of specimens.

Student's bound and that of a published relation get no correction. Student's already grows with the model's
own error at the setting, from too few rows to fit a reference. A relation has learnt nothing for a search to
exploit, and the reference would charge it again for the bias that its model factor has removed.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from geoml.arrays import Floats, Ints, sample_rows
from geoml.design.reference_gp import fit_reference
from geoml.errors import UserError
from geoml.evaluation.formula_bounds import FormulaCalibration
from geoml.runs.folder import Run

AT_LEAST = 1
AT_MOST = -1
_MOST_ROWS = 800  # for the reference, whose cost is cubic
_SIMULATED_SEARCHES = 400
_STANDARD_ERRORS = 2  # that are added to the reference's weight
_WORTHLESS = 2  # times the model's squared error, at which the reference gets no weight
_TINY = 1e-300


@dataclass(frozen=True)
class Goal:
    value: float
    side: int  # AT_LEAST or AT_MOST
    confidence: float

    @property
    def probability(self) -> float:
        """That of a result below the bound."""
        return 1 - self.confidence if self.side == AT_LEAST else self.confidence

    def __str__(self) -> str:
        words = "at least" if self.side == AT_LEAST else "at most"
        return f"{words} {self.value:g}"


@dataclass(frozen=True, eq=False)
class Assessment:
    """On the target's scale."""

    predicted: Floats
    margin: Floats  # by which the bound meets the goal, before the allowance for the search's optimism
    model_sd: Floats  # the standard deviation of the model's own error


class GoalConstraint:
    def __init__(self, run: Run, label: str, goal: Goal) -> None:
        self.models = run.models
        self.label = label
        self.goal = goal
        self.calibration = self.models.calibrations[label]
        self.scale = self.models.schema.scale
        if self.scale.log and goal.value <= 0:
            raise UserError(f"This run's scale is logarithmic, so the goal must be above 0, not {goal}.")
        if shortfall := self.calibration.shortfall(goal.probability, one_sided=True):
            raise UserError(f"{shortfall} Lower --confidence, or test more specimens.")
        self.threshold = float(self.scale.forward(goal.value))

        X, measured, rows = run.training()
        seen = sample_rows(len(X), _MOST_ROWS)
        self._uncorrected = (
            isinstance(self.calibration, FormulaCalibration) and self.calibration.is_parametric
        )
        scales = np.ones(len(seen)) if self._uncorrected else self.models.predict(label, X[seen])[1]
        y = self.scale.forward(measured[seen]) + run.site_correction(label, X[seen])
        self.reference = fit_reference(
            self.models.domain.space, self.models.predictors[label], X[seen], y, scales
        )
        self._share_seen = len(seen) / len(X)
        if self._uncorrected:  # the reference then only says what is worth testing, and what is near
            self._error_ratio = 1.0
            return
        # Mean squares of out-of-sample errors, each over its scale.
        self._model_error = max(float(np.mean(self.calibration.absolute.scores**2)), _TINY)
        self._reference_error = max(self.reference.process.left_out_error, _TINY)
        self._error_ratio = max(self._reference_error / self._model_error, 1)
        self.reference_weight = self._share_seen * self._blend_weight(run, rows[seen], scales)

    @property
    def model_sd_share(self) -> float:
        """The model's own error over the reference's: sqrt(share of rows seen / error ratio).

        A variance of estimation falls about as 1 / rows, and the model learnt from all of them. A model that
        beats the reference out of sample is taken to have that much less error of its own.
        """
        return (self._share_seen / self._error_ratio) ** 0.5

    def assess(self, X: Floats) -> Assessment:
        predicted, scales = self.models.predict(self.label, X)
        reference_mean, reference_sd = self.reference.predict(X)
        if self._uncorrected:
            # A bound that stopped at 0 would leave the search no slope to climb.
            design = replace(self.calibration, nonnegative=False).quantile(
                predicted, scales, self.goal.probability
            )
            return Assessment(predicted, self.goal.side * (design - self.threshold), reference_sd)
        design_allowance = np.abs(self.calibration.row_scores(predicted, self.goal.probability)) * scales
        margin = (
            self.goal.side * (predicted - self.threshold)
            - design_allowance * self.unfamiliarity(reference_sd / scales)
            - self.second_opinion(predicted, reference_mean)
        )
        return Assessment(predicted, margin, self.model_sd_share * reference_sd)

    def unfamiliarity(self, reference_sd: Floats) -> Floats:
        """max(1, sqrt((noise + reference_sd^2) / usual)): the expected error here, over that at tested rows.

        The design allowance was measured at tested rows, and grows in proportion where less is known. All
        three are at a scale of 1. `usual` is the reference's leave-one-out error, or with groups the model's
        if that is more: a row left out still has its group, and the allowance already covers a new one.
        """
        usual = self._reference_error
        if self.calibration.grouped:
            usual = max(usual, self._model_error)
        return np.maximum(np.sqrt((self.reference.process.noise + reference_sd**2) / usual), 1)

    def second_opinion(self, predicted: Floats, reference_mean: Floats) -> Floats:
        """weight x max(0, predicted - reference): what a blend of the two would not promise.

        A search finds the steps and bumps of a model, which the smooth reference does not share. It is
        heard only against a setting, never for it.
        """
        return self.reference_weight * np.maximum(self.goal.side * (predicted - reference_mean), 0)

    def optimism(self, X: Floats, rank: Callable[[Floats], Floats]) -> float:
        """mean(error of the winner / its model_sd): the winner's curse among these settings.

        Each setting's error has a mean of 0, but that of the one that looks best has not. So the choice is
        made again under many simulated errors of the model, correlated as the reference says. `rank` scores
        the settings from their margins, the lowest best. Where there is no real choice, the result is 0.
        """
        if self._uncorrected:
            return 0.0
        assessment = self.assess(X)
        errors = self.model_sd_share * self.reference.draw_errors(X, _SIMULATED_SEARCHES)
        winners = rank(assessment.margin + errors).argmin(axis=1)
        winners_errors = errors[np.arange(len(errors)), winners]
        return max(0.0, float(np.mean(winners_errors / assessment.model_sd[winners])))

    def bound(self, predicted: Floats, margin: Floats) -> Floats:
        """In the target's units."""
        return self.scale.back(self.calibration.floored(self.threshold + self.goal.side * margin, predicted))

    def _blend_weight(self, run: Run, rows: Ints, scales: Floats) -> float:
        """The most weight, from 0 to 1, that the folds allow the reference in a blend with the model.

        With e the model's errors on the folds and d those less the reference's, the blend's errors are
        e - w d. Least squares gives w = e.d / d.d, with the sandwich standard error |d (e - w d)| / d.d. Two
        of those are added, because too little weight makes a bound unsafe, and too much only dear.

        Without folds it is a convention: 1 for a reference as good as the model, and falling in a straight
        line to 0 at twice the model's squared error.
        """
        table = run.table("predictions")
        table = table[(table["model"] == self.label) & (table["part"] == "cv")]
        if table.empty:
            return max(_WORTHLESS - self._error_ratio, 0)
        table = table.set_index("row").loc[rows]
        errors = (self.scale.forward(table["measured"]) - self.scale.forward(table["predicted"])) / scales
        differences = errors - self.reference.process.fold_errors(table["fold"].to_numpy()) / scales
        size = max(float(differences @ differences), _TINY)
        weight = float(errors @ differences) / size
        standard_error = float(np.linalg.norm(differences * (errors - weight * differences))) / size
        return float(np.clip(weight + _STANDARD_ERRORS * standard_error, 0, 1))
