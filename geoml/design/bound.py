"""The bound of a new result at a setting that a search has picked.

A new result is the law at the setting, plus a specimen's scatter. Given the training rows, a Gaussian process
puts the law at m, give or take u, and the scatter at s. A new result then lies around m with the spread
sqrt(u^2 + s^2) (Rasmussen and Williams 2006, 2.2), and by Student's distribution, since both are estimates.
In a corner or a gap of the data, u is large.

A search prefers the settings where m is too hopeful. Neighbouring settings share their error, so it has
only a few real rivals to choose among. The best-looking of four equal ones is overrated by about u, which is
the mean of the largest of four normal errors (1.03 SDs). That much is taken off. For "at least",

    bound = m - u - t(confidence) sqrt(u^2 + s^2),  and never above the model's design value.

That last condition brings in the errors that were measured out of sample, which need not be normal, nor of
one size. A formula that the user gave, and Student's bound from few rows, keep their design value alone: a
few coefficients leave a search little to exploit, and a process knows less than the formula does.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from geoml.arrays import Floats
from geoml.design.reference_gp import ReferenceGP
from geoml.design.requirements import AT_LEAST
from geoml.errors import UserError
from geoml.evaluation.formula_bounds import FormulaCalibration
from geoml.evaluation.trends import TrendSettings
from geoml.runs.folder import Run

OPTIMISM = 1.0  # in standard deviations of the law
# A spread is read off a bound, and a bound near the median says nothing of it.
_LEAST_CONFIDENCE = 0.8
_LEAST_SPREAD = 1e-12  # of the results' SD, for a table without scatter


class Distribution(NamedTuple):
    """A new result at each setting, on the target's scale: centre + spread x Student's t."""

    predicted: Floats  # by the run's model
    centre: Floats
    spread: Floats


class ResultModel:
    """One target's model, with the process that says how sure it is."""

    def __init__(self, run: Run, label: str, confidence: float) -> None:
        self.run = run
        self.label = label
        self.scale = run.models.schema.scale
        self.calibration = run.models.calibrations[label]
        if shortfall := self.calibration.shortfall(1 - confidence, one_sided=True):
            raise UserError(f"{shortfall} Lower --confidence, or test more specimens. Try `geoml suggest`.")
        self._confidence = max(confidence, _LEAST_CONFIDENCE)
        self.result_sd = float(self.scale.forward(run.training()[1]).std()) or 1.0
        self.freedom = max(self.calibration.units - 1, 1)
        stands_alone = False
        if isinstance(self.calibration, FormulaCalibration):
            stands_alone = self.calibration.is_parametric or self.calibration.band is not None
            if self.calibration.student:
                self.freedom = self.calibration.student.covariance.freedom
        self.reference = None if stands_alone else ReferenceGP(run, label)
        self._trend_settings = TrendSettings.of(run.training()[0], run.models.schema.inputs)

    def distribution(self, X: Floats, sides: Floats) -> Distribution:
        """For a limit on this side of each row: the t distribution that has the module's centre and bound."""
        t = float(stdtrit(self.freedom, self._confidence))
        predicted, scales = self.run.models.predict(self.label, X)
        # A bound that stopped at 0 would leave the search no slope to climb.
        calibration = replace(self.calibration, nonnegative=False)
        centre = calibration.bound(predicted, np.zeros(len(X)))
        bound = np.where(
            sides == AT_LEAST,
            calibration.quantile(predicted, scales, 1 - self._confidence),
            calibration.quantile(predicted, scales, self._confidence),
        )
        if self.reference:
            mean, variance = self._law(self.reference, X, predicted)
            cautious = mean - sides * OPTIMISM * np.sqrt(variance)
            allowance = t * np.sqrt(variance + self.reference.scatter)
            centre = _worse(centre, self.reference.power.back(cautious), sides)
            bound = _worse(bound, self.reference.power.back(cautious - sides * allowance), sides)
        spread = np.maximum(sides * (centre - bound) / t, _LEAST_SPREAD * self.result_sd)
        return Distribution(predicted, centre, spread)

    def _law(self, reference: ReferenceGP, X: Floats, predicted: Floats) -> tuple[Floats, Floats]:
        """m and u^2.

        The process knows no trends. Where some are declared, m is therefore the model's prediction, which
        obeys them, and u^2 is averaged over the tested values of those inputs, so the bound obeys them too.
        """
        if self._trend_settings is None:
            law = reference.posterior(X)
            return law.mean, law.variance
        variances = self._trend_settings.over(lambda rows: reference.posterior(rows).variance, X)
        return reference.power.forward(predicted), variances.mean(axis=0)


def _worse(first: Floats, second: Floats, sides: Floats) -> Floats:
    return sides * np.minimum(sides * first, sides * second)
