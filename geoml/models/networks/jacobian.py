"""The derivative of a network's output by each weight, for every row."""

import numpy as np

from geoml.arrays import Floats
from geoml.predictors.network import Architecture, Signals


def jacobian(wiring: Architecture, weights: Floats, passed: list[Signals], present: Floats) -> Floats:
    """Back-propagation, giving (networks, weights, rows). Rows where `present` is 0 get zeros."""
    networks, rows = present.shape
    result = np.empty((networks, wiring.size, rows))
    # The output's derivative by the units that are still to be visited; the current layer's come last.
    pending = present[:, None, :]
    for layer, (source, net, out) in zip(wiring.layers[::-1], passed[::-1], strict=True):
        delta = np.multiply(
            pending[:, -layer.units :], layer.transfer.slope(net, out), out=result[:, layer.biases]
        )
        by_weight = result[:, layer.weights].reshape(networks, layer.units, layer.sources, rows)
        np.multiply(delta[:, :, None], source[:, None], out=by_weight)
        if layer is wiring.layers[0]:
            break
        from_units = layer.matrix(weights)[:, :, wiring.inputs if wiring.cascade else 0 :]
        earlier, pending = pending[:, : -layer.units], from_units.mT @ delta
        if earlier.size:
            pending += earlier
    return result
