"""`geoml report` and `geoml compare`."""

import gc
import sys
from pathlib import Path
from typing import Annotated

import typer

from geoml.cli.arguments import CsvOutput, Force, RunFolder, Target
from geoml.cli.endings import FAILURE
from geoml.errors import UserError, name_hint


def report(
    folder: RunFolder,
    formats: Annotated[
        list[str] | None,
        typer.Option(
            "--format",
            metavar="png|pdf|tiff|eps|docx",
            help="Also write the figures so, or a report for Word.",
        ),
    ] = None,
    overrides: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change how the figures look: report.font=Arial."),
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(metavar="LABEL", help="Draw Shapley values and responses of this leaderboard model."),
    ] = None,
    specimen: Annotated[
        str | None,
        typer.Option(metavar="NAME|ROW", help="Draw the Shapley waterfall of this specimen, or file row."),
    ] = None,
    force: Force = False,
    target: Target = None,
) -> None:
    """Draw a run's report again, from its folder alone."""
    from geoml.cli.terminal import show_notices
    from geoml.engine.allocation import allowed_cores
    from geoml.report.build import DOCUMENT, WORD, draw_report, settings_of
    from geoml.report.files import ReportFiles
    from geoml.report.parts import WITHOUT_PLUGIN
    from geoml.report.style import FORMATS, font_notices
    from geoml.runs.layout import REPORT_PAGE
    from geoml.runs.targets import load_any
    from geoml.spec.load import changed_report

    gc.freeze()  # figures leave garbage, and the search for it need not go through all that was imported
    asked = [name.strip().lower() for each in formats or () for name in each.split(",")]
    known = (*FORMATS, WORD)
    for name in asked:
        if name not in known:
            raise UserError(f"--format {name} is not a format. {name_hint(name, known)}")
    run = load_any(folder, target)
    settings = changed_report(settings_of(run), overrides or ())
    files = ReportFiles(run.path, force)
    besides_svg = sorted(set(asked) - {"svg"})
    failures = draw_report(run, besides_svg, files, settings, model, specimen, allowed_cores())
    show_notices([*failures, *files.notices(), *font_notices(settings.font)])
    if not all(text.startswith(WITHOUT_PLUGIN) for text in failures):
        raise typer.Exit(FAILURE)
    print(run.path / (DOCUMENT if WORD in asked else REPORT_PAGE))


def compare(
    folders: Annotated[list[Path], typer.Argument(metavar="RUN...", help="Run folders.")],
    output: CsvOutput = None,
    force: Force = False,
    target: Target = None,
) -> None:
    """Put several runs in one table, with the settings that differ."""
    import pandas as pd

    from geoml.cli.compare_view import show_comparison
    from geoml.cli.output import Output
    from geoml.cli.terminal import show_heading, show_notices
    from geoml.report.compare import compare_runs, runs_by_target
    from geoml.runs.folder import finished
    from geoml.runs.targets import open_any

    distinct = {folder.resolve(): folder for folder in folders}
    runs = [open_any(folder) for folder in distinct.values()]
    complete = [run for run in runs if run.status == "complete"]
    # One failed job of an array should not hide the others. If none is complete, `finished` says why.
    by_target = runs_by_target(complete or [finished(runs[0])], target)
    comparisons = {name: compare_runs(own) for name, own in by_target.items()}
    if output or not sys.stdout.isatty():
        table = pd.concat([comparison.table for comparison in comparisons.values()])
        Output("compare", force, runs).deliver_csv(table, output)
    for name, comparison in comparisons.items():
        if len(comparisons) > 1:
            show_heading(name)
        show_comparison(comparison)
    show_notices(f"{run} is left out: its status is {run.status}." for run in runs if run not in complete)
