"""Writing a run folder."""

import hashlib
import json
import re
from collections.abc import Mapping
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from geoml.data.write import write_csv
from geoml.errors import UserError
from geoml.files import replacing, write_whole
from geoml.plain import Plain
from geoml.runs import bundle
from geoml.runs.layout import DATA, FORMAT, INFO, MODELS, SPEC, TABLES

_LONGEST_NAME = 50


def new_folder(out: Path, name: str) -> Path:
    """mkdir is atomic, also on a shared file system, so runs that start together cannot collide."""
    safe = re.sub(r"[^\w.-]+", "_", name)[:_LONGEST_NAME].rstrip(".")
    stem = f"{datetime.now():%Y%m%d-%H%M%S}_{safe}"
    try:
        out.mkdir(parents=True, exist_ok=True)
        for attempt in count(1):
            folder = out / (stem if attempt == 1 else f"{stem}_{attempt}")
            try:
                folder.mkdir()
            except FileExistsError:
                continue
            break
    except OSError as error:
        raise UserError(f"No run folder can be made in {out}: {error.strerror}.") from None
    return folder


class RunWriter:
    def __init__(self, path: Path, info: Mapping[str, Any]) -> None:
        self.path = path
        self.info: dict[str, Any] = {"format": FORMAT, "status": "running", "checksums": {}, **info}

    def update(self, **facts: Any) -> None:
        """Change run.json."""
        self.info |= facts
        text = json.dumps(self.info, indent=2, ensure_ascii=False, allow_nan=False)
        write_whole(self.path / INFO, f"{text}\n".encode())

    def write_spec(self, spec: Mapping[str, Any]) -> None:
        text = yaml.safe_dump(spec, sort_keys=False, allow_unicode=True, default_flow_style=None, width=100)
        write_whole(self.path / SPEC, text.encode())

    def write_data(self, frame: pd.DataFrame) -> str:
        """Returns the file's SHA-256."""
        self._write_csv(frame, self.path / DATA)
        return hashlib.sha256((self.path / DATA).read_bytes()).hexdigest()

    def write_table(self, name: str, frame: pd.DataFrame) -> None:
        (self.path / TABLES).mkdir(exist_ok=True)
        # A table is often copied away from its folder, so each says it for itself.
        labelled = frame.assign(synthetic=True) if self.info["data"]["synthetic"] else frame
        self._write_csv(labelled, self.path / TABLES / f"{name}.csv")

    def write_record(self, name: str, record: Plain) -> None:
        """Into models/. Its checksums reach run.json with the next `update`."""
        (self.path / MODELS).mkdir(exist_ok=True)
        for suffix, content in zip(("json", "npz"), bundle.encode(record), strict=True):
            write_whole(self.path / MODELS / f"{name}.{suffix}", content)
            self.info["checksums"][f"{MODELS}/{name}.{suffix}"] = hashlib.sha256(content).hexdigest()

    @staticmethod
    def _write_csv(frame: pd.DataFrame, path: Path) -> None:
        with replacing(path) as temporary:
            write_csv(frame, temporary)
