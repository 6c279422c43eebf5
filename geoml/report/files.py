"""Saving the report's files, but never over one that somebody has edited."""

from pathlib import Path

from geoml.errors import listed
from geoml.runs.folder import Run
from geoml.runs.ledger import Ledger


class ReportFiles:
    def __init__(self, run_folder: Path, force: bool = False) -> None:
        self._folder = run_folder
        self._root = run_folder
        self._ledger = Ledger(run_folder, "report")
        self._force = force
        self._kept: list[str] = []
        self._spared: list[str] = []

    def save(self, member: str, content: bytes, partial: bool = False) -> None:
        """`member` is the file's path within the run folder. A `partial` one replaces no earlier file."""
        file = self._folder / member
        name = file.relative_to(self._root).as_posix()
        if self._force:
            self._ledger.write(member, content)
        elif partial and file.is_file():
            self._spared.append(name)
        elif self._ledger.would_lose(member, content):
            self._kept.append(name)
        else:
            self._ledger.write(member, content)

    def of(self, run: Run) -> "ReportFiles":
        """For one target's folder, which has a ledger of its own. Its kept files are named here too."""
        files = ReportFiles(run.path, self._force)
        files._root = self._root
        files._kept = self._kept
        files._spared = self._spared
        return files

    def notices(self) -> list[str]:
        reasons = {
            "A file that was edited, or that geoml 0.1 drew, is kept as it is.": self._kept,
            "A file is kept as it is where the new one would lack parts.": self._spared,
        }
        return [
            f"Not drawn again: {listed(sorted(names, key=lambda name: '/' in name), 4)}. {reason} "
            "`geoml report RUN --force` replaces it."
            for reason, names in reasons.items()
            if names
        ]
