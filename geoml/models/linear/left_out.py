"""Leaving out each block of rows in closed form."""

import numpy as np

from geoml.arrays import Floats, Ints


def left_out_residuals(root: Floats, residuals: Floats, blocks: Ints) -> Floats:
    """Each row's residual had its block been left out of a fit whose hat matrix is root root'.

    For a block with rows R of `root` that is (I - R R')^-1 r. Blocks of one size are solved together.
    """
    order = np.argsort(blocks, kind="stable")
    _, starts, sizes = np.unique(blocks[order], return_index=True, return_counts=True)
    result = np.empty_like(residuals)
    for size in np.unique(sizes):
        rows = order[starts[sizes == size, None] + np.arange(size)]
        R, r = root[rows], residuals[rows, None]
        if size <= root.shape[1]:
            result[rows] = _solve_complement(R @ R.mT, r)[..., 0]
        else:
            result[rows] = (r + R @ _solve_complement(R.mT @ R, R.mT @ r))[..., 0]
    return result


def _solve_complement(H: Floats, b: Floats) -> Floats:
    # A block that alone decides a coefficient makes I - H singular; it then keeps about its own residual.
    return np.linalg.solve((1 + 1e-7) * np.eye(H.shape[-1]) - H, b)
