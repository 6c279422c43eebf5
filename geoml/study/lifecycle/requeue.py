"""Finding the run that a job began before its scheduler requeued it."""

from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from geoml.errors import UserError
from geoml.runs.folder import Run
from geoml.runs.info import FolderInfo
from geoml.runs.lock import locked
from geoml.runs.targets import MultiRun, open_any
from geoml.runs.writer import RunWriter, folder_suffix


def reclaim(out: Path, info: FolderInfo, locks: ExitStack) -> Path | None:
    """The folder, locked. It takes this restart's count, so the same command again is another run."""
    if not (info.job and info.job.restart):
        return None
    for run in sorted(_earlier_runs(out, info), key=lambda run: (run.metadata.started, run.path)):
        with suppress(UserError), ExitStack() as lock:
            lock.enter_context(locked(run.path))
            # Another command of this job may have been quicker.
            saved = open_any(run.path).metadata
            if _is_earlier(saved, info):
                RunWriter(run.path, saved).update(job=info.job)
                locks.push(lock.pop_all())
                return run.path
    return None


def _earlier_runs(out: Path, info: FolderInfo) -> Iterator[Run | MultiRun]:
    for folder in out.glob(f"[0-9]*{folder_suffix(info.name)}*"):
        # Others' folders may be damaged, or closed to us.
        with suppress(UserError, OSError):
            run = open_any(folder)
            if _is_earlier(run.metadata, info):
                yield run


def _is_earlier(saved: FolderInfo, info: FolderInfo) -> bool:
    if not (saved.job and info.job):
        return False
    same_command = (saved.format, saved.stamp, saved.report) == (info.format, info.stamp, info.report)
    return same_command and saved.job.id == info.job.id and saved.job.restart < info.job.restart
