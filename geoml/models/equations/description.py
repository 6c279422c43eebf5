"""What is said of the inputs that an equation chose, whatever its form. Columns are those of the sample."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from geoml.errors import listed
from geoml.evaluation.linearised import LinearisedFit
from geoml.models.base import Row, Sample
from geoml.models.equation_text import range_text
from geoml.predictors.standard import Standard

_MOST_LEVELS = 20
_RIDGE = 1e-9  # for inputs that follow from one another


def input_names(sample: Sample, columns: Sequence[int]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(sample.names[column] for column in columns))


def validity(sample: Sample, columns: Sequence[int]) -> str:
    return "; ".join(dict.fromkeys(_range_text(sample, column) for column in columns))


def _range_text(sample: Sample, column: int) -> str:
    name = sample.names[column]
    if sample.levels[column] is None:
        return range_text(name, sample.X[:, column].min(), sample.X[:, column].max())
    levels = [level for source, level in zip(sample.names, sample.levels, strict=True) if source == name]
    return f"{name} one of {listed(levels, _MOST_LEVELS)}"


def input_rows(sample: Sample, columns: Sequence[int]) -> list[Row]:
    """A row for every input. A numeric one in the equation has its variance inflation factor.

    That is 1 / (1 - R²) of its regression on the equation's other numeric inputs, which is also its entry
    on the diagonal of the inverse of their correlation matrix.
    """
    numeric = sorted({column for column in columns if sample.levels[column] is None})
    Z = Standard.of(sample.X).apply(sample.X)[:, numeric]
    inflation = np.linalg.inv(Z.T @ Z / len(Z) + _RIDGE * np.eye(len(numeric))).diagonal()
    by_name = {sample.names[column]: float(value) for column, value in zip(numeric, inflation, strict=True)}
    used = input_names(sample, columns)
    return [
        {"column": name, "used": name in used, "vif": by_name.get(name)}
        for name in dict.fromkeys(sample.names)
    ]


def charged_for_choosing(fit: LinearisedFit, sample: Sample, chosen: int) -> LinearisedFit:
    """Takes min(inputs passed over, inputs chosen + 1) off the degrees of freedom.

    The best of several inputs fits some of the noise, so its residuals are smaller than its errors. This
    charge is a rule of thumb, which `benchmarks/few_rows.py` measures. With nothing passed over it is 0.
    """
    Z = Standard.of(sample.X).apply(sample.X)
    offered = int(np.linalg.matrix_rank(Z)) if Z.size else 0  # older numpy gives no rank without columns
    return replace(fit, covariance=fit.covariance.charged(min(max(offered - chosen, 0), chosen + 1)))
