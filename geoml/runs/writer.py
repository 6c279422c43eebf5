"""Writing a run folder."""

import io
import json
import re
import shutil
from collections.abc import Mapping
from contextlib import suppress
from copy import copy
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from geoml.data.write import write_csv
from geoml.errors import UserError
from geoml.files import temporary_name, write_whole
from geoml.records import Record
from geoml.runs import bundle
from geoml.runs.checkpoint import CHECKPOINT
from geoml.runs.layout import INFO, MODELS, TABLES, checksum
from geoml.runs.lock import LOCK

Files = dict[str, bytes]  # by path within the folder

_LONGEST_NAME = 50


def csv_bytes(frame: pd.DataFrame) -> bytes:
    text = io.StringIO(newline="")
    write_csv(frame, text)
    return text.getvalue().encode()


def spec_bytes(spec: Mapping[str, Any]) -> bytes:
    return yaml.safe_dump(
        spec, sort_keys=False, allow_unicode=True, default_flow_style=None, width=100
    ).encode()


def table_file(name: str, frame: pd.DataFrame, synthetic: bool) -> Files:
    # A table is often copied away from its folder, so each says it for itself.
    return {f"{TABLES}/{name}.csv": csv_bytes(frame.assign(synthetic=True) if synthetic else frame)}


def record_files(name: str, record: Record) -> Files:
    text, arrays = bundle.encode(record)
    return {f"{MODELS}/{name}.json": text, f"{MODELS}/{name}.npz": arrays}


def checksums(files: Files) -> dict[str, str]:
    return {member: checksum(content) for member, content in files.items()}


def changed(folder: Path, expected: Mapping[str, str]) -> list[Path]:
    """The files that are missing, or that have another checksum."""
    return [
        file
        for member, recorded in expected.items()
        if not (file := folder / member).is_file() or checksum(file.read_bytes()) != recorded
    ]


def folder_suffix(name: str) -> str:
    """What follows the time in the name of a study's folders."""
    return "_" + re.sub(r"[^\w.-]+", "_", name)[:_LONGEST_NAME].rstrip(".")


def new_folder(out: Path, info: Mapping[str, Any], files: Files) -> Path:
    """The folder appears with these files in it, or not at all: one that exists can be resumed."""
    wanted = out / f"{datetime.now():%Y%m%d-%H%M%S}{folder_suffix(info['name'])}"
    hidden = temporary_name(wanted)
    try:
        out.mkdir(parents=True, exist_ok=True)
        hidden.mkdir()
    except OSError as error:
        raise UserError(f"No run folder can be made in {out}: {error.strerror}.") from None
    try:
        for member, content in (files | {INFO: _info_bytes(info)}).items():
            (hidden / member).parent.mkdir(exist_ok=True)
            (hidden / member).write_bytes(content)
        return _claim(hidden, wanted)
    except OSError as error:
        error.filename = str(out)
        raise
    finally:
        shutil.rmtree(hidden, ignore_errors=True)


def _claim(hidden: Path, wanted: Path) -> Path:
    """Renaming is atomic, also on a shared file system, and fails where another run has the name."""
    folder, numbers = wanted, count(2)
    while True:
        try:
            return hidden.rename(folder)
        except OSError:
            if not folder.exists():
                raise
        folder = wanted.with_name(f"{wanted.name}_{next(numbers)}")


def _info_bytes(info: Mapping[str, Any]) -> bytes:
    return (json.dumps(info, indent=2, ensure_ascii=False, allow_nan=False) + "\n").encode()


class RunWriter:
    """For whoever holds the folder's lock."""

    def __init__(self, path: Path, info: dict[str, Any]) -> None:
        self.path, self.info = path, copy(info)

    def update(self, **facts: Any) -> None:
        """Change run.json."""
        write_whole(self.path / INFO, _info_bytes(self.info | facts))
        self.info |= facts

    def write(self, files: Files) -> None:
        for member, content in files.items():
            write_whole(self.path / member, content)

    def drop_checkpoint(self) -> None:
        with suppress(FileNotFoundError):
            shutil.rmtree(self.path / CHECKPOINT)

    def drop_lock(self) -> None:
        """Only for a complete run: whoever takes a new lock on it finds nothing to do."""
        with suppress(OSError):
            (self.path / LOCK).unlink()
