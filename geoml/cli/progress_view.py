"""Progress: a bar on a terminal, and anywhere else the log's lines."""

import sys
from contextlib import suppress
from pathlib import Path

from geoml.cli.terminal import console, show_notices
from geoml.study.fitting.progress import Progress


class QuietProgress(Progress):
    folder: Path | None = None

    def opened(self, folder: Path) -> None:
        self.folder = folder

    def warn(self, text: str) -> None:
        show_notices([text])

    def close(self) -> None:
        pass


class LogLines(QuietProgress):
    def line(self, text: str) -> None:
        # A reader that went away is no reason to lose the run.
        with suppress(OSError):
            print(text, file=sys.stderr, flush=True)


class ProgressBar(QuietProgress):
    def __init__(self) -> None:
        from rich import progress as bars

        self._bar = bars.Progress(
            bars.TextColumn("{task.description}", markup=False),
            bars.BarColumn(bar_width=20),
            bars.TaskProgressColumn(),
            bars.TimeElapsedColumn(),
            bars.TextColumn("{task.fields[left]}"),
            console=console,
            transient=True,
            auto_refresh=False,  # its thread would keep workers from being forked
            redirect_stdout=False,
        )
        self._task = self._bar.add_task("", total=1, left="")

    def show(self, stage: str, share: float, left: str) -> None:
        self._bar.start()
        self._bar.update(self._task, description=stage, completed=share, left=left, refresh=True)

    def close(self) -> None:
        if self._bar.live.is_started:
            self._bar.stop()


def progress_view(quiet: bool) -> QuietProgress:
    if quiet:
        return QuietProgress()
    # CI systems ask for colour with FORCE_COLOR, and still cannot redraw a line.
    return ProgressBar() if sys.stderr.isatty() and console.is_interactive else LogLines()
