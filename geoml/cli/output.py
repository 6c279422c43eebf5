"""Where a command's answer goes: to standard output, or to files, without loss of anything of the user's."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from geoml.data.write import spreadsheet_bytes, workbook_bytes, write_csv
from geoml.errors import UserError
from geoml.runs.folder import Folder
from geoml.runs.layout import INFO
from geoml.runs.ledger import Ledger
from geoml.runs.targets import enclosing_run, open_any

_OTHER_WORKBOOKS = (".xlsm", ".xls", ".ods")


@dataclass(frozen=True)
class Output:
    """Replaces only what the same command wrote earlier, unless it is forced."""

    command: str
    force: bool
    runs: Sequence[Folder]  # those that the command reads
    table: Path | None = None  # the one that it reads

    def deliver_csv(self, frame: pd.DataFrame, path: Path | None) -> None:
        if path is None or str(path) == "-":
            sys.stdout.reconfigure(encoding="utf-8", newline="")  # type: ignore[union-attr]
            write_csv(frame, sys.stdout)
        elif path.is_fifo() or path.is_char_device():
            write_csv(frame, path)  # renaming would replace the pipe or the device itself
        elif path.suffix.lower() == ".xlsx":
            self.write({path: workbook_bytes(frame)})
        elif path.suffix.lower() in _OTHER_WORKBOOKS:
            raise UserError(
                f"--output {path} is not written so: name it {path.stem}.csv or {path.stem}.xlsx."
            )
        else:
            self.write({path: spreadsheet_bytes(frame)})

    def write(self, files: Mapping[Path, bytes]) -> None:
        """If one of the files is refused, none is written."""
        for path, content in files.items():
            self._check(path, content)
        for path, content in files.items():
            file = path.resolve()
            Ledger(file.parent, self.command).write(file.name, content)

    def _check(self, path: Path, content: bytes) -> None:
        file = path.resolve()
        if file.is_dir() or not file.parent.is_dir():
            raise UserError(f"--output {path} must name a file in a folder that exists.")
        if any(_is_same(file, member) for run in self.runs for member in _members(run)):
            raise UserError(f"{path} is a file of the run, which would no longer open. Choose another name.")
        if self.force:
            return
        advice = "Choose another --output, or add --force to replace it."
        if self.table and _is_same(file, self.table):
            raise UserError(f"{path} is the table that this command reads. {advice}")
        if Ledger(file.parent, self.command).would_lose(file.name, content):
            raise UserError(
                f"{path} was not written by `geoml {self.command}`, or has changed since. {advice}"
            )


def picture_and_table(output: Path | None, stem: str, option: str) -> tuple[Path, Path]:
    """The files of a figure and of its numbers. In a folder, they are named `stem`."""
    from geoml.report.style import FORMATS

    picture = output or Path()
    if picture.is_dir():
        picture /= f"{stem}.png"
    if picture.suffix.lower() == ".csv":
        picture = picture.with_suffix(".png")
    if picture.suffix[1:].lower() not in FORMATS or not picture.parent.is_dir():
        raise UserError(
            f"{option} {output} must name a .png, .svg or .pdf file, or a .tiff or .eps, "
            "in a folder that exists."
        )
    return picture, picture.with_suffix(".csv")


def _members(run: Folder) -> list[Path]:
    """With those of every other target of the same run."""
    whole = open_any(enclosing_run(run.path) or run.path)
    folders = [whole, *whole.targets.values()]
    return [each.path / member for each in folders for member in (INFO, *each.metadata.checksums)]


def _is_same(file: Path, other: Path) -> bool:
    return file.exists() and other.exists() and file.samefile(other)
