"""Telling the files that a command wrote from those that are the user's.

Neither a file's name nor its columns can tell: a laboratory's table may have a column called `predicted`,
and an output becomes the user's once they add to it. So each write is noted in a ledger in the same folder.
"""

import json
from contextlib import suppress
from pathlib import Path

from geoml.errors import UserError
from geoml.files import write_whole
from geoml.runs.checksums import checksum

LEDGER = ".geoml-written"


class Ledger:
    """What one command has written in `folder`: a line for each name and content.

    Lines are only ever added, so commands that run side by side lose none of each other's.
    """

    def __init__(self, folder: Path, command: str) -> None:
        self._folder = folder
        self._command = command
        self._file = folder / LEDGER
        if self._file.is_symlink():
            raise UserError(f"{self._file} is a link, and is not followed. Remove it.")

    def would_lose(self, name: str, content: bytes) -> bool:
        """Whether writing `content` would destroy something that this command did not write."""
        file = self._folder / name
        if not file.is_file() or not (present := file.read_bytes()):
            return False
        line = self._line(name, present)
        return line != self._line(name, content) and not self._has(line)

    def write(self, name: str, content: bytes) -> None:
        # The line goes first, so that a kill between the two leaves no file unaccounted for.
        line = self._line(name, content)
        if not self._has(line):
            # In a shared folder the ledger may be someone else's. The file then counts as the user's.
            with suppress(PermissionError), self._file.open("ab") as ledger:
                ledger.write(line + b"\n")
        write_whole(self._folder / name, content)

    def _line(self, name: str, content: bytes) -> bytes:
        """Changed line ends alone are no edit."""
        return json.dumps([self._command, name, checksum(content.replace(b"\r\n", b"\n"))]).encode()

    def _has(self, line: bytes) -> bool:
        try:
            return line in self._file.read_bytes()
        except (FileNotFoundError, PermissionError):
            return False
