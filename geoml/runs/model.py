"""A run's models, and what they say of new rows. All is on the study's scale, except `answer`."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from geoml.arrays import Floats, Mask
from geoml.data.table import Schema
from geoml.engine.threads import map_in_threads
from geoml.errors import UserError, name_hint
from geoml.evaluation.domain import Domain
from geoml.evaluation.error_scale import Forecast
from geoml.evaluation.formula_bounds import FormulaCalibration
from geoml.evaluation.intervals import Calibration, tails
from geoml.evaluation.linearised import LinearisedFit
from geoml.plugins.registry import PluginMissing
from geoml.predictors.base import Predictor
from geoml.predictors.blend import Blend
from geoml.predictors.plugin import Unavailable
from geoml.records import Record
from geoml.runs.sites import SiteCalibration, SiteCorrected, Sites, SiteView

LEVEL = 0.9
DESIGN_OF = ("single", "mean")
_ROWS_A_PIECE = 8192  # however many cores there are, so that they change no digit
_ZERO_DESIGN_VALUE = (
    "A design value of 0 means that the model's errors can be as large as that prediction. More tests can "
    "raise it. If the errors grow with the result, so can a run with dataset.scale: log."
)


def blend_forecast(blend: Blend, X: Floats, predictions_of: Callable[[int], Floats]) -> Forecast:
    """An ensemble's prediction, and how far its members stray from it.

    disagreement^2 = sum of |w| * (member - prediction)^2 / sum of |w|. Members that rest on different
    assumptions part where the rows do not hold them together, and there the error tends to be large.
    """
    members = {int(index): predictions_of(int(index)) for index in np.flatnonzero(blend.weights)}
    predicted = blend.combine(members.__getitem__, len(X))
    shares = np.abs(blend.weights)
    variance = np.zeros(len(X))
    for index, member in members.items():
        variance += shares[index] / shares.sum() * (member - predicted) ** 2
    return Forecast(X, predicted, np.sqrt(variance))


@dataclass(frozen=True, eq=False)
class SavedModels(Record, tag="models"):
    schema: Schema
    domain: Domain
    predictors: Mapping[str, Predictor]  # by the leaderboard's label
    calibrations: Mapping[str, Calibration | FormulaCalibration]
    selected: str
    # The domains of the models that read only some inputs. The others' is `domain`.
    own_domains: Mapping[str, Domain] = field(default_factory=dict)
    # By label, then for each of its candidates: the covariance of a curve that was fitted.
    curves: Mapping[str, tuple[LinearisedFit | None, ...]] = field(default_factory=dict)

    def domain_of(self, label: str) -> Domain:
        return self.own_domains.get(label, self.domain)

    def label(self, asked: str | None) -> str:
        """The model that was asked for, or else the selected one."""
        if asked is None:
            return self.selected
        if asked not in self.predictors:
            raise UserError(f"{asked} is not a model of this run. {name_hint(asked, self.predictors)}")
        return asked

    def at_site(self, sites: Sites, name: str | None, labels: Iterable[str]) -> "SavedModels":
        """With these models corrected by the site's own tests, if it has any."""
        rows = sites.rows_of(name)
        if name is None or not len(rows):
            return self
        predictors = dict(self.predictors)
        calibrations = dict(self.calibrations)
        for label in labels:
            try:
                model = sites.corrected(label, self.site_view(sites, name, label), rows)
            except PluginMissing as error:
                predictors[label] = Unavailable(str(error))
            else:
                predictors[label] = model
                calibrations[label] = SiteCalibration.of(calibrations[label], model)
        # The curves' bands lie around the uncorrected curves.
        return replace(self, predictors=predictors, calibrations=calibrations, curves={})

    def site_view(self, sites: Sites, name: str, label: str) -> SiteView:
        predictor = sites.fold_predictor(name, label) or self.predictors[label]
        return SiteView.of(predictor, sites.encoding, self.calibrations[label], self.schema.scale)

    def predict(self, label: str, X: Floats) -> tuple[Floats, Floats]:
        """The predictions, NaN where the model has none, and the scale of their errors."""
        predictor = self.predictors[label]
        if isinstance(predictor, SiteCorrected):
            predicted, scales, _ = predictor.forecast(X)
            return np.where(np.isfinite(predicted), predicted, np.nan), scales
        with np.errstate(all="ignore"):
            if isinstance(predictor, Blend):
                forecast = blend_forecast(predictor, X, lambda index: predictor.members[index].predict(X))
            else:
                forecast = Forecast(X, predictor.predict(X))
            domain = self.domain_of(label)
            scales = self.calibrations[label].scales(domain.space, forecast._replace(X=domain.used_part(X)))
            scales = scales * self.calibrations[label].widening(X)
        return np.where(np.isfinite(forecast.predicted), forecast.predicted, np.nan), scales

    def interval(self, label: str, X: Floats, predicted: Floats) -> Floats:
        """The lower and the upper ends around these predictions, as two rows."""
        scales = self.predict(label, X)[1]
        return self.schema.scale.clip(self.calibrations[label].interval(predicted, scales, LEVEL))

    def lacks_an_input(self, label: str, X: Floats) -> Mask:
        """The rows with a blank in an input that this model reads."""
        return np.asarray(np.isnan(np.delete(X, self.domain_of(label).unused, axis=1)).any(axis=1))

    def design_values(
        self, label: str, X: Floats, predicted: Floats, scales: Floats, probability: float, design_of: str
    ) -> tuple[Floats, list[str]]:
        """What one new result, or the mean of many, falls below so often, and what is assumed."""
        if design_of not in DESIGN_OF:
            raise UserError(f"A design value is of single or mean, not of {design_of}.")
        calibration = self.calibrations[label]
        single = calibration.quantile(predicted, scales, probability)
        assumptions = calibration.assumptions(probability)
        if design_of == "single":
            return single, [*assumptions, *self._zero_notices(single, predicted)]
        mean = calibration.mean_quantile(X, predicted, scales, probability)
        if isinstance(calibration, FormulaCalibration) and calibration.band:
            # The band takes a filled blank for a measured value.
            mean = np.where(self.lacks_an_input(label, X), single, mean)
        average = "geometric mean" if self.schema.scale.log else "mean"
        meaning = f"The design value bounds the {average} of many results. Single results scatter beyond it."
        return mean, [*assumptions, meaning, *self._zero_notices(mean, predicted)]

    def _zero_notices(self, design: Floats, predicted: Floats) -> list[str]:
        """For a design value that was stopped at 0. On the log scale, 0 is an ordinary value."""
        is_floored = (design == 0) & (predicted > 0)
        return [_ZERO_DESIGN_VALUE] if is_floored.any() and not self.schema.scale.log else []

    def answer(
        self, X: Floats, label: str, level: float, design: float | None, design_of: str = "single"
    ) -> tuple[dict[str, Any], list[str]]:
        """The columns that `predict` adds, in the target's units, and the notices that go with them."""
        for option, value in (("level", level), ("design", design)):
            if value is not None and not 0 < value < 1:
                raise UserError(f"The {option} is {value:g}, but must be between 0 and 1, such as 0.95.")
        if design is None and design_of != "single":
            raise UserError(f"A design value of the {design_of} needs its probability too: --design 0.05.")
        calibration = self.calibrations[label]
        predicted, scales, reasons = self._predict_and_flag(label, X)
        lower, upper = calibration.interval(predicted, scales, level)
        columns: dict[str, Any] = {"predicted": predicted, "lower": lower, "upper": upper}
        shortfalls = [calibration.shortfall(tails(level)[0])]
        assumptions = calibration.assumptions(tails(level)[0])
        if design is not None:
            columns["design"], assumed = self.design_values(label, X, predicted, scales, design, design_of)
            shortfalls.append(calibration.shortfall(design, one_sided=True))
            assumptions += assumed
        columns = {name: self.schema.scale.back(values) for name, values in columns.items()}
        columns |= {"outside_domain": np.array([bool(why) for why in reasons]), "outside_reason": reasons}
        if self.schema.filled_by("median", "model"):
            names = np.array([column.name for column in self.schema.inputs])
            columns["lacking"] = ["; ".join(names[blank]) for blank in np.isnan(X)]
        notices = [*filter(None, shortfalls), *dict.fromkeys(assumptions)]
        if any(shortfalls) and (formulas := self._formulas_with_bounds()):
            notices.append(f"A formula needs fewer rows: try the model {formulas[0]}.")
        if lost := int(np.isnan(predicted).sum()):
            notices.append(f"{label} has no value for {lost} of the rows; their predictions are empty.")
        return columns, notices

    def _predict_and_flag(self, label: str, X: Floats) -> tuple[Floats, Floats, list[str]]:
        """`predict`, and why each row is outside the domain. A long table is shared among the cores."""

        def of_piece(rows: Floats) -> tuple[Floats, Floats, list[str]]:
            return *self.predict(label, rows), self.domain_of(label).reasons(rows)

        pieces = np.split(X, range(_ROWS_A_PIECE, len(X), _ROWS_A_PIECE))
        predicted, scales, reasons = zip(*map_in_threads(of_piece, pieces), strict=True)
        return np.concatenate(predicted), np.concatenate(scales), [why for own in reasons for why in own]

    def _formulas_with_bounds(self) -> list[str]:
        return [
            label
            for label, calibration in self.calibrations.items()
            if isinstance(calibration, FormulaCalibration) and not calibration.grouped
        ]
