"""What a run tells whoever is watching, and its log."""

import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from pathlib import Path

from geoml.engine.ticker import ticking
from geoml.wording import percent

LOG = "run.log"

# A line comes after a tenth of the time so far, within these limits: a day's log stays readable.
_PAUSE_SHARE = 0.1
_LEAST_PAUSE = 5.0
_LONGEST_PAUSE = 300.0
_TICK_SECONDS = 0.25
# The estimate is rough, so the end is not announced before it comes.
_MOST_SHARE_SHOWN = 0.99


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
        self._file = folder / LOG
        self._progress = progress
        self._began = time.monotonic()
        self._said_at = self._began
        self._stage = ""
        # In estimated seconds of work. What is restored from the checkpoint counts as done too.
        self._total = 0.0
        self._done = 0.0
        self._restored = 0.0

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
        if restored:
            self._restored += seconds

    def stage(self, stage: str) -> None:
        now = time.monotonic()
        elapsed = now - self._began
        share = min(self._done / self._total, _MOST_SHARE_SHOWN) if self._total else 0.0
        left = self._time_left(elapsed)
        self._progress.show(stage, share, left)
        pause = min(max(_LEAST_PAUSE, _PAUSE_SHARE * elapsed), _LONGEST_PAUSE)
        if stage != self._stage:
            self.say(stage)
        elif now - self._said_at >= pause:
            done = f"{stage}: {percent(share)}"
            self.say(f"{done}, {left}" if left else done)
        else:
            return
        self._stage = stage
        self._said_at = now

    def _time_left(self, elapsed: float) -> str:
        """At the pace of this attempt's own work. Nothing if that is unknown, or under a second."""
        fresh = self._done - self._restored
        seconds = elapsed * (self._total - self._done) / fresh if fresh else 0
        return f"about {timedelta(seconds=round(seconds))} left" if seconds >= 1 else ""

    @contextmanager
    def following(self, seconds: float, describe: Callable[[], str]) -> Iterator[None]:
        """Report on work of that estimated length for as long as the block runs."""
        self._total = seconds
        self.stage(describe())
        with ticking(_TICK_SECONDS, lambda: self.stage(describe())):
            yield
        self._done = seconds
        self._restored = seconds
