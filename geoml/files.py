"""Writing a file so that nobody ever sees half of it."""

import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

_LONGEST_STEM = 50  # leaves room for the rest of a temporary name, within a file system's limit
_RANDOM_BYTES = 6
_TEMPORARY_NAME = re.compile(rf"\..+\.[0-9a-f]{{{2 * _RANDOM_BYTES}}}\.part")
_RETRY_PAUSES = (0.01, 0.04, 0.15, 0.3, 0.5, 1.0, 1.0, 2.0)  # seconds


def temporary_name(path: Path) -> Path:
    """Hidden, and random: process ids repeat among the nodes that share a file system."""
    return path.with_name(f".{path.name[:_LONGEST_STEM]}.{os.urandom(_RANDOM_BYTES).hex()}.part")


def retrying(rename_or_delete: Callable[[], T]) -> T:
    """Windows refuses both while a virus scanner or OneDrive has the file open, which soon ends."""
    for pause in _RETRY_PAUSES:
        with suppress(PermissionError):
            return rename_or_delete()
        time.sleep(pause)
    try:
        return rename_or_delete()
    except PermissionError as error:
        error.strerror = f"{error.strerror}. If another program, such as Excel, has it open, close it there"
        raise


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary name to write to, which becomes `path` if the block ends well."""
    temporary = temporary_name(path)
    try:
        yield temporary
        retrying(lambda: temporary.replace(path))
    except OSError as error:
        # A full disk names no file, and the temporary name means nothing to the reader.
        if error.filename in (None, str(temporary)):
            error.filename = str(path)
        raise
    finally:
        with suppress(OSError):
            temporary.unlink()


def write_whole(path: Path, content: bytes) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(content)


def remove_leftovers(folder: Path) -> None:
    """The temporary files of a geoml that was killed. Other programs name theirs .part too."""
    for file in folder.rglob(".*.part"):
        if _TEMPORARY_NAME.fullmatch(file.name) and file.is_file():
            retrying(file.unlink)
