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

    def save(self, member: str, content: bytes) -> None:
        """`member` is the file's path within the run folder."""
        if not self._force and self._ledger.would_lose(member, content):
            self._kept.append((self._folder / member).relative_to(self._root).as_posix())
        else:
            self._ledger.write(member, content)

    def of(self, run: Run) -> "ReportFiles":
        """For one target's folder, which has a ledger of its own. Its kept files are named here too."""
        files = ReportFiles(run.path, self._force)
        files._root = self._root
        files._kept = self._kept
        return files

    def notices(self) -> list[str]:
        if not self._kept:
            return []
        names = listed(sorted(self._kept, key=lambda member: "/" in member), 4)
        return [
            f"Not drawn again: {names}. A file that was edited, or that geoml 0.1 drew, is kept as it is. "
            "`geoml report RUN --force` replaces it."
        ]
