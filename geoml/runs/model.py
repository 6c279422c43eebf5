"""A run's models, and what they say of new rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from geoml.arrays import Floats
from geoml.data.table import Schema
from geoml.errors import UserError, suggest
from geoml.evaluation.domain import Domain
from geoml.evaluation.intervals import Calibration
from geoml.plain import Plain
from geoml.predictors.base import Predictor

LEVEL = 0.9


def tails(level: float) -> tuple[float, float]:
    """The probabilities at the ends of a central interval."""
    return (1 - level) / 2, (1 + level) / 2


@dataclass(frozen=True, eq=False)
class SavedModels(Plain, tag="models"):
    schema: Schema
    domain: Domain
    predictors: Mapping[str, Predictor]  # by the leaderboard's label
    calibrations: Mapping[str, Calibration]
    selected: str

    def label(self, asked: str | None) -> str:
        if asked is not None and asked not in self.predictors:
            raise UserError(f"{asked} is not a model of this run. {suggest(asked, self.predictors)}")
        return self.selected if asked is None else asked

    def interval(self, label: str, X: Floats, predicted: Floats, level: float = LEVEL) -> Floats:
        """The lower and the upper ends, as two rows."""
        return self.calibrations[label].quantiles(self.domain, X, predicted, tails(level))

    def answer(
        self, X: Floats, label: str, level: float, design: float | None
    ) -> tuple[dict[str, Any], list[str]]:
        """The columns that `predict` adds, and the notices that go with them."""
        for option, value in (("level", level), ("design", design)):
            if value is not None and not 0 < value < 1:
                raise UserError(f"The {option} is {value:g}, but must be between 0 and 1, such as 0.95.")
        calibration = self.calibrations[label]
        probabilities = dict(zip(("lower", "upper"), tails(level), strict=True))
        probabilities |= {} if design is None else {"design": design}
        predicted = self.predictors[label].predict(X)
        predicted = np.where(np.isfinite(predicted), predicted, np.nan)
        bounds = calibration.quantiles(self.domain, X, predicted, list(probabilities.values()))
        reasons = self.domain.reasons(X)
        columns = {"predicted": predicted, **dict(zip(probabilities, bounds, strict=True))}
        columns |= {"outside_domain": np.array([bool(why) for why in reasons]), "outside_reason": reasons}
        notices = [text for text in map(calibration.shortfall, probabilities.values()) if text]
        if lost := int(np.isnan(predicted).sum()):
            notices.append(f"{label} has no value for {lost} of the rows; their predictions are empty.")
        return columns, list(dict.fromkeys(notices))
