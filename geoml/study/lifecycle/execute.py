"""Starting a run and resuming one. Resuming replays the study, with its finished fits from the checkpoint.

The caller keeps BLAS to one thread.
"""

from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from geoml.engine import signals
from geoml.engine.allocation import allowed_cores
from geoml.errors import UserError
from geoml.runs.folder import Run
from geoml.runs.layout import INFO
from geoml.runs.lock import locked
from geoml.runs.writer import new_folder, remove_folder
from geoml.study.fitting.planning import estimated_seconds
from geoml.study.fitting.progress import Progress
from geoml.study.fitting.tasks import WorkerTable
from geoml.study.fitting.workers import open_engine
from geoml.study.lifecycle.opening import opening_files, saved_study
from geoml.study.lifecycle.opening_info import opening_info
from geoml.study.lifecycle.requeue import reclaim
from geoml.study.lifecycle.session import RunSession
from geoml.study.prepare import Study


@dataclass(frozen=True)
class Options:
    """How to run. None of it changes a table."""

    jobs: int | None = None
    report: bool = True
    scheduler: str | None = None  # Dask's: an address or a file

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise UserError(f"jobs must be 1 or more, not {self.jobs}.")


def start(study: Study, out: Path, options: Options, progress: Progress) -> Run:
    files = opening_files(study)
    info = opening_info(study, files, options.report)

    def claim(lock: ExitStack) -> tuple[Path, bool]:
        if folder := reclaim(out, info, lock):
            return folder, False
        folder = new_folder(out, info.name, files | {INFO: info.to_bytes()})
        try:
            lock.enter_context(locked(folder))
        except UserError:
            remove_folder(folder)
            raise
        return folder, True

    return _carry_out(study, claim, options, progress)


def resume(folder: Path, options: Options, progress: Progress) -> Run:
    run = Run(folder)
    if run.status == "complete":
        progress.opened(folder)
        progress.warn("The run is complete already: there is nothing to resume.")
        return run

    def claim(lock: ExitStack) -> tuple[Path, bool]:
        lock.enter_context(locked(folder))
        return folder, False

    return _carry_out(saved_study(run), claim, options, progress)


def _carry_out(
    study: Study, claim: Callable[[ExitStack], tuple[Path, bool]], options: Options, progress: Progress
) -> Run:
    """`claim` gives the folder, locked, and whether it is new."""
    cores, seconds = options.jobs or allowed_cores(), estimated_seconds(study)
    # Before the folder: a scheduler that does not answer leaves none, and no worker inherits its lock.
    engine = open_engine(_rows(study), seconds, options.jobs, cores, options.scheduler)
    with ExitStack() as lock, ExitStack() as held, closing(engine):
        # A signal waits until there is a folder in which it can be recorded.
        with signals.deferred():
            folder, new = claim(lock)
            progress.opened(folder)
            attempt = held.enter_context(RunSession(folder, lock, new, progress))
        if attempt.begin():
            if not attempt.fitted:
                attempt.fit(study, engine, seconds)
            engine.close()
            attempt.finish(options.report, cores)
    return Run(folder)


def _rows(study: Study) -> WorkerTable:
    table, schema = study.table, study.table.schema
    grouped = table.groups is not None
    return WorkerTable(
        table.X,
        table.y,
        schema.inputs,
        schema.target.name,
        study.partition.blocks,
        grouped,
        table.file_rows,
        schema.scale,
    )
