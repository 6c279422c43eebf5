"""Time a whole process, as a user would see it."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

GEOML = Path(sys.executable).with_name("geoml")
ROOT = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Measured:
    wall: float
    cpu: float  # user and system, with the children that it waited for
    peak_mb: float  # of its largest process
    stdout: str


def measure(
    command: Sequence[object],
    *,
    cores: int | None = None,
    cwd: Path | None = None,
    statuses: Sequence[int] = (0,),
) -> Measured:
    """Run `command` on the first `cores` cores. Any other exit status raises, with what the command said."""

    def pin() -> None:
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])

    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        start = time.perf_counter()
        words = [str(word) for word in command]
        process = subprocess.Popen(words, stdout=out, stderr=err, cwd=cwd, preexec_fn=pin if cores else None)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        if process.returncode not in statuses:
            raise RuntimeError(f"{' '.join(words)} exited with {process.returncode}:\n{err.read()}")
        return Measured(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, out.read())


def median_of(repeats: int, command: Sequence[object], *, cores: int | None = None) -> Measured:
    """The run with the median wall time."""
    return sorted((measure(command, cores=cores) for _ in range(repeats)), key=lambda run: run.wall)[
        repeats // 2
    ]
