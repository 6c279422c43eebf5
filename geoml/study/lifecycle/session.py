"""One process's work in a run folder whose lock it holds: what is written when, and the run's status."""

import time
from contextlib import ExitStack, suppress
from pathlib import Path

import pandas as pd

from geoml.data.write import csv_bytes
from geoml.engine import signals
from geoml.engine.base import Engine
from geoml.engine.versions import library_versions, version_changes
from geoml.errors import UserError
from geoml.files import remove_leftovers
from geoml.runs.checkpoint import Checkpoint, drop_checkpoint
from geoml.runs.checksums import changed_files
from geoml.runs.folder import Run
from geoml.runs.info import Timings
from geoml.runs.writer import RunWriter, checksums, record_files, remove_folder, table_file
from geoml.shell import quoted
from geoml.study.fitting.progress import Journal, Progress
from geoml.study.fitting.workers import Workers
from geoml.study.lifecycle.opening import OPENING_TABLES
from geoml.study.prepare import Study
from geoml.study.results.run_study import run_study

TIMINGS = "timings.csv"


class RunSession:
    """Use as a context manager: whatever ends it early gets into run.json, with a note on how to go on."""

    def __init__(self, folder: Path, lock: ExitStack, new: bool, progress: Progress) -> None:
        self._lock = lock
        self._writer = RunWriter(folder, Run(folder).metadata)
        self._new = new
        self._journal = Journal(folder, progress)

    def __enter__(self) -> "RunSession":
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        # Windows deletes no file that is open, so the lock is closed first.
        if self._writer.info.status == "complete":
            self._lock.close()
            self._writer.drop_lock()
        elif self._was_refused(error):
            self._lock.close()
            remove_folder(self._writer.path)
        elif error:
            # On a full disk the status stays `running`, which can be resumed all the same.
            with suppress(OSError):
                self._record_failure(error)
            error.add_note(f"To go on from here: geoml resume {quoted(self._writer.path)}")

    def _was_refused(self, error: BaseException | None) -> bool:
        """A new run that ends in a user's mistake has nothing in it to keep or to resume."""
        return isinstance(error, UserError) and self._new and not self.fitted and not signals.received()

    @property
    def fitted(self) -> bool:
        """The tables and the models are saved and sound, and only the report can be missing."""
        info = self._writer.info
        return info.headline is not None and not changed_files(self._writer.path, info.checksums)

    def begin(self) -> bool:
        """Whether there is anything to do."""
        if self._writer.info.status == "complete":
            return False
        if self._new:
            self._journal.say(f"Started {self._writer.path.name}")
        else:
            self._journal.say(f"Resuming {self._writer.path.name}")
            self._take_over()
        return True

    def _take_over(self) -> None:
        info = self._writer.info
        remove_leftovers(self._writer.path)
        notices = []
        if changes := version_changes(info.versions, library_versions(info.versions)):
            notice = (
                f"Resumed under other library versions: {changes}. Figures can differ from an unbroken run's."
            )
            self._journal.warn(notice)
            notices.append(notice)
        # A table that a crash tore cannot be told from one that the user edited, so neither is lost.
        for file in filter(Path.exists, changed_files(self._writer.path, info.checksums)):
            place = self._writer.set_aside(file)
            self._journal.warn(
                f"{file} is not as the run wrote it, and is made again. It is kept as {place}."
            )
        self._writer.update(
            status="running", error=None, attempts=info.attempts + 1, notices=self._notices_with(notices)
        )

    def fit(self, study: Study, engine: Engine, estimated_seconds: float) -> None:
        began = time.perf_counter()
        checkpoint = Checkpoint(self._writer.path, self._writer.info.stamp)
        workers = Workers(engine, study.table.schema.target.name, checkpoint, self._journal)
        with checkpoint.saving(), self._journal.following(estimated_seconds, engine.describe):
            results = run_study(study, workers)
            signals.check()
            times = pd.DataFrame(workers.timings)
            files = record_files("models", results.models)
            if results.sites:
                files |= record_files("sites", results.sites)
            for name, frame in results.tables.items():
                files |= table_file(name, frame, study.spec.dataset.synthetic)
            self._writer.write(files | {TIMINGS: csv_bytes(times)})
        if restored := int(times["restored"].sum()):
            self._journal.say(f"{restored:,} of {len(times):,} tasks came from the checkpoint")
        self._writer.update(
            parts=results.parts,
            choosing_parts=results.choosing_parts,
            headline=results.headline,
            checks=results.checks,
            checksums=self._writer.info.checksums | checksums(files),
            tables=[*OPENING_TABLES, *results.tables],
            notices=self._notices_with([*results.notices, *engine.notices]),
            timings=Timings(
                engine=engine.name,
                jobs=engine.workers,
                study_seconds=round(time.perf_counter() - began, 3),
                fitting_seconds=round(workers.seconds, 3),
                checkpoint_seconds=round(checkpoint.seconds, 3),
            ),
        )

    def finish(self, report: bool, cores: int) -> None:
        drop_checkpoint(self._writer.path)
        notices = []
        report_seconds = None
        if report and self._writer.info.report:
            from geoml.report.build import write_report

            self._journal.stage("Drawing the report")
            began = time.perf_counter()
            notices = write_report(Run(self._writer.path), cores)
            report_seconds = round(time.perf_counter() - began, 3)
        signals.check()
        for result in self._writer.info.checks:
            outcome = "passed" if result.passed else "failed"
            value = "undefined" if result.value is None else result.value
            self._journal.record(f"Check {outcome}: {result.check}. It is {value}.")
        self._journal.say("Finished")
        timings = self._writer.info.timings
        if timings:
            timings = timings.model_copy(update={"cores": cores, "report_seconds": report_seconds})
        self._writer.update(status="complete", notices=self._notices_with(notices), timings=timings)

    def _record_failure(self, error: BaseException) -> None:
        if signals.received() or isinstance(error, KeyboardInterrupt):
            self._journal.record("Interrupted")
            self._writer.update(status="interrupted")
        else:
            self._journal.record_error(error)
            self._writer.update(status="failed", error=f"{type(error).__name__}: {error}")

    def _notices_with(self, notices: list[str]) -> list[str]:
        return list(dict.fromkeys([*self._writer.info.notices, *notices]))
