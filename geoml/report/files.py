"""Saving the report's files, but never over one that somebody has edited."""

from pathlib import Path

from geoml.errors import listed
from geoml.runs.ledger import Ledger


class ReportFiles:
    def __init__(self, run_folder: Path, force: bool = False) -> None:
        self._ledger = Ledger(run_folder, "report")
        self._force = force
        self._kept: list[str] = []

    def save(self, member: str, content: bytes) -> None:
        """`member` is the file's path within the run folder."""
        if not self._force and self._ledger.would_lose(member, content):
            self._kept.append(member)
        else:
            self._ledger.write(member, content)

    def notices(self) -> list[str]:
        if not self._kept:
            return []
        names = listed(sorted(self._kept, key=lambda member: "/" in member), 4)
        return [
            f"Not drawn again: {names}. A file that was edited, or that geoml 0.1 drew, is kept as it is. "
            "`geoml report RUN --force` replaces it."
        ]
