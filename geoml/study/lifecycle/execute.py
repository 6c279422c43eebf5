"""Starting a run and resuming one. Resuming replays the study, with its finished fits from the checkpoint.

The caller keeps BLAS to one thread.
"""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from geoml.engine import signals
from geoml.engine.allocation import allowed_cores
from geoml.engine.base import Engine
from geoml.errors import UserError
from geoml.models import KINDS
from geoml.optimizers import ALGORITHMS
from geoml.plugins.registry import for_workers
from geoml.runs.folder import Run
from geoml.runs.layout import INFO
from geoml.runs.lock import locked
from geoml.runs.writer import new_folder, remove_folder
from geoml.spec.candidates import libraries_of, named_optimizers
from geoml.study.fitting.planning import estimated_seconds
from geoml.study.fitting.progress import Progress
from geoml.study.fitting.tasks import WorkerTable
from geoml.study.fitting.workers import open_engine
from geoml.study.lifecycle.opening import opening_files, saved_study
from geoml.study.lifecycle.opening_info import opening_info
from geoml.study.lifecycle.requeue import reclaim
from geoml.study.lifecycle.session import RunSession
from geoml.study.prepare import Study

# Puts the lock of a run's folder on the stack. Returns the folder, and whether it is new.
LockFolder = Callable[[ExitStack], tuple[Path, bool]]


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

    def lock_folder(lock: ExitStack) -> tuple[Path, bool]:
        if folder := reclaim(out, info, lock):
            return folder, False
        folder = new_folder(out, info.name, files | {INFO: info.to_bytes()})
        try:
            lock.enter_context(locked(folder))
        except UserError:
            remove_folder(folder)
            raise
        return folder, True

    return _run_alone(study, lock_folder, options, progress)


def resume(folder: Path, options: Options, progress: Progress) -> Run:
    run = Run(folder)
    if run.status == "complete":
        say_complete(folder, progress)
        return run
    return _run_alone(saved_study(run), partial(lock_existing, folder, False), options, progress)


def say_complete(folder: Path, progress: Progress) -> None:
    progress.opened(folder)
    progress.warn("The run is complete already: there is nothing to resume.")


def lock_existing(folder: Path, new: bool, lock: ExitStack) -> tuple[Path, bool]:
    lock.enter_context(locked(folder))
    return folder, new


def _run_alone(study: Study, lock_folder: LockFolder, options: Options, progress: Progress) -> Run:
    seconds = estimated_seconds(study)
    # Before the folder: a scheduler that does not answer leaves none, and no worker inherits its lock.
    with closing(engine_for([study], seconds, options)) as engine:
        return run_in_folder(study, lock_folder, engine, seconds, options, progress)


def engine_for(studies: Sequence[Study], seconds: float, options: Options) -> Engine:
    """`seconds` is the estimate for all of their fits."""
    tables = {study.table.schema.target.name: _worker_table(study) for study in studies}
    libraries = [library for study in studies for library in libraries_of(study.spec)]
    cores = options.jobs or allowed_cores()
    engine = open_engine(tables, seconds, options.jobs, cores, options.scheduler, libraries)
    if any(map(_plugin_names, studies)):
        engine.side_by_side = False  # a user's code is not known to be safe in threads
    return engine


def run_in_folder(
    study: Study,
    lock_folder: LockFolder,
    engine: Engine,
    seconds: float,
    options: Options,
    progress: Progress,
) -> Run:
    with ExitStack() as lock, ExitStack() as sessions:
        # A signal waits until there is a folder in which it can be recorded.
        with signals.deferred():
            folder, new = lock_folder(lock)
            progress.opened(folder)
            session = sessions.enter_context(RunSession(folder, lock, new, progress))
        if session.begin():
            if not session.fitted:
                session.fit(study, engine, seconds)
            if options.report:
                engine.close()  # the report has helpers of its own
            session.finish(options.report, options.jobs or allowed_cores())
    return Run(folder)


def _worker_table(study: Study) -> WorkerTable:
    table = study.table
    schema = table.schema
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
        schema.filled_by("model"),
        plugins=for_workers(_plugin_names(study)),
    )


def _plugin_names(study: Study) -> set[str]:
    kinds = {str(entry.kind) for entry in study.spec.entries.values()}
    optimizers = {optimizer.name for _, optimizer in named_optimizers(study.spec)}
    return (kinds - KINDS.keys()) | (optimizers - ALGORITHMS.keys())
