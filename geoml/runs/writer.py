"""Writing a run folder."""

import re
import shutil
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, Generic, TypeVar

import pandas as pd
import yaml

from geoml.data.write import csv_bytes
from geoml.errors import UserError
from geoml.files import retrying, temporary_name, write_whole
from geoml.records import Record
from geoml.runs import bundle
from geoml.runs.checksums import checksum
from geoml.runs.info import FolderInfo, RunInfo
from geoml.runs.layout import INFO, MODELS, SET_ASIDE, TABLES
from geoml.runs.lock import LOCK
from geoml.runs.synthetic import marked

Files = dict[str, bytes]  # by path within the folder

Info = TypeVar("Info", bound=FolderInfo)

_LONGEST_NAME = 50
_YAML_WIDTH = 100


def spec_bytes(spec: Mapping[str, Any]) -> bytes:
    text = yaml.safe_dump(
        spec, sort_keys=False, allow_unicode=True, default_flow_style=None, width=_YAML_WIDTH
    )
    return text.encode()


def table_file(name: str, frame: pd.DataFrame, synthetic: bool) -> Files:
    return {f"{TABLES}/{name}.csv": csv_bytes(marked(frame, synthetic))}


def record_files(name: str, record: Record) -> Files:
    text, arrays = bundle.encode(record)
    return {f"{MODELS}/{name}.json": text, f"{MODELS}/{name}.npz": arrays}


def within(folder: str, files: Files) -> Files:
    return {f"{folder}/{member}": content for member, content in files.items()}


def checksums(files: Files) -> dict[str, str]:
    return {member: checksum(content) for member, content in files.items()}


def folder_suffix(name: str) -> str:
    """What follows the time in the name of a study's folders."""
    plain = re.sub(r"[^\w.-]+", "_", name)[:_LONGEST_NAME]
    return "_" + plain.rstrip(".")  # Windows drops a final dot


def new_folder(out: Path, name: str, files: Files) -> Path:
    """The folder appears with these files in it, or not at all: one that exists can be resumed."""
    wanted = out / f"{datetime.now():%Y%m%d-%H%M%S}{folder_suffix(name)}"
    hidden = temporary_name(wanted)
    try:
        out.mkdir(parents=True, exist_ok=True)
        hidden.mkdir()
    except OSError as error:
        raise UserError(f"No run folder can be made in {out}: {error.strerror}.") from None
    try:
        for member, content in files.items():
            (hidden / member).parent.mkdir(parents=True, exist_ok=True)
            (hidden / member).write_bytes(content)
        return _take_free_name(hidden, wanted)
    except OSError as error:
        error.filename = str(out)
        raise
    finally:
        shutil.rmtree(hidden, ignore_errors=True)


def remove_folder(folder: Path) -> None:
    """Only for a folder that this process has just made, and whose lock is closed."""
    with suppress(OSError):
        retrying(lambda: shutil.rmtree(folder))


def _take_free_name(hidden: Path, wanted: Path) -> Path:
    """Renaming is atomic, also on a shared file system, and fails where another run has the name."""
    folder = wanted
    numbers = count(2)
    while True:
        try:
            return retrying(partial(hidden.rename, folder))
        except OSError:
            if not folder.exists():
                raise
        folder = wanted.with_name(f"{wanted.name}_{next(numbers)}")


class RunWriter(Generic[Info]):
    """For whoever holds the folder's lock."""

    def __init__(self, path: Path, info: Info) -> None:
        self.path = path
        self.info = info

    def update(self, **fields: Any) -> None:
        """Change run.json."""
        info = self.info.changed(**fields)
        write_whole(self.path / INFO, info.to_bytes())
        self.info = info

    def write(self, files: Files) -> None:
        for member, content in files.items():
            (self.path / member).parent.mkdir(exist_ok=True)
            write_whole(self.path / member, content)

    def set_aside(self: "RunWriter[RunInfo]", file: Path) -> Path:
        """Move a file out of the way of a new one, and return its place."""
        place = self.path / SET_ASIDE / f"attempt{self.info.attempts}" / file.name
        place.parent.mkdir(parents=True, exist_ok=True)
        return retrying(lambda: file.rename(place))

    def drop_lock(self) -> None:
        """Only for a complete run: whoever takes a new lock on it finds nothing to do."""
        with suppress(OSError):
            (self.path / LOCK).unlink()
