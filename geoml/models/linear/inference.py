"""The covariance of an equation's coefficients, for its bounds from few rows."""

from dataclasses import replace

import numpy as np

from geoml.evaluation.linearised import Linearisation, LinearisedFit
from geoml.models.base import Sample
from geoml.models.linear.laws import Law
from geoml.predictors.standard import Standard


def linearised_fit(law: Law, sample: Sample) -> LinearisedFit:
    """A product is a line in logarithms. It may fit the mean, so its bias there leads back to the median."""
    columns = {f"z{index}": index for index in range(len(law.line.slopes))}
    slopes = {f"b{index}": float(slope) for index, slope in enumerate(law.line.slopes)}
    formula = " + ".join(["a", *map("*".join, zip(slopes, columns, strict=True))])
    line = law.line.predict(law.encoding.apply(sample.X))
    log = law.is_product and bool(sample.y.min() > 0)
    if law.is_product:
        formula = f"exp({formula})"
        residuals = np.log(sample.y) - line if log else sample.y - np.exp(line)
    else:
        residuals = sample.y - line
    linearisation = Linearisation(formula, {"a": law.line.intercept, **slopes}, columns, log, (law.encoding,))
    fit = LinearisedFit.of(linearisation, sample.X, residuals, None, bias=float(residuals.mean()))
    return replace(fit, covariance=fit.covariance.charged(_cost_of_choosing(law, sample)))


def _cost_of_choosing(law: Law, sample: Sample) -> int:
    """min(inputs passed over, coefficients), in degrees of freedom.

    The best of several inputs fits some of the noise, so its residuals are smaller than its errors. This
    charge is a rule of thumb, which `benchmarks/few_rows.py` measures. With nothing passed over it is 0.
    """
    offered = int(np.linalg.matrix_rank(Standard.of(sample.X).apply(sample.X)))
    terms = len(law.line.slopes)
    return min(max(offered - terms, 0), terms + 1)
