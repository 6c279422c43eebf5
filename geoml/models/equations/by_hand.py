"""A short classic form for hand calculation. It needs no search, so a study can afford many."""

from dataclasses import dataclass

import numpy as np

from geoml.arrays import root_mean_square
from geoml.evaluation.covariance import Decomposition
from geoml.evaluation.left_out import can_spare_every_block
from geoml.models.base import Sample
from geoml.models.equations.classic import best_law, printed
from geoml.models.equations.description import validity

_MOST_TERMS = 4
_BLOCKS_A_COEFFICIENT = 2


@dataclass(frozen=True)
class HandEquation:
    expression: str
    rmse: float  # on the study's scale, with each block left out in turn
    validity: str


def fit_hand_equation(sample: Sample) -> HandEquation | None:
    """A product of powers on the log scale, or else a line. None with too few blocks to test one on."""
    form = "power" if sample.log else "linear"
    most_terms = min(_MOST_TERMS, len(np.unique(sample.blocks)) // _BLOCKS_A_COEFFICIENT - 1)
    for most in range(most_terms, 0, -1):
        law = best_law(sample, form, most, avoids_cancelling=True)
        design = np.column_stack([np.ones(len(sample.y)), law.encoding.apply(sample.X)])
        if can_spare_every_block(Decomposition.of(design).basis, sample.blocks):
            errors = np.log(law.left_out / sample.y) if sample.log else law.left_out - sample.y
            rmse = root_mean_square(errors)
            return HandEquation(printed(law, sample), rmse, validity(sample, law.encoding.source.tolist()))
    return None
