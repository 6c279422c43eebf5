"""A feed-forward network. Its forward pass serves training too, where networks ride the first axis."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from geoml.arrays import Floats
from geoml.predictors.base import Predictor, in_blocks
from geoml.records import Record


class Transfer(NamedTuple):
    apply: Callable[[Floats], Floats]
    derivative: Callable[[Floats, Floats], Floats]  # from a unit's net input and its output
    # As the output layer: the range that the target is scaled into, and the net input that gives its middle.
    low: float
    high: float
    middle: float = 0.0


_RADBAS_HALF = 0.8326  # sqrt(ln 2), where exp(-n^2) is a half

TRANSFERS = {
    "tansig": Transfer(np.tanh, lambda net, out: 1 - out * out, -0.8, 0.8),
    "logsig": Transfer(
        lambda net: 0.5 + 0.5 * np.tanh(0.5 * net), lambda net, out: out - out * out, 0.1, 0.9
    ),
    "radbas": Transfer(
        lambda net: np.exp(-net * net), lambda net, out: -2 * net * out, 0.1, 0.9, _RADBAS_HALF
    ),
    "purelin": Transfer(lambda net: net, lambda net, out: np.ones_like(net), -1.0, 1.0),
}


class Layer(NamedTuple):
    units: int
    sources: int
    transfer: Transfer
    biases: slice  # its places in the vector of all weights
    weights: slice  # unit by unit

    def matrix(self, weights: Floats) -> Floats:
        return weights[:, self.weights].reshape(-1, self.units, self.sources)


class Signals(NamedTuple):
    """What passed through one layer. Each is (networks, values, rows)."""

    source: Floats
    net: Floats
    out: Floats


@dataclass(frozen=True, eq=False)
class Architecture(Record, tag="wiring"):
    inputs: int
    hidden: tuple[int, ...]
    transfers: tuple[str, ...]  # one for each hidden layer, and one for the output
    cascade: bool  # each layer receives the inputs and all earlier layers, not just the one before

    @cached_property
    def layers(self) -> list[Layer]:
        layers = []
        sources = self.inputs
        start = 0
        for units, name in zip((*self.hidden, 1), self.transfers, strict=True):
            biases = slice(start, start + units)
            weights = slice(biases.stop, biases.stop + units * sources)
            layers.append(Layer(units, sources, TRANSFERS[name], biases, weights))
            start = weights.stop
            sources = sources + units if self.cascade else units
        return layers

    @property
    def size(self) -> int:
        """The number of weights, biases included."""
        return self.layers[-1].weights.stop

    def forward(self, weights: Floats, X: Floats) -> list[Signals]:
        """Each layer's signals, for `weights` (networks, size) and `X` (networks, inputs, rows)."""
        signals: list[Signals] = []
        for layer in self.layers:
            if signals and self.cascade:
                X = np.concatenate([X, signals[-1].out], axis=1)
            elif signals:
                X = signals[-1].out
            net = layer.matrix(weights) @ X
            net += weights[:, layer.biases, None]
            signals.append(Signals(X, net, layer.transfer.apply(net)))
        return signals


@dataclass(frozen=True, eq=False)
class Network(Predictor, tag="network"):
    """y = `y_zero` + `y_unit` x the output for the inputs (x - `x_middle`) x `x_gain`."""

    wiring: Architecture
    weights: Floats
    x_middle: Floats
    x_gain: Floats
    y_zero: float
    y_unit: float

    def predict(self, X: Floats) -> Floats:
        cells = sum(layer.sources + 2 * layer.units for layer in self.wiring.layers)
        return in_blocks(self._predict_block, X, cells)

    def _predict_block(self, X: Floats) -> Floats:
        scaled = (X - self.x_middle) * self.x_gain
        output = self.wiring.forward(self.weights[None], scaled.T[None])[-1].out
        return self.y_zero + self.y_unit * output[0, 0]
