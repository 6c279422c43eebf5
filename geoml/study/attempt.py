"""One process's work in a run folder whose lock it holds: what is written when, and the run's status."""

import shlex
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import pandas as pd

from geoml.engine import signals
from geoml.engine.base import Engine
from geoml.engine.versions import version_changes
from geoml.files import remove_leftovers
from geoml.runs.checkpoint import Checkpoint
from geoml.runs.folder import Run
from geoml.runs.writer import RunWriter, checksums, csv_bytes, record_files, table_file
from geoml.study.facts import library_versions
from geoml.study.inputs import stamp_of
from geoml.study.prepare import Study
from geoml.study.progress import Journal, Progress
from geoml.study.results import conduct
from geoml.study.workers import Workers

TIMINGS = "timings.csv"


class Attempt:
    def __init__(self, folder: Path, progress: Progress) -> None:
        self.writer = RunWriter(folder, Run(folder).info)
        self._journal = Journal(folder, progress)

    @property
    def fitted(self) -> bool:
        """The tables and the models are saved, and only the report can be missing."""
        return "timings" in self.writer.info

    def begin(self, new: bool) -> None:
        self._journal.say(f"{'Started' if new else 'Resuming'} {self.writer.path.name}")
        if not new:
            self._take_over()

    def _take_over(self) -> None:
        info = self.writer.info
        remove_leftovers(self.writer.path)
        info.pop("error", None)
        notices = []
        if changes := version_changes(info["versions"], library_versions()):
            notices = [
                f"Resumed under other library versions: {changes}. Figures can differ from an unbroken run's."
            ]
            self._journal.warn(notices[0])
        self.writer.update(status="running", attempts=info["attempts"] + 1, notices=self._with(notices))

    def fit(self, study: Study, engine: Engine, seconds: float) -> None:
        began = time.perf_counter()
        checkpoint = Checkpoint(self.writer.path, stamp_of(self.writer.info))
        workers = Workers(engine, checkpoint, self._journal)
        with checkpoint.saving(), self._journal.following(seconds, engine.describe):
            results = conduct(study, workers)
            signals.check()
            for name, frame in results.tables.items():
                self.writer.write(table_file(name, frame, study.spec.dataset.synthetic))
            models, times = record_files("models", results.models), pd.DataFrame(workers.timings)
            self.writer.write(models | {TIMINGS: csv_bytes(times)})
        if restored := int(times["restored"].sum()):
            self._journal.say(f"{restored:,} of {len(times):,} tasks came from the checkpoint")
        self.writer.update(
            **results.facts,
            checksums=self.writer.info["checksums"] | checksums(models),
            tables=[*self.writer.info["tables"], *results.tables],
            notices=self._with([*results.notices, *engine.notices]),
            timings={
                "engine": engine.name,
                "jobs": engine.workers,
                "study_seconds": round(time.perf_counter() - began, 3),
                "fitting_seconds": round(workers.seconds, 3),
                "checkpoint_seconds": round(checkpoint.seconds, 3),
            },
        )

    def finish(self, report: bool, cores: int) -> None:
        self.writer.drop_checkpoint()
        notices, timings = [], self.writer.info["timings"] | {"cores": cores}
        if report:
            from geoml.report.build import write_report

            self._journal.stage("Drawing the report")
            began = time.perf_counter()
            notices = write_report(Run(self.writer.path), cores)
            timings["report_seconds"] = round(time.perf_counter() - began, 3)
        signals.check()
        for verdict in self.writer.info["checks"]:
            outcome = "passed" if verdict["passed"] else "failed"
            value = "undefined" if verdict["value"] is None else verdict["value"]
            self._journal.record(f"Check {outcome}: {verdict['check']}. It is {value}.")
        self._journal.say("Finished")
        self.writer.update(status="complete", notices=self._with(notices), timings=timings)
        self.writer.drop_lock()

    @contextmanager
    def recording_failure(self) -> Iterator[None]:
        """Whatever ends the block early gets into run.json, and carries a note on how to go on."""
        try:
            yield
        except BaseException as error:
            if self.writer.info["status"] != "complete":
                # On a full disk the status stays `running`, which can be resumed all the same.
                with suppress(OSError):
                    self._mark(error)
                error.add_note(f"To go on from here: geoml resume {shlex.quote(str(self.writer.path))}")
            raise

    def _mark(self, error: BaseException) -> None:
        if signals.received() or isinstance(error, KeyboardInterrupt):
            self._journal.record("Interrupted")
            self.writer.update(status="interrupted")
        else:
            self._journal.record_error(error)
            self.writer.update(status="failed", error=f"{type(error).__name__}: {error}")

    def _with(self, notices: list[str]) -> list[str]:
        return list(dict.fromkeys([*self.writer.info["notices"], *notices]))
