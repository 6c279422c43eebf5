"""Finding the run that a job began before its scheduler requeued it."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from geoml.errors import UserError
from geoml.runs.folder import Run
from geoml.runs.lock import locked
from geoml.runs.writer import RunWriter, folder_suffix
from geoml.study.lifecycle.opening import stamp_of


def reclaim(out: Path, info: Mapping[str, Any], locks: ExitStack) -> Path | None:
    """The folder, locked. It takes this restart's count, so the same command again is another run."""
    if not (info["job"] and info["job"]["restart"]):
        return None
    for run in sorted(_earlier_runs(out, info), key=lambda run: (run.info["started"], run.path)):
        with suppress(UserError), ExitStack() as lock:
            lock.enter_context(locked(run.path))
            # Another command of this job may have been quicker.
            if _is_earlier(saved := Run(run.path).info, info):
                RunWriter(run.path, saved).update(job=info["job"])
                locks.push(lock.pop_all())
                return run.path
    return None


def _earlier_runs(out: Path, info: Mapping[str, Any]) -> Iterator[Run]:
    for folder in out.glob(f"[0-9]*{folder_suffix(info['name'])}*"):
        # Others' folders may be damaged, or closed to us.
        with suppress(UserError, OSError):
            if _is_earlier((run := Run(folder)).info, info):
                yield run


def _is_earlier(saved: Mapping[str, Any], info: Mapping[str, Any]) -> bool:
    job = saved.get("job")
    return bool(
        job
        and job["id"] == info["job"]["id"]
        and job["restart"] < info["job"]["restart"]
        and stamp_of(saved) == stamp_of(info)
        and saved["report"] == info["report"]
    )
