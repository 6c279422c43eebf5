"""One BLAS thread, since more would change the last digits. Cores share the work in whole pieces instead."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import lru_cache, partial
from threading import Lock
from typing import Any, TypeVar

from geoml.engine.allocation import allowed_cores

T = TypeVar("T")
R = TypeVar("R")
_MOST_THREADS = 8  # more would only wait for the interpreter's lock

ONE_THREAD = dict.fromkeys(
    (
        "OMP_NUM_THREADS",
        "OPENBLAS_NUM_THREADS",
        "MKL_NUM_THREADS",
        "BLIS_NUM_THREADS",
        "VECLIB_MAXIMUM_THREADS",
    ),
    "1",
)

_lock = Lock()
_limits = ExitStack()
_users = 0  # blocks of `one_thread` that are under way


def map_in_threads(function: Callable[[T], R], pieces: Sequence[T], cores: int | None = None) -> list[R]:
    """For work that is nearly all in numpy's loops, which run side by side. By default on every core."""
    if len(pieces) == 1 or cores == 1:
        return list(map(function, pieces))
    from concurrent.futures import ThreadPoolExecutor

    import numpy as np  # the command reads `ONE_THREAD` before numpy may load

    count = min(cores or allowed_cores(), _MOST_THREADS)
    # A new thread would not know of the caller's `np.errstate`.
    with ThreadPoolExecutor(count, initializer=partial(np.seterr, **np.geterr())) as threads:
        return list(threads.map(function, pieces))


@contextmanager
def one_thread() -> Iterator[None]:
    """The limit is the whole process's, so among runs in several threads the last to end lifts it."""
    global _users
    with _lock:
        if not _users:
            _limits.enter_context(_limited())
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limits.close()


@lru_cache(maxsize=1)
def _libraries(_modules_imported: int) -> list[Any]:
    """Those with threads. The search costs as much as predicting a row, and only an import brings more."""
    from threadpoolctl import ThreadpoolController

    return list(ThreadpoolController().lib_controllers)


@contextmanager
def _limited() -> Iterator[None]:
    """threadpoolctl reaches the libraries that are loaded, and the environment those that load later."""
    loaded = {each.filepath: each for each in _libraries(len(sys.modules))}
    threads = {path: each.num_threads for path, each in loaded.items()}
    environment = {name: os.environ.get(name) for name in ONE_THREAD}
    os.environ.update(ONE_THREAD)
    for library in loaded.values():
        library.set_num_threads(1)
    try:
        yield
    finally:
        for name, value in environment.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
        # The caller's program goes on, so a library that loaded meanwhile gets what the others had.
        usual = max(threads.values(), default=1)
        if usual > 1:
            for library in _libraries(len(sys.modules)):
                library.set_num_threads(threads.get(library.filepath, usual))
