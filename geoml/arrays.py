"""Array types, and seeds that depend on what is being done and never on order or worker."""

import hashlib

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Ints = NDArray[np.integer]
Mask = NDArray[np.bool_]


def derive_seed(*identity: object) -> int:
    """A 32-bit seed from values whose `repr` is stable: numbers, text and tuples of them."""
    digest = hashlib.blake2b(repr(identity).encode(), digest_size=4).digest()
    return int.from_bytes(digest)


def sample_rows(count: int, most: int, seed: int = 0) -> Ints:
    """At most `most` of `count` row numbers, in order. With one seed, a larger sample holds a smaller one."""
    return np.sort(np.random.default_rng(seed).permutation(count)[:most])
