"""Knowing whether a file is still as geoml wrote it."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

_QUOTED_CELL_OR_LINE_END = re.compile(rb'("[^"]*")|\r\n?')


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def as_written(content: bytes, recorded: str) -> bytes | None:
    """The bytes that have the recorded checksum, or None if `content` is an edit of them.

    git, mail and editors change line ends on their own, which is no edit. geoml ends its lines with
    a line feed, but a quoted cell of a table may hold a carriage return of its own.
    """
    return next((form for form in _forms(content) if checksum(form) == recorded), None)


def _forms(content: bytes) -> Iterator[bytes]:
    """What the file may have been before its line ends were changed."""
    yield content
    yield content.replace(b"\r\n", b"\n")
    yield _QUOTED_CELL_OR_LINE_END.sub(lambda found: found[1] or b"\n", content)
    yield content.rstrip(b"\r\n")  # a model's JSON is one line, without an end


def changed_files(folder: Path, checksums: Mapping[str, str]) -> list[Path]:
    """Those of these files that are missing or edited."""
    changed = []
    for member, recorded in checksums.items():
        file = folder / member
        if not file.is_file() or as_written(file.read_bytes(), recorded) is None:
            changed.append(file)
    return changed
