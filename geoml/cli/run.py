"""`geoml run` and `geoml resume`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from geoml.cli.arguments import Overrides, RunFolder, SpecFile
from geoml.cli.endings import NOT_MET

if TYPE_CHECKING:
    from geoml.runs.folder import Run
    from geoml.runs.targets import MultiRun
    from geoml.study.fitting.progress import Progress

Jobs = Annotated[
    int | None,
    typer.Option(min=1, metavar="N", help="Worker processes. Default: the cores this job was given."),
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Fit on a Dask scheduler: its address, or its file.")
]
NoReport = Annotated[bool, typer.Option("--no-report", help="Write tables and models only.")]
Quiet = Annotated[bool, typer.Option("--quiet", help="Print only errors and the folder.")]
Verbose = Annotated[
    bool, typer.Option("--verbose", help="Show every candidate, not each model's best three.")
]


def run(
    spec: SpecFile,
    overrides: Overrides = None,
    jobs: Jobs = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the run folder is made.")] = Path("runs"),
    no_report: NoReport = False,
    quiet: Quiet = False,
    verbose: Verbose = False,
    scheduler: Scheduler = None,
) -> None:
    """Run a study into a new folder, and print the folder's path."""
    from geoml.cli.plan_view import show_opening
    from geoml.study.lifecycle.execute import Options
    from geoml.study.lifecycle.targets import start_any
    from geoml.study.targets import each_study, prepare_any

    def work(progress: "Progress") -> "Run | MultiRun":
        studies = prepare_any(spec, overrides or ())
        for study in each_study(studies):
            show_opening(study)
        return start_any(studies, out, Options(jobs, not no_report, scheduler), progress)

    _watch(work, quiet, verbose)


def resume(
    folder: RunFolder,
    jobs: Jobs = None,
    no_report: NoReport = False,
    quiet: Quiet = False,
    verbose: Verbose = False,
    scheduler: Scheduler = None,
) -> None:
    """Finish an interrupted run, and print its folder's path."""
    from geoml.study.lifecycle.execute import Options
    from geoml.study.lifecycle.targets import resume_any

    options = Options(jobs, not no_report, scheduler)
    _watch(lambda progress: resume_any(folder, options, progress), quiet, verbose)


def _watch(work: Callable[["Progress"], "Run | MultiRun"], quiet: bool, verbose: bool) -> None:
    """Does the work with its progress on show, and then prints its results and its folder."""
    from geoml.cli.progress_view import progress_view
    from geoml.cli.results_view import show_checks, show_results
    from geoml.cli.terminal import console

    console.quiet = quiet
    progress = progress_view(quiet)
    try:
        try:
            finished = work(progress)
        finally:
            progress.close()
        if not quiet:
            show_results(finished, verbose)
        passed = show_checks(finished.metadata.checks)
    finally:
        # Also when the run stops early: that is when a script needs the path most.
        if progress.folder and progress.folder.exists():
            print(progress.folder)
    if not passed:
        raise typer.Exit(NOT_MET)
