"""`geoml report` and `geoml compare`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from geoml.cli.arguments import CsvOutput, Force, RunFolder
from geoml.cli.endings import FAILURE
from geoml.errors import UserError, suggest


def report(
    folder: RunFolder,
    formats: Annotated[
        list[str] | None,
        typer.Option("--format", metavar="png|pdf", help="Also write the figures as PNG (300 dpi) or PDF."),
    ] = None,
    force: Force = False,
) -> None:
    """Draw a run's report again, from its folder alone."""
    from geoml.cli.terminal import show_notices
    from geoml.report.build import PAGE, draw_report
    from geoml.report.files import ReportFiles
    from geoml.report.style import FORMATS
    from geoml.runs.folder import load

    asked = [name.strip().lower() for each in formats or () for name in each.split(",")]
    for name in asked:
        if name not in FORMATS:
            raise UserError(f"--format {name} is not a format. {suggest(name, FORMATS)}")
    files = ReportFiles(folder, force)
    failures = draw_report(load(folder), sorted(set(asked) - {"svg"}), files)
    show_notices([*failures, *files.notices()])
    if failures:
        raise typer.Exit(FAILURE)
    print(folder / PAGE)


def compare(
    folders: Annotated[list[Path], typer.Argument(metavar="RUN...", help="Run folders.")],
    output: CsvOutput = None,
    force: Force = False,
) -> None:
    """Put several runs in one table, with the settings that differ."""
    from geoml.cli.compare_view import show_comparison
    from geoml.cli.output import Output
    from geoml.cli.terminal import show_notices
    from geoml.report.compare import compare_runs
    from geoml.runs.folder import Run, load

    distinct = {folder.resolve(): folder for folder in folders}
    runs = [Run(folder) for folder in distinct.values()]
    complete = [run for run in runs if run.status == "complete"]
    # One failed job of an array should not hide the others. If none is complete, `load` says why.
    comparison = compare_runs(complete or [load(runs[0])])
    if output or not sys.stdout.isatty():
        Output("compare", force, runs).deliver_csv(comparison.table, output)
    show_comparison(comparison)
    show_notices(f"{run} is left out: its status is {run.status}." for run in runs if run not in complete)
