"""The derivative of a network's output by each weight, for every row."""

import numpy as np
from numpy.typing import DTypeLike

from geoml.arrays import Floats
from geoml.predictors.network import Architecture, Signals


def jacobian(
    architecture: Architecture,
    weights: Floats,
    signals: list[Signals],
    present: Floats,
    precision: DTypeLike = np.float64,
) -> Floats:
    """Back-propagation, giving (networks, weights, rows). Rows where `present` is 0 get zeros."""
    networks, rows = present.shape
    result = np.empty((networks, architecture.size, rows), precision)
    # The output's derivative by the units that are still to be visited; the current layer's come last.
    pending = present[:, None, :]
    for layer, (source, net, out) in zip(architecture.layers[::-1], signals[::-1], strict=True):
        delta = result[:, layer.biases]  # the derivative by a unit's net input, and so by its bias
        np.multiply(pending[:, -layer.units :], layer.transfer.derivative(net, out), out=delta)
        by_weight = result[:, layer.weights].reshape(networks, layer.units, layer.sources, rows)
        np.multiply(delta[:, :, None], source.astype(precision, copy=False)[:, None], out=by_weight)
        if layer is architecture.layers[0]:
            break
        first_unit = architecture.inputs if architecture.cascade else 0  # among the layer's sources
        from_units = layer.matrix(weights)[:, :, first_unit:]
        earlier = pending[:, : -layer.units]
        pending = from_units.mT @ delta
        if earlier.size:
            pending += earlier
    return result
