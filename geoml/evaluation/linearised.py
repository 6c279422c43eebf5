"""A fitted formula with the covariance of its coefficients, which gives its error at any row."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from geoml.arrays import Floats, Ints
from geoml.evaluation.covariance import CoefficientCovariance, Decomposition
from geoml.formula import parse
from geoml.formula.calculus import jacobian
from geoml.formula.tree import Apply
from geoml.predictors.prepared import Encoding
from geoml.records import Record


@dataclass(frozen=True, eq=False)
class Linearisation(Record, tag="linearisation"):
    """How a formula's value, or with `log` its logarithm, moves with each coefficient."""

    formula: str  # with its coefficients by name
    coefficients: Mapping[str, float]
    columns: Mapping[str, int]  # where each of its other names is, once X has been through the encodings
    log: bool
    encodings: tuple[Encoding, ...] = ()

    def gradients(self, X: Floats) -> Floats:
        """(rows, coefficients)."""
        for encoding in self.encodings:
            X = encoding.apply(X)
        root = parse(self.formula).root
        columns = {name: X[:, index] for name, index in self.columns.items()}
        return jacobian(Apply("ln", (root,)) if self.log else root, self.coefficients, columns, len(X))


@dataclass(frozen=True, eq=False)
class LinearisedFit(Record, tag="linearised_fit"):
    """Errors are in the target's units, or in its logarithm under `linearisation.log`."""

    linearisation: Linearisation
    covariance: CoefficientCovariance
    bias: float = 0.0  # by which results lie above the model on average; least squares leaves none

    @classmethod
    def of(
        cls,
        linearisation: Linearisation,
        X: Floats,
        residuals: Floats,
        groups: Ints | None,
        bias: float = 0.0,
    ) -> "LinearisedFit":
        fit = Decomposition.of(linearisation.gradients(X))
        return cls(linearisation, CoefficientCovariance.of(fit, residuals - bias, groups), bias)

    def behind(self, encoding: Encoding) -> "LinearisedFit":
        """The same fit, for rows that have yet to go through `encoding`."""
        encodings = (encoding, *self.linearisation.encodings)
        return replace(self, linearisation=replace(self.linearisation, encodings=encodings))

    def prediction_errors(self, X: Floats) -> Floats:
        return self.covariance.prediction_errors(self.linearisation.gradients(X))

    def bands(self, X: Floats, predicted: Floats, level: float) -> list[Floats]:
        """The confidence band of the curve and the prediction band of a new result, as (2, rows) each."""
        gradients = self.linearisation.gradients(X)
        margins = (
            self.covariance.confidence_margins(gradients, level),
            self.covariance.prediction_margins(gradients, level),
        )
        offsets = [np.outer([-1, 1], margin) for margin in margins]
        if self.linearisation.log:
            return [predicted * np.exp(offset) for offset in offsets]
        return [predicted + offset for offset in offsets]
