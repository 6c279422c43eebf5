"""One process to a run folder. The kernel holds the lock, so it ends with its process."""

import errno
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock

from filelock import FileLock, Timeout

from geoml.errors import UserError

LOCK = ".lock"
# A process that was killed a moment ago may not be gone yet.
_PATIENCE_SECONDS = 0.5
_NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP, errno.ENOTSUP)
_FILTERS_IN_USE = Lock()  # warning filters are the whole process's, and several targets lock at once


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    lock = FileLock(folder / LOCK, timeout=_PATIENCE_SECONDS)
    try:
        # Where flock is not implemented, filelock warns and lets the file's existence be the lock.
        with _FILTERS_IN_USE, warnings.catch_warnings(action="ignore"):
            lock.acquire()
    except Timeout:
        raise UserError(
            f"{folder} is in use: another geoml is still working in it. Wait for it, or stop it.",
            f"If you are sure that none is, one that was killed has left {folder / LOCK} behind: delete it.",
        ) from None
    except OSError as error:
        if error.errno not in _NO_LOCKS:
            raise
        raise UserError(
            f"The file system of {folder.parent} has no locks, which keep two runs out of one folder.",
            "Use a folder on another disk: give it as --out, or move the run there to resume it. "
            "Or ask for this one to be mounted with locks.",
        ) from None
    try:
        yield
    finally:
        lock.release()
