"""What the ensemble's weights minimise."""

import numpy as np

from geoml.arrays import Floats, Ints

# A member this many times worse than the best, in squared error, already gets no weight to speak of.
_HOPELESS = 1e6
# A gross miss is over this many times the best member's error at this quantile.
_GROSS_FACTOR = 1.5
_GROSS_QUANTILE = 0.95


def error_gram(errors: Floats, blocks: Ints, shrink: float) -> Floats:
    """G such that the weights minimise w'Gw, from `errors` of shape (rows, members).

        G = E'E / rows + diag(shrink / blocks * M^2 / min M),  with M each member's mean squared error.

    With `shrink` 0, w'Gw is the blend's mean squared error. On few rows its minimum follows the noise, so
    each squared weight also costs shrink / blocks of its member's squared error, times how much worse than
    the best that member is. Weight then spreads over the good members, and less so as evidence grows.
    """
    if shrink:
        errors = _without_gross_misses(errors)
    gram = errors.T @ errors / len(errors)
    own = gram.diagonal()
    if not shrink or not own.min():
        return gram
    worse = own / np.maximum(own.min(), own / _HOPELESS)
    return gram + np.diag(shrink / len(np.unique(blocks)) * own * worse)


def _without_gross_misses(errors: Floats) -> Floats:
    """Scale down rows that every member misses by far, such as typing slips, which would drown the rest."""
    limit = _GROSS_FACTOR * np.quantile(np.abs(errors), _GROSS_QUANTILE, axis=0, method="lower").min()
    if not limit:
        return errors
    least_miss = np.abs(errors).min(axis=1, keepdims=True)
    return errors * (limit / np.maximum(least_miss, limit))
