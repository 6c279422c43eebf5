"""What a run tells whoever is watching, and its log."""

import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from pathlib import Path

from geoml.engine.ticker import ticking

LOG = "run.log"

# A line comes after a tenth of the time so far, within these limits: a day's log stays readable.
_LEAST_PAUSE, _LONGEST_PAUSE = 5.0, 300.0


class Progress:
    """This base listens to nothing. `show` and `line` may be called from another thread."""

    def opened(self, folder: Path) -> None:
        """The run's folder is known."""

    def show(self, stage: str, share: float, left: str) -> None:
        """How things stand, several times a second."""

    def line(self, text: str) -> None:
        """A line of the log."""

    def warn(self, text: str) -> None:
        """Something that cannot wait for the results."""


class Journal:
    """Keeps the tally of work done, writes run.log and passes both on."""

    def __init__(self, folder: Path, progress: Progress) -> None:
        self._file, self._progress = folder / LOG, progress
        self._began = self._said_at = time.monotonic()
        self._stage = ""
        self._total = self._done = self._restored = 0.0

    def say(self, text: str) -> None:
        self._progress.line(self.record(text))

    def warn(self, text: str) -> None:
        self.record(text)
        self._progress.warn(text)

    def record(self, text: str) -> str:
        """Into the log alone. A full disk is reported by the files that matter."""
        line = f"{datetime.now():%Y-%m-%d %H:%M:%S} {text}"
        with suppress(OSError), self._file.open("a", encoding="utf-8", errors="replace") as file:
            file.write(line + "\n")
        return line

    def record_error(self, error: BaseException) -> None:
        self.record("Failed.\n" + "".join(traceback.format_exception(error)).rstrip())

    def advance(self, seconds: float, restored: bool) -> None:
        """That much of the estimate is done."""
        self._done += seconds
        self._restored += seconds if restored else 0

    def stage(self, stage: str) -> None:
        now = time.monotonic()
        # The estimate is rough, so the end is not announced before it comes.
        share = min(self._done / self._total, 0.99) if self._total else 0.0
        fresh = self._done - self._restored
        seconds = (now - self._began) * (self._total - self._done) / fresh if fresh else 0
        left = f"about {timedelta(seconds=round(seconds))} left" if seconds >= 1 else ""
        self._progress.show(stage, share, left)
        pause = min(max(_LEAST_PAUSE, (now - self._began) / 10), _LONGEST_PAUSE)
        if stage != self._stage:
            self.say(stage)
        elif now - self._said_at >= pause:
            self.say(f"{stage}: {100 * share:.0f} %{', ' * bool(left)}{left}")
        else:
            return
        self._stage, self._said_at = stage, now

    @contextmanager
    def following(self, seconds: float, describe: Callable[[], str]) -> Iterator[None]:
        """Report on work of that estimated length for as long as the block runs."""
        self._total = seconds
        self.stage(describe())
        with ticking(0.25, lambda: self.stage(describe())):
            yield
        self._done = self._restored = seconds
