"""A perceptron whose weight decay is set by the evidence, with no rows held aside."""

import numpy as np
from pydantic import Field

from geoml.arrays import Floats, Ints, Mask
from geoml.models.networks.kind import NetworkKind, NetworkParams
from geoml.models.networks.stopping import EvidenceUpdate, StoppingRule
from geoml.predictors.network import Network


class BayesianParams(NetworkParams):
    patience: int = Field(
        6,
        ge=0,
        description="Stop after this many steps in a row that change almost nothing. 0 never stops early.",
    )


class BayesianRegularised(NetworkKind[BayesianParams]):
    Params = BayesianParams
    title = "Bayesian-regularised network (MacKay 1992; Foresee and Hagan 1997)"
    usual_epochs = 90

    def regularize(
        self,
        params: BayesianParams,
        start: Network,
        blocks: Ints,
        X: Floats,
        y: Floats,
        rng: np.random.Generator,
    ) -> tuple[StoppingRule, Mask]:
        return EvidenceUpdate(start.weights, len(y), params.patience), np.ones(len(y), dtype=bool)


KIND = BayesianRegularised()
