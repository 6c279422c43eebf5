"""Leaving each block of rows out of a linear fit, in closed form.

Throughout, the fit's hat matrix is H = root root', and H_b is a block's own square of it.
"""

from collections.abc import Iterator

import numpy as np

from geoml.arrays import Floats, Ints, blocks_by_size

# A block with a leverage this near 1 decides a coefficient alone.
_FULL_LEVERAGE = 1e-9


def left_out_residuals(root: Floats, residuals: Floats, blocks: Ints, power: float = 1.0) -> Floats:
    """(I - H_b)^-power e for each block. With a power of 1, these are the residuals of a refit without it.

    With a power of 1/2 they have the variance of the true errors (Bell and McCaffrey 2002).
    """
    result = residuals.copy()
    for rows, directions, leverages in _leverages_by_block_size(root, blocks):
        along = np.vecdot(directions.mT, residuals[rows][:, None])
        result[rows] += np.vecdot(directions, (along * (inflation(leverages, power) - 1))[:, None])
    return result


def inflation(leverages: Floats, power: float) -> Floats:
    """(1 - leverage)^-power, and 0 where a block decides a coefficient alone and so has no residual."""
    spare = 1 - leverages
    return np.where(spare > _FULL_LEVERAGE, np.maximum(spare, _FULL_LEVERAGE) ** -power, 0)


def can_spare_every_block(root: Floats, blocks: Ints) -> bool:
    return all(inflation(leverages, 1).all() for _, _, leverages in _leverages_by_block_size(root, blocks))


def _leverages_by_block_size(root: Floats, blocks: Ints) -> Iterator[tuple[Ints, Floats, Floats]]:
    """For all the blocks of one size at once: their rows, and the eigenvectors and eigenvalues of H_b."""
    for rows in blocks_by_size(blocks):
        if rows.shape[1] == 1:  # the usual case, and many times faster than a decomposition
            yield rows, np.ones((len(rows), 1, 1)), np.vecdot(root[rows], root[rows])
        else:
            directions, singular_values, _ = np.linalg.svd(root[rows], full_matrices=False)
            yield rows, directions, singular_values**2
