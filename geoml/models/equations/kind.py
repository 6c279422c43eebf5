"""The kind `equation`: a form that is discovered, or one of the two classic forms."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import Field

from geoml.evaluation.formula_bounds import ROWS_FOR_RANKS
from geoml.models.base import Fit, Kind, Sample, Shape
from geoml.models.equations.classic import fit_classic
from geoml.models.equations.discovered import discover
from geoml.settings import Settings

# Rough times in seconds, which only put the longest fits first.
_SECONDS = 0.01
_SECONDS_PER_CELL = 1e-6
_SECONDS_PER_BEAM = 0.04


class EquationParams(Settings):
    form: Literal["auto", "linear", "power", "classic"] = Field(
        "auto",
        description="`auto` discovers the form. `linear` is a sum of terms, `power` a product of powers, "
        "and `classic` the better of those two.",
    )
    max_size: int = Field(
        40,
        ge=1,
        le=150,
        description="The most operators, functions, names and numbers in a discovered equation.",
    )
    max_terms: int = Field(12, ge=1, le=50, description="The most inputs and categories in the equation.")
    beam: int = Field(
        12,
        ge=1,
        le=100,
        description="The number of forms that the search follows at once. Its time grows in proportion.",
    )


class EquationKind(Kind[EquationParams]):
    Params = EquationParams
    title = "an equation with terms chosen from the data"
    takes_transform = False
    obeys_trends = True
    least_rows = 2
    libraries = ("scipy.optimize",)

    def seconds(self, group: Sequence[EquationParams], shape: Shape) -> float:
        search = _SECONDS_PER_BEAM * group[0].beam if group[0].form == "auto" else 0
        return _SECONDS + _SECONDS_PER_CELL * shape.rows * shape.columns + search

    def fit_one(self, params: EquationParams, sample: Sample) -> Fit:
        if params.form != "auto":
            return fit_classic(sample, params.form, params.max_terms)
        if not _can_bear_a_search(sample):
            return fit_classic(sample, "classic", params.max_terms, params.max_size)
        with np.errstate(all="ignore"):  # a form that overflows is simply not admitted
            return discover(sample, params.max_size, params.max_terms, params.beam)


def _can_bear_a_search(sample: Sample) -> bool:
    """Fewer rows get Student's bounds, which know nothing of a search among hundreds of forms."""
    settings = len(np.unique(sample.X, axis=0)) if sample.grouped else len(np.unique(sample.blocks))
    return settings >= ROWS_FOR_RANKS and bool(np.ptp(sample.y) > 0)


KIND = EquationKind()
