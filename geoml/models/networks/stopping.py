"""What keeps one network from fitting noise: nothing, early stopping, or the evidence for a weight decay."""

from collections.abc import Callable
from math import inf, log
from typing import NamedTuple

from geoml.arrays import Floats
from geoml.models.networks.batch import Batch
from geoml.predictors.network import Architecture

_FIRST_DECAY, _LEAST_DECAY, _MOST_DECAY = 1e-3, 1e-10, 1e10
# The evidence holds at a minimum. Far from one it takes misfit for noise, and a harsh decay flattens
# a network for good, so the decay moves by a bounded factor and rises only after a step that gained little.
_MOST_CHANGE = 2.0
_NEAR_A_MINIMUM = 0.05
# With more weights than rows the updates can run off to interpolation, where the noise estimate is 0 / 0.
# The decay is pushed up while the effective weights are more than this share of the rows.
_MOST_WEIGHTS_A_ROW = 0.5
_SETTLED = 1e-4


class Step(NamedTuple):
    """An accepted step of one network."""

    weights: Floats
    squared_error: float
    gain: float  # the fall in the objective, as a share of it
    effective_weights: Callable[[float], float]  # for a given decay


class StoppingRule:
    """No restraint: train to the end and deliver the last weights."""

    decay = 0.0

    def __init__(self, start: Floats) -> None:
        self.weights = start

    def goes_on(self, step: Step) -> bool:
        self.weights = step.weights
        return True


class EarlyStop(StoppingRule):
    """Deliver the weights that did best on rows held aside, and stop when no better ones come."""

    def __init__(self, start: Floats, wiring: Architecture, held: Batch, patience: int) -> None:
        super().__init__(start)
        self._wiring, self._held, self._patience = wiring, held, patience
        self._best, self._waited = inf, 0

    def goes_on(self, step: Step) -> bool:
        errors = self._held.run(self._wiring, step.weights[None])[1][0]
        error = float(errors @ errors)
        self._waited += 1
        if error < self._best:
            self.weights, self._best, self._waited = step.weights, error, 0
        return self._waited < self._patience


class EvidenceUpdate(StoppingRule):
    """MacKay's (1992) updates of alpha and beta. Only their ratio, the decay, shapes the fit."""

    def __init__(self, start: Floats, rows: int, patience: int) -> None:
        super().__init__(start)
        self.decay = _FIRST_DECAY
        self._rows, self._patience, self._calm = rows, patience, 0

    def goes_on(self, step: Step) -> bool:
        self.weights = step.weights
        most = _MOST_CHANGE if step.gain < _NEAR_A_MINIMUM else 1.0
        change = min(max(self._wanted_change(step), 1 / _MOST_CHANGE), most)
        before, self.decay = self.decay, min(max(self.decay * change, _LEAST_DECAY), _MOST_DECAY)
        settled = step.gain < _SETTLED and log(self.decay / before) ** 2 < _SETTLED
        self._calm = self._calm + 1 if settled else 0
        return not self._patience or self._calm < self._patience

    def _wanted_change(self, step: Step) -> float:
        gamma = step.effective_weights(self.decay)
        penalty = self.decay * float(step.weights @ step.weights)
        if gamma >= self._rows or not penalty:
            return inf
        by_evidence = gamma / (self._rows - gamma) * step.squared_error / penalty
        return max(by_evidence, (gamma / (_MOST_WEIGHTS_A_ROW * self._rows)) ** 4)
