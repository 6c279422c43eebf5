"""Starting and resuming a run of several targets: each study in a run folder of its own."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from geoml.data.write import csv_bytes
from geoml.engine.allocation import allowed_cores
from geoml.errors import UserError
from geoml.runs.checksums import changed_files
from geoml.runs.folder import Run
from geoml.runs.info import TargetsInfo
from geoml.runs.layout import DATA, FORMAT, INFO, SPEC
from geoml.runs.lock import locked
from geoml.runs.targets import MultiRun, enclosing_run, naming, open_any, target_folders
from geoml.runs.writer import Files, RunWriter, checksums, new_folder, remove_folder, spec_bytes, within
from geoml.shell import quoted
from geoml.study.fitting.planning import estimated_seconds
from geoml.study.fitting.progress import LOG, Progress
from geoml.study.lifecycle.execute import (
    Options,
    engine_for,
    lock_existing,
    resume,
    run_in_folder,
    say_complete,
    start,
)
from geoml.study.lifecycle.opening import opening_files, refuse_changes, refuse_older_format, same_study
from geoml.study.lifecycle.opening_info import opening_info
from geoml.study.lifecycle.requeue import reclaim
from geoml.study.limits import studies_at_once
from geoml.study.prepare import Study
from geoml.study.targets import Studies, prepare_any


def start_any(studies: Study | Studies, out: Path, options: Options, progress: Progress) -> Run | MultiRun:
    if isinstance(studies, Study):
        return start(studies, out, options, progress)
    files, info = _opening(studies, options.report)
    with ExitStack() as lock:
        earlier = reclaim(out, info, lock)
    if earlier:
        return resume_any(earlier, options, progress)
    folder = new_folder(out, info.name, files | {INFO: info.to_bytes()})
    return _run_each(MultiRun(folder), studies.by_target, options, progress, new=True)


def resume_any(folder: Path, options: Options, progress: Progress) -> Run | MultiRun:
    """One target's folder stands for the whole run, which alone knows the split."""
    run = open_any(enclosing_run(folder) or folder)
    if isinstance(run, Run):
        return resume(folder, options, progress)
    if run.status == "complete":
        say_complete(run.path, progress)
        return run
    refuse_older_format(run)
    for file in changed_files(run.path, run.metadata.checksums):
        raise UserError(f"{file} was edited or removed after the run began. Put it back, or start anew.")
    studies = prepare_any(run.path / SPEC)
    assert isinstance(studies, Studies)
    saved = {}
    for name, own in run.targets.items():
        refuse_changes(own)
        saved[name] = same_study(own, studies.by_target[name])
    return _run_each(run, saved, options, progress, new=False)


def _opening(studies: Studies, report: bool) -> tuple[Files, TargetsInfo]:
    own_files = {SPEC: spec_bytes(studies.spec()), DATA: csv_bytes(studies.rows.frame)}
    files = dict(own_files)
    folders = target_folders(list(studies.by_target))
    for name, study in studies.by_target.items():
        opening = opening_files(study)
        first = opening_info(study, opening, report=False)
        files |= within(folders[name], opening | {INFO: first.to_bytes()})
    return files, TargetsInfo(
        format=FORMAT,
        status="running",
        name=first.name,
        started=first.started,
        versions=first.versions,
        job=first.job,
        report=report,
        notices=[],
        targets=folders,
        checksums=checksums(own_files),
    )


def _run_each(
    run: MultiRun, studies: Mapping[str, Study], options: Options, progress: Progress, new: bool
) -> MultiRun:
    progress.opened(run.path)
    with _recording_failure(run, new):
        unfinished = {name: studies[name] for name, own in run.targets.items() if own.status != "complete"}
        if unfinished:
            _fit_together(run, unfinished, replace(options, report=False), progress, new)
        _finish(MultiRun(run.path), options.report and run.metadata.report, options, progress)
    return MultiRun(run.path)


def _fit_together(
    run: MultiRun, studies: Mapping[str, Study], options: Options, progress: Progress, new: bool
) -> None:
    """Each study locks its own folder, so a second process is refused at one that is being fitted."""
    seconds = {name: estimated_seconds(study) for name, study in studies.items()}
    under_way: list[str] = []

    def fit(name: str) -> None:
        lock_folder = partial(lock_existing, run.targets[name].path, new)
        under_way.append(name)
        labelled = _TargetProgress(progress, name, under_way)
        with naming(name):
            run_in_folder(studies[name], lock_folder, engine, seconds[name], options, labelled)
        under_way.remove(name)

    most = min(
        studies_at_once(each.spec, each.partition.main, len(each.table.y)) for each in studies.values()
    )
    with closing(engine_for(list(studies.values()), sum(seconds.values()), options)) as engine:
        engine.together([partial(fit, name) for name in studies], most)


def _finish(run: MultiRun, report: bool, options: Options, progress: Progress) -> None:
    with locked(run.path):
        notices = []
        if report:
            from geoml.report.build import write_report

            progress.show("Drawing the report", 1, "")
            notices = write_report(run, options.jobs or allowed_cores())
        writer = RunWriter(run.path, run.metadata)
        files = run.gathered_tables()
        findings = run.findings(notices)
        writer.write(files)
        writer.update(status="complete", checksums=run.metadata.checksums | checksums(files), **findings)
    writer.drop_lock()


@contextmanager
def _recording_failure(run: MultiRun, new: bool) -> Iterator[None]:
    """The run ends as its study did. A new one that is refused has nothing in it to resume."""
    try:
        yield
    except BaseException as error:
        if new and isinstance(error, UserError) and _is_refused(run):
            remove_folder(run.path)
            raise
        with suppress(OSError, UserError):
            for own in MultiRun(run.path).targets.values():
                if own.status in ("interrupted", "failed"):
                    RunWriter(run.path, run.metadata).update(status=own.status)
        error.__notes__ = [f"To go on from here: geoml resume {quoted(run.path)}"]
        raise


def _is_refused(run: MultiRun) -> bool:
    """A study that is refused removes its folder, and one that could not start has left no log."""
    folders = [own.path for own in run.targets.values()]
    return not all(folder.exists() for folder in folders) or not (folders[0] / LOG).exists()


class _TargetProgress(Progress):
    """Passes one study's progress on, under its target's name. The bar follows the first one under way."""

    def __init__(self, progress: Progress, target: str, under_way: list[str]) -> None:
        self._under_way = under_way
        self._progress = progress
        self._target = target

    def show(self, stage: str, share: float, left: str) -> None:
        if self._under_way[:1] == [self._target]:
            self._progress.show(f"{self._target}: {stage}", share, left)

    def line(self, text: str) -> None:
        self._progress.line(f"{text} [{self._target}]")

    def warn(self, text: str) -> None:
        self._progress.warn(f"{self._target}: {text}")
