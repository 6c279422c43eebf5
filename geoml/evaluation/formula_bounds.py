"""The bounds of a curve or an equation: Student's from few rows, and a published relation's model factor.

    bound(p) = predicted + bias + score(p) * scale

The sum is taken in the units of the fit's errors. Where those are logarithms, the terms are factors.
"""

from collections.abc import Callable
from dataclasses import dataclass, fields

import numpy as np

from geoml.arrays import Floats
from geoml.evaluation.error_scale import Forecast
from geoml.evaluation.intervals import Calibration
from geoml.evaluation.linearised import LinearisedFit
from geoml.evaluation.space import Space
from geoml.evaluation.trends import TrendSettings
from geoml.records import Record
from geoml.scale import Scale
from geoml.wording import counted, rounded

# From this many rows on, the errors themselves place a 5 % bound, and no law need be assumed for them.
ROWS_FOR_RANKS = 19


@dataclass(frozen=True, eq=False)
class Correction(Record, tag="correction"):
    """From a model's predictions, which are on the study's scale, to the centre of its errors."""

    study: Scale
    log: bool  # the errors are those of the logarithm
    bias: float = 0.0

    def to_errors(self, values: Floats) -> Floats:
        """NaN for a value without a logarithm: no factor leads from a prediction of 0 to a bound."""
        if self.log == self.study.log:
            return values
        if self.log:
            return np.log(np.where(values > 0, values, np.nan))
        return self.study.units(values)

    def centre(self, predicted: Floats) -> Floats:
        return self.to_errors(predicted) + self.bias

    def to_study(self, values: Floats) -> Floats:
        if self.log == self.study.log:
            return values
        with np.errstate(all="ignore"):
            return np.exp(values) if self.log else np.log(np.maximum(values, 0))


@dataclass(frozen=True, eq=False, kw_only=True)
class FormulaCalibration(Calibration, tag="formula_calibration"):
    """With `student`, the scale and the score come from the fit itself, and otherwise from the ranks."""

    correction: Correction
    student: LinearisedFit | None
    published: bool
    band: LinearisedFit | None = None  # the fit, if its confidence band bounds the mean
    trend_settings: TrendSettings | None = None

    @classmethod
    def of(
        cls, ranked: Calibration, fit: LinearisedFit, correction: Correction, published: bool, trusted: bool
    ) -> "FormulaCalibration":
        """A formula is `trusted` if it was given, and its errors show no misfit."""
        inherited = {field.name: getattr(ranked, field.name) for field in fields(ranked)}
        student = fit if needs_student(ranked, fit, published) else None
        band = fit if student or (trusted and not ranked.grouped) else None
        return cls(**inherited, correction=correction, student=student, published=published, band=band)

    @property
    def is_parametric(self) -> bool:
        """Whether the bounds rest on the formula's own covariance or model factor."""
        return self.student is not None or self.published

    def scales(self, space: Space, forecast: Forecast) -> Floats:
        """Student's scale is sqrt(s² + g'Vg): for a line, s sqrt(1 + 1/n + (x - mean x)² / Sxx)."""
        if self.student:
            return self._widest_along_trends(self.student.prediction_errors, forecast.X)
        return super().scales(space, forecast._replace(predicted=self.correction.centre(forecast.predicted)))

    def score(self, probability: float) -> float:
        """Student's score is t(p, rows - coefficients), which is exact for a line with normal scatter.

        The ranks of n rows end at 1 / (n + 1). Further out, the last one grows in proportion to t.
        """
        if self.student:
            return _student(self.student.covariance.freedom, probability)
        if not self._is_beyond_ranks(probability):
            return super().score(probability)
        last = 1 / (self.units + 1) if probability < 0.5 else self.units / (self.units + 1)
        return super().score(last) * _student(self.units - 1, probability) / _student(self.units - 1, last)

    def row_scores(self, predicted: Floats, probability: float) -> Floats:
        return super().row_scores(self.correction.centre(predicted), probability)

    def bound(self, predicted: Floats, offsets: Floats) -> Floats:
        values = self.correction.to_study(self.correction.centre(predicted) + offsets)
        return self.floored(values, predicted)

    def mean_quantile(self, X: Floats, predicted: Floats, scales: Floats, probability: float) -> Floats:
        """The confidence band, predicted + bias + t(p, rows - coefficients) sqrt(g'Vg).

        For a line the root is s sqrt(1/n + (x - mean x)² / Sxx), and for a constant s sqrt(1/n).
        """
        if not self.band:
            return super().mean_quantile(X, predicted, scales, probability)
        covariance = self.band.covariance
        gradients = self.band.linearisation.gradients
        errors = self._widest_along_trends(lambda rows: covariance.standard_errors(gradients(rows)), X)
        own = Correction(self.correction.study, self.band.linearisation.log, self.band.bias)
        values = own.to_study(own.centre(predicted) + _student(covariance.freedom, probability) * errors)
        return self.floored(values, predicted)

    def shortfall(self, probability: float, one_sided: bool = False) -> str | None:
        return super().shortfall(probability, one_sided) if self.grouped else None

    def assumptions(self, probability: float) -> list[str]:
        notes = super().assumptions(probability)
        if self.published:
            bias = self.correction.bias
            factor = f"times its model factor, {rounded(np.exp(bias), 3)}"
            offset = f"plus its mean error, {rounded(bias, 3)}"
            notes.append(
                f"The prediction is the published relation as it stands. Its bounds lie around the relation "
                f"{factor if self.correction.log else offset}."
            )
        scatter = "normal scatter of the logarithm" if self.correction.log else "normal scatter"
        if self.student:
            freedom = counted(self.student.covariance.freedom, "degree")
            along = ", of one size along the curve" if self.student.linearisation.columns else ""
            notes.append(f"The bounds are Student's, on {freedom} of freedom. They assume {scatter}{along}.")
        elif self._is_beyond_ranks(probability):
            notes.append(f"This bound lies beyond the errors of {self.units} rows, so it assumes {scatter}.")
        return notes

    def _widest_along_trends(self, errors: Callable[[Floats], Floats], X: Floats) -> Floats:
        """A band widens towards its ends, which could turn a bound against a weak trend."""
        if not self.trend_settings:
            return errors(X)
        return np.maximum(errors(X), np.fmax.reduce(self.trend_settings.over(errors, X)))

    def _is_beyond_ranks(self, probability: float) -> bool:
        return not self.grouped and super().shortfall(probability, one_sided=True) is not None


def needs_student(ranked: Calibration, fit: LinearisedFit, published: bool) -> bool:
    """From few rows, and for a constant from any number, as in the design codes.

    Groups have a Student's bound of their own, for every kind of model.
    """
    is_constant = not published and not fit.linearisation.columns
    return not ranked.grouped and (ranked.units < ROWS_FOR_RANKS or is_constant)


def _student(freedom: int, probability: float) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(freedom, probability))
