"""What the ensemble's weights minimise."""

import numpy as np

from geoml.arrays import Floats, Ints


def error_gram(errors: Floats, blocks: Ints, shrink: float) -> Floats:
    """G such that the weights minimise w'Gw, from `errors` of shape (rows, members).

    With `shrink` 0, w'Gw is the blend's mean squared error. Otherwise weights that differ from one another
    pay a penalty, which fades as the number of independent blocks grows.
    """
    gram = errors.T @ errors / len(errors)
    return gram + np.eye(len(gram)) * shrink * gram.diagonal().min() / len(np.unique(blocks))
