"""One BLAS thread: more would change the last digits, and compete with the workers."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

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


@contextmanager
def one_thread() -> Iterator[None]:
    """threadpoolctl reaches the libraries that are loaded, and the environment those that load later."""
    from threadpoolctl import ThreadpoolController

    loaded = {each.filepath: each for each in ThreadpoolController().lib_controllers}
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
        # The caller's session goes on, so a library that loaded meanwhile gets what the others had.
        if (usual := max(threads.values(), default=1)) > 1:
            for library in ThreadpoolController().lib_controllers:
                library.set_num_threads(threads.get(library.filepath, usual))
