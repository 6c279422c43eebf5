"""Finished work, kept in checkpoint/ until the run is complete.

Each file is a zip of the records that finished since the last one. Its checksums show a torn or damaged
file, whose work is then simply done again.
"""

import json
import re
import time
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any
from uuid import uuid4

from geoml.engine.ticker import ticking
from geoml.files import replacing, retrying
from geoml.records import pack
from geoml.runs import bundle

CHECKPOINT = "checkpoint"
_FILE_NAME = re.compile(r"[0-9a-f]{32}\.zip")

_BYTES_A_SECOND = 200e6  # a record that took less time to make than to write at this rate is not kept
# The pause between files grows with the run's age, since file systems of clusters ration files.
_LEAST_PAUSE = 1.0  # seconds
_LONGEST_PAUSE = 4.0
_PAUSE_PER_SECOND = 0.01
_TICK_SECONDS = 0.1  # between two looks at whether a file is due


class Checkpoint:
    """`stamp` names the spec and the data: a file with another is not this run's."""

    def __init__(self, run_folder: Path, stamp: str) -> None:
        self._folder = run_folder / CHECKPOINT
        self._stamp = stamp
        self._folder.mkdir(exist_ok=True)
        self._unsaved: SimpleQueue[tuple[str, Any, float]] = SimpleQueue()
        self._began = time.monotonic()
        self._saved_at = self._began
        self._failure: Exception | None = None
        self._loaded: dict[str, Any] = {}
        self._files = {key: file for file in _own_files(self._folder) for key in self._keys_in(file)}
        self.seconds = 0.0  # of CPU, spent on saving

    def take(self, key: str) -> Any | None:
        """The record of an earlier attempt. Files are read as they are needed, to spare memory."""
        if key not in self._loaded and (file := self._files.get(key)):
            with suppress(Exception), zipfile.ZipFile(file) as archive:
                self._loaded |= bundle.decode(archive.read("records.json"), archive.read("arrays.npz"))
        return self._loaded.pop(key, None)

    def add(self, key: str, record: Any, seconds: float) -> None:
        """`seconds` is what it took to make. Raises if an earlier record could not be saved."""
        if self._failure:
            raise self._failure
        self._unsaved.put((key, record, seconds))

    @contextmanager
    def saving(self) -> Iterator[None]:
        """Saves in the background, and once more if the block is cut short."""
        try:
            with ticking(_TICK_SECONDS, self._save_if_due):
                yield
        except BaseException:
            with suppress(OSError):
                self._save()
            raise

    def _keys_in(self, file: Path) -> list[str]:
        with suppress(Exception), zipfile.ZipFile(file) as archive:
            return json.loads(archive.read("keys.json"))[self._stamp]
        return []

    def _save_if_due(self) -> None:
        now = time.monotonic()
        pause = min(_LEAST_PAUSE + _PAUSE_PER_SECOND * (now - self._began), _LONGEST_PAUSE)
        if now - self._saved_at >= pause and not self._unsaved.empty():
            self._saved_at = now
            try:
                self._save()
            except Exception as error:
                self._failure = error

    def _save(self) -> None:
        began = time.thread_time()
        unsaved = [self._unsaved.get() for _ in range(self._unsaved.qsize())]
        records = {key: record for key, record, seconds in unsaved if _is_worth_saving(record, seconds)}
        if records:
            self._write(records)
        self.seconds += time.thread_time() - began

    def _write(self, records: Mapping[str, Any]) -> None:
        text, arrays = bundle.encode(records)
        with replacing(self._folder / f"{uuid4().hex}.zip") as file, zipfile.ZipFile(file, "w") as archive:
            archive.writestr("keys.json", json.dumps({self._stamp: list(records)}))
            archive.writestr("records.json", text)
            archive.writestr("arrays.npz", arrays)


def drop_checkpoint(run_folder: Path) -> None:
    """A file of the user's stays, and so does its folder."""
    folder = run_folder / CHECKPOINT
    # What cannot be deleted only takes up room, and is no reason to fail a finished run.
    with suppress(OSError):
        for file in _own_files(folder):
            retrying(file.unlink)
        folder.rmdir()


def _own_files(folder: Path) -> list[Path]:
    return [file for file in folder.glob("*.zip") if _FILE_NAME.fullmatch(file.name)]


def _is_worth_saving(record: Any, seconds_to_make: float) -> bool:
    arrays: list[Any] = []
    pack(record, arrays)
    sizes = {id(array): array.nbytes for array in arrays}
    return sum(sizes.values()) < seconds_to_make * _BYTES_A_SECOND
