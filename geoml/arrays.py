"""Array types, and seeds that depend on what is being done and never on order or worker."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Ints = NDArray[np.integer]
Mask = NDArray[np.bool_]

SIGNED_SEEDS = 2**31  # how many there are for a library that takes a signed 32-bit seed
_LEAST_BUFFER = 16


def derive_seed(*identity: object) -> int:
    """A 32-bit seed from values whose `repr` is stable: numbers, text and tuples of them."""
    digest = hashlib.blake2b(repr(identity).encode(), digest_size=4).digest()
    return int.from_bytes(digest)


def distinct_rows(table: NDArray[Any]) -> tuple[NDArray[Any], Ints]:
    """The rows that differ in some bit, and which of them each row is. Quicker than `np.unique` by rows."""
    if not table.shape[1]:
        return table[:1], np.zeros(len(table), dtype=np.intp)
    keys = np.ascontiguousarray(table).view(f"V{table.itemsize * table.shape[1]}").ravel()
    _, first, position = np.unique(keys, return_index=True, return_inverse=True)
    return table[first], position


def sample_rows(count: int, most: int, seed: int = 0) -> Ints:
    """At most `most` of `count` row numbers, in order. With one seed, a larger sample holds a smaller one."""
    return np.sort(np.random.default_rng(seed).permutation(count)[:most])


def root_mean_square(values: Floats) -> float:
    return float(np.sqrt(np.mean(values**2)))


def finite_or_none(value: float | np.floating) -> float | None:
    """As JSON holds a figure that may be undefined."""
    return float(value) if np.isfinite(value) else None


@contextmanager
def unbuffered() -> Iterator[None]:
    """For broadcasting. numpy copies rows shorter than its buffer into it, which can triple the time."""
    with np.errstate():  # which restores the buffer's size
        np.setbufsize(_LEAST_BUFFER)
        yield


def blocks_by_size(blocks: Ints) -> list[Ints]:
    """For each size of block, the positions of all such blocks' rows, as (blocks, size)."""
    order = np.argsort(blocks, kind="stable")
    _, starts, sizes = np.unique(blocks[order], return_index=True, return_counts=True)
    return [order[starts[sizes == size, None] + np.arange(size)] for size in np.unique(sizes)]
