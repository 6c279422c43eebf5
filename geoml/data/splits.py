"""Which rows train, validate and test. Nothing here sees the target."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from geoml.arrays import Floats, Ints

_LEAST_GAIN = 1e-9  # a swap that gains less gains only rounding


@dataclass(frozen=True)
class Split:
    """Row numbers, in rising order."""

    train: Ints
    validation: Ints
    test: Ints
    folds: Ints | None  # the fold of each training row

    @property
    def fold_count(self) -> int:
        return 0 if self.folds is None else int(self.folds.max()) + 1

    @property
    def parts(self) -> dict[str, Ints]:
        """The rows of each part that exists."""
        cv = self.train if self.folds is not None else self.train[:0]
        parts = {"train": self.train, "cv": cv, "validation": self.validation, "test": self.test}
        return {part: rows for part, rows in parts.items() if len(rows)}


def renumber(labels: Ints) -> Ints:
    """Labels as 0, 1, 2... in order of first appearance."""
    return pd.factorize(labels)[0]


def count_blocks(blocks: Ints) -> int:
    return len(np.unique(blocks))


def find_blocks(X: Floats, groups: Ints | None, keep_replicates: bool) -> Ints:
    """A label for each row; rows that must stay on one side of every split share one."""
    blocks = np.arange(len(X)) if groups is None else renumber(groups)
    # With a single input, equal values are coincidence. With none, all rows are alike.
    if not keep_replicates or X.shape[1] <= 1:
        return blocks
    seen: dict[bytes, int] = {}
    comparable = np.where(np.isnan(X), np.inf, X + 0.0)  # adding 0 turns -0 into 0
    replicates = np.array([seen.setdefault(row.tobytes(), len(seen)) for row in comparable])
    if groups is None:
        return replicates
    # Rows of two groups that agree in the few inputs that they have are no replicates either.
    incomplete = np.isnan(X).any(axis=1)
    return join_blocks(blocks, np.where(incomplete, len(X) + np.arange(len(X)), replicates))


def join_blocks(blocks: Ints, replicates: Ints) -> Ints:
    """Merge the blocks that hold replicates of one another."""
    while True:
        merged = _least_within(blocks, _least_within(replicates, blocks))
        if np.array_equal(merged, blocks):
            return renumber(blocks)
        blocks = merged


def _least_within(labels: Ints, values: Ints) -> Ints:
    least = np.full(labels.max() + 1, values.max())
    np.minimum.at(least, labels, values)
    return least[labels]


def hold_out(blocks: Ints, count: float, seed: int, spare: int) -> Ints:
    """Positions of about `count` rows in whole blocks: at least one block, and never the last `spare`."""
    blocks = renumber(blocks)
    sizes = np.bincount(blocks)
    order = np.random.default_rng(seed).permutation(len(sizes))
    chosen: list[int] = []
    held = 0
    for block, size in zip(order.tolist(), sizes[order].tolist(), strict=True):
        if held + size / 2 <= count and len(chosen) < len(sizes) - spare:
            chosen.append(block)
            held += size
    smallest = order[sizes[order].argmin()]
    return np.flatnonzero(np.isin(blocks, chosen or [smallest]))


def deal_folds(blocks: Ints, count: int, seed: int) -> Ints:
    """A fold for each row: the blocks, shuffled, go one by one to the fold that is smallest so far."""
    blocks = renumber(blocks)
    sizes = np.bincount(blocks)
    order = np.random.default_rng(seed).permutation(len(sizes))
    # A block near the size of a fold goes first, or it would land on top of a full one.
    is_small = sizes[order] < len(blocks) / count / 2
    order = order[np.argsort(is_small, kind="stable")]
    loads = [0] * count
    fold_of_block = np.empty(len(sizes), dtype=np.intp)
    for block in order.tolist():
        fold = loads.index(min(loads))
        fold_of_block[block] = fold
        loads[fold] += int(sizes[block])
    return fold_of_block[blocks]


def spread_neighbours(folds: Ints, blocks: Ints, X: Floats) -> Ints:
    """The folds, with blocks swapped between them until those with like inputs lie in different folds.

    Two neighbouring mixes in one fold leave a gap in the training rows that the delivered model will not
    have, and among few blocks one such gap can double the error. Each swap lowers the sum, over pairs in one
    fold, of `_closeness`, and keeps the folds' sizes within the range that they were dealt.

    Only inputs that are the same throughout each block place it. Sites have none, and stay as dealt.
    """
    blocks = renumber(blocks)
    sizes = np.bincount(blocks)
    by_block = pd.DataFrame(X).groupby(blocks)
    places = by_block.first().loc[:, (by_block.nunique() <= 1).all()]
    if places.empty:
        return folds
    closeness = _closeness(places)
    fold = np.empty(len(sizes), dtype=np.intp)
    fold[blocks] = folds
    dealt = np.bincount(folds)
    growth = sizes - sizes[:, None]  # [a, b]: of a's fold, if b takes its place
    while True:
        # [a, b]: how close a is to all of b's fold.
        crowding = closeness @ (fold[:, None] == fold)
        relief = crowding.diagonal()[:, None] - (crowding - closeness)
        load = np.bincount(fold, sizes)[fold][:, None] + growth
        fits = (dealt.min() <= load) & (load <= dealt.max()) & (fold[:, None] != fold)
        gain = np.where(fits & fits.T, relief + relief.T, 0)
        if gain.max() <= _LEAST_GAIN:
            return fold[blocks]
        pair = list(np.unravel_index(gain.argmax(), gain.shape))
        fold[pair] = fold[pair[::-1]]


def _closeness(places: pd.DataFrame) -> Floats:
    """1 / (1 + d^2 / h^2) for each two blocks, and 0 for a block with itself.

    d is the distance between their places, in SDs, and h the median distance to the nearest block.
    """
    centres = ((places - places.mean()) / places.std()).fillna(0).to_numpy()
    squares = np.array([np.sum((centres - centre) ** 2, axis=1) for centre in centres])
    np.fill_diagonal(squares, np.inf)
    return 1 / (1 + squares / (np.median(squares.min(axis=1)) or 1))
