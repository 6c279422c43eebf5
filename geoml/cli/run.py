"""`geoml run`."""

from pathlib import Path
from typing import Annotated

import typer

from geoml.cli.arguments import Overrides, SpecFile


def run(
    spec: SpecFile,
    overrides: Overrides = None,
    jobs: Annotated[int | None, typer.Option(min=1, metavar="N", help="Worker processes.")] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the run folder is made.")] = Path("runs"),
    no_report: Annotated[bool, typer.Option("--no-report", help="Write tables and models only.")] = False,
    quiet: Annotated[bool, typer.Option("--quiet", help="Print only errors and the folder.")] = False,
) -> None:
    """Run a study into a new folder, and print the folder's path."""
    from geoml.cli.plan_view import show_opening
    from geoml.cli.progress_view import ProgressBar
    from geoml.cli.results_view import show_checks, show_results
    from geoml.cli.terminal import console
    from geoml.study.execute import Options, start
    from geoml.study.prepare import prepare

    console.quiet = quiet
    study = prepare(spec, overrides or ())
    show_opening(study)
    with ProgressBar() as progress:
        done = start(study, out, Options(jobs=jobs, report=not no_report), progress)
    if not quiet:
        show_results(done)
    passed = show_checks(done.info["checks"])
    print(done.path)
    if not passed:
        raise typer.Exit(3)
