"""Levenberg-Marquardt on squared errors + decay x squared weights, for a batch of like networks.

Each epoch solves the damped `Equations`. A step that lowers the objective is taken, and the damping divided
by 10. Otherwise the damping is multiplied by 10 and the step tried again (Hagan and Menhaj 1994).
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import DTypeLike

from geoml.arrays import Floats, Mask
from geoml.models.networks.batch import Batch
from geoml.models.networks.equations import Equations
from geoml.models.networks.stopping import Step, StoppingRule
from geoml.predictors.network import Architecture

_FIRST_DAMPING = 1e-3
_LEAST_DAMPING = 1e-12
_MOST_DAMPING = 1e10
_DAMPING_FACTOR = 10
_VANISHED_GRADIENT = 1e-10
_OVERLAP = 0.7  # Nguyen and Widrow's factor, by which neighbouring units' active regions overlap
# With fewer rows, little of the time goes into BLAS, and folds share a batch and so would share a precision.
_LEAST_ROWS_SINGLE = 250
_SINGLE_ROUNDING = 2.0**-24


def nguyen_widrow(architecture: Architecture, rng: np.random.Generator) -> Floats:
    """Starting weights that spread the units' active regions over the inputs (Nguyen and Widrow 1990).

    In a layer of S units and R sources, each unit's weights are a random direction of length 0.7 S^(1/R),
    and the biases are spread evenly over the same span.
    """
    weights = np.empty(architecture.size)
    for layer in architecture.layers:
        length = _OVERLAP * layer.units ** (1 / layer.sources)
        directions = rng.normal(size=(layer.units, layer.sources))
        weights[layer.weights] = (length * directions / np.linalg.norm(directions, axis=1)[:, None]).ravel()
        spread = np.linspace(-length, length, layer.units)
        weights[layer.biases] = spread if layer.units > 1 else layer.transfer.middle
    return weights


def train(
    architecture: Architecture, start: Floats, rows: Batch, rules: Sequence[StoppingRule], epochs: int
) -> None:
    """Train each network until its rule or the method stops it. The rules keep the results."""
    trainer = _Trainer(architecture, start, rows, rules)
    for _ in range(epochs):
        if not trainer.rules:
            return
        trainer.epoch()


class _Trainer:
    """The networks that are still training."""

    def __init__(
        self, architecture: Architecture, weights: Floats, rows: Batch, rules: Sequence[StoppingRule]
    ) -> None:
        self.architecture = architecture
        self.weights = weights
        self.rows = rows
        self.rules = list(rules)
        self.damping = np.full(len(rules), _FIRST_DAMPING)
        self.rounding = np.inf  # of J'J in single precision, once that is worth knowing
        self._evaluate()

    def epoch(self) -> None:
        decay = np.array([rule.decay for rule in self.rules])
        equations = Equations(
            self.architecture,
            self.weights,
            self.signals,
            self.errors,
            self.rows.present,
            self._precision(decay),
        )
        if self.errors.shape[1] >= _LEAST_ROWS_SINGLE:
            self.rounding = _SINGLE_ROUNDING * equations.trace()
        before = self._objective(decay)
        going = self._descend(equations, decay, before)
        gain = before - self._objective(decay)
        for index in np.flatnonzero(going).tolist():
            count = partial(equations.effective_weights, index)
            step = Step(self.weights[index], self.squared_error[index], gain[index] / before[index], count)
            going[index] = self.rules[index].continues(step)
        if not going.all():
            self._keep(going)

    def _precision(self, decay: Floats) -> DTypeLike:
        """Single precision halves the work on the matrix, and serves while the ridge outweighs its rounding.

        Rounding moves the eigenvalues of J'J by less than about 2^-24 of their sum, which the latest epoch
        gives. The least ridge is the decay, if there is one, since the evidence is found without damping.
        The errors that accept or refuse a step are always in double precision.
        """
        least_ridge = np.where(decay > 0, decay, self.damping).min()
        return np.float32 if self.rounding < least_ridge else np.float64

    def _descend(self, equations: Equations, decay: Floats, before: Floats) -> Mask:
        """Raise each network's damping until a step lowers its objective. False where none does."""
        origin = self.weights
        self.weights = origin.copy()
        trying = np.abs(equations.gradient + decay[:, None] * origin).max(axis=1) > _VANISHED_GRADIENT
        moved = np.zeros_like(trying)
        while trying.any():
            for index in np.flatnonzero(trying).tolist():
                self.weights[index] = origin[index] + equations.step(index, decay[index], self.damping[index])
            self._evaluate()
            moved |= trying & (self._objective(decay) < before)
            trying &= ~moved
            self.damping[trying] *= _DAMPING_FACTOR
            trying &= self.damping <= _MOST_DAMPING
        self.damping = np.maximum(self.damping / _DAMPING_FACTOR, _LEAST_DAMPING)
        return moved

    def _evaluate(self) -> None:
        self.signals, self.errors = self.rows.run(self.architecture, self.weights)
        self.squared_error = np.vecdot(self.errors, self.errors)

    def _objective(self, decay: Floats) -> Floats:
        return self.squared_error + decay * np.vecdot(self.weights, self.weights)

    def _keep(self, going: Mask) -> None:
        self.rules = [rule for rule, keep in zip(self.rules, going, strict=True) if keep]
        self.weights = self.weights[going]
        self.damping = self.damping[going]
        self.rows = self.rows.of(going)
        self._evaluate()
