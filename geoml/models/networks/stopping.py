"""What keeps one network from fitting noise: nothing, early stopping, or the evidence for a weight decay."""

from collections.abc import Callable
from math import inf, log
from typing import NamedTuple

from geoml.arrays import Floats
from geoml.models.networks.batch import Batch
from geoml.predictors.network import Architecture

_FIRST_DECAY = 1e-3
_LEAST_DECAY = 1e-10
_MOST_DECAY = 1e10
# The evidence holds at a minimum. Far from one it takes misfit for noise, and a harsh decay flattens
# a network for good, so the decay moves by a bounded factor and rises only after a step that gained little.
_MOST_CHANGE = 2.0
_NEAR_A_MINIMUM = 0.05
# With more weights than rows the updates can run off to interpolation, where the noise estimate is 0 / 0.
# The decay is pushed up while the effective weights are more than this share of the rows.
_MOST_WEIGHTS_A_ROW = 0.5
_PUSH_POWER = 4  # steep, so that the push counts only near that share and above it
# A step has settled if it gains under this share, and changes ln(decay) by under its root.
_SETTLED = 1e-4


class Step(NamedTuple):
    """An accepted step of one network."""

    weights: Floats
    squared_error: float
    gain: float  # the fall in the objective, as a share of it
    effective_weights: Callable[[float], float]  # for a given decay


class StoppingRule:
    """No regularization: train to the end and deliver the last weights."""

    decay = 0.0

    def __init__(self, start: Floats) -> None:
        self.weights = start

    def continues(self, step: Step) -> bool:
        self.weights = step.weights
        return True


class EarlyStop(StoppingRule):
    """Deliver the weights that did best on rows held aside, and stop when no better ones come."""

    def __init__(self, start: Floats, architecture: Architecture, held: Batch, patience: int) -> None:
        super().__init__(start)
        self._architecture = architecture
        self._held = held
        self._patience = patience
        self._least_error = inf
        self._waited = 0

    def continues(self, step: Step) -> bool:
        _, (errors,) = self._held.run(self._architecture, step.weights[None])
        error = float(errors @ errors)
        self._waited += 1
        if error < self._least_error:
            self.weights = step.weights
            self._least_error = error
            self._waited = 0
        return self._waited < self._patience


class EvidenceUpdate(StoppingRule):
    """MacKay's (1992) updates of alpha and beta. Only their ratio, the decay, shapes the fit.

    With gamma effective weights, n rows, and sums of squared errors E_D and of squared weights E_W, the
    evidence is greatest at alpha = gamma / (2 E_W) and beta = (n - gamma) / (2 E_D). So it asks for the decay
    alpha / beta = gamma / (n - gamma) E_D / E_W.
    """

    def __init__(self, start: Floats, rows: int, patience: int) -> None:
        super().__init__(start)
        self.decay = _FIRST_DECAY
        self._rows = rows
        self._patience = patience
        self._settled_steps = 0

    def continues(self, step: Step) -> bool:
        self.weights = step.weights
        most = _MOST_CHANGE if step.gain < _NEAR_A_MINIMUM else 1.0
        change = min(max(self._wanted_change(step), 1 / _MOST_CHANGE), most)
        before = self.decay
        self.decay = min(max(self.decay * change, _LEAST_DECAY), _MOST_DECAY)
        settled = step.gain < _SETTLED and log(self.decay / before) ** 2 < _SETTLED
        self._settled_steps = self._settled_steps + 1 if settled else 0
        return not self._patience or self._settled_steps < self._patience

    def _wanted_change(self, step: Step) -> float:
        """The factor by which the decay should change."""
        gamma = step.effective_weights(self.decay)
        penalty = self.decay * float(step.weights @ step.weights)
        if gamma >= self._rows or not penalty:
            return inf
        by_evidence = gamma / (self._rows - gamma) * step.squared_error / penalty
        against_interpolation = (gamma / (_MOST_WEIGHTS_A_ROW * self._rows)) ** _PUSH_POWER
        return max(by_evidence, against_interpolation)
