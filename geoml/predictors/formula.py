"""An equation with its numbers written in."""

from dataclasses import dataclass

import numpy as np

from geoml.arrays import Floats
from geoml.formula import parse
from geoml.predictors.base import Predictor, in_blocks


@dataclass(frozen=True, eq=False)
class Expression(Predictor, tag="expression"):
    """Predicts NaN for a row where the equation is undefined."""

    text: str
    columns: dict[str, int]  # where each of its names is in X

    def predict(self, X: Floats) -> Floats:
        formula = parse(self.text)

        def block(rows: Floats) -> Floats:
            values = formula.evaluate({name: rows[:, index] for name, index in self.columns.items()})
            return np.where(np.isfinite(values), values, np.full(len(rows), np.nan))

        return in_blocks(block, X, len(self.text) // 4)
