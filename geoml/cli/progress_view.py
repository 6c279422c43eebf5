"""Progress as a bar with the time left."""

from rich import progress as bars

from geoml.cli.terminal import console
from geoml.study.progress import Progress


class ProgressBar(Progress):
    """Use as a context manager."""

    def __init__(self) -> None:
        self._bar = bars.Progress(
            bars.TextColumn("{task.description}", markup=False),
            bars.BarColumn(bar_width=30),
            bars.TaskProgressColumn(),
            bars.TimeElapsedColumn(),
            bars.TimeRemainingColumn(),
            bars.TextColumn("left"),
            console=console,
            transient=True,
            refresh_per_second=4,
            disable=not console.is_terminal,
        )
        self._task = self._bar.add_task("Fitting", total=None)

    def __enter__(self) -> "ProgressBar":
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.stop()

    def begin(self, seconds: float) -> None:
        self._bar.update(self._task, total=seconds)

    def advance(self, seconds: float) -> None:
        self._bar.advance(self._task, seconds)

    def stage(self, description: str) -> None:
        self._bar.update(self._task, description=description)
