"""One process to a run folder. The kernel holds the lock, so it ends with its process."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from geoml.errors import UserError

LOCK = ".lock"
# A process that was killed a moment ago may not be gone yet.
_PATIENCE_SECONDS = 0.5


class BusyError(UserError):
    pass


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    lock = FileLock(folder / LOCK, timeout=_PATIENCE_SECONDS)
    try:
        lock.acquire()
    except Timeout:
        raise BusyError(
            f"{folder} is in use: another geoml is still working in it. Wait for it, or stop it."
        ) from None
    try:
        yield
    finally:
        lock.release()
