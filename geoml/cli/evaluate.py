"""`geoml evaluate`."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from geoml.cli.arguments import (
    CsvOutput,
    Force,
    Level,
    Model,
    RunFolder,
    Sheets,
    TableFile,
    Target,
    TextEncoding,
)
from geoml.cli.endings import NOT_MET
from geoml.errors import UserError, name_hint

if TYPE_CHECKING:
    from geoml.runs.evaluate import Evaluation
    from geoml.runs.folder import Folder


def evaluate(
    folder: RunFolder,
    table: TableFile,
    output: CsvOutput = None,
    figures: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Draw the validation figures into this folder.")
    ] = None,
    extension: Annotated[
        str, typer.Option("--format", metavar="png|svg|pdf|tiff|eps", help="Of the validation figures.")
    ] = "png",
    force: Force = False,
    target: Target = None,
    model: Model = None,
    level: Level = 0.9,
    sheets: Sheets = None,
    encoding: TextEncoding = None,
) -> None:
    """Score a saved run on new measurements, without refitting."""
    from geoml.cli.evaluation_view import show_evaluation
    from geoml.cli.output import Output
    from geoml.cli.results_view import show_checks
    from geoml.cli.terminal import show_notices
    from geoml.runs.evaluate import evaluate_table
    from geoml.runs.synthetic import marked, with_notice
    from geoml.runs.targets import load_any

    run = load_any(folder, target)
    result = evaluate_table(run, table, model, level, sheets or (), encoding)
    destination = Output("evaluate", force, [run], table)
    if figures:
        drawings = _drawings(run, result.by_target, level, extension.lower())
        figures.mkdir(parents=True, exist_ok=True)
        destination.write({figures / name: content for name, content in drawings.items()})
        print(*(figures / name for name in drawings), sep="\n", file=sys.stderr)
    if output or not sys.stdout.isatty():
        destination.deliver_csv(marked(result.scores, run.synthetic), output)
    for name, evaluation in result.by_target.items():
        show_evaluation(run.targets[name], evaluation, level)
    show_notices(with_notice(result.notices, run.synthetic))
    if not show_checks(result.checks):
        raise typer.Exit(NOT_MET)


def _drawings(
    run: "Folder", evaluations: "Mapping[str, Evaluation]", level: float, extension: str
) -> dict[str, bytes]:
    """By file name. Several targets are told apart by their number and name."""
    from geoml.report.canvas import file_name
    from geoml.report.figures.validation import draw_validation
    from geoml.report.style import FORMATS

    if extension not in FORMATS:
        raise UserError(f"--format {extension} is not a format. {name_hint(extension, FORMATS)}")
    drawings = {}
    for target, each in evaluations.items():
        figures = draw_validation(run.targets[target], each.measured, each.answer, each.row, level, extension)
        number = list(run.targets).index(target) + 1
        for name, content in figures.items():
            stem = file_name(name, number, target) if run.has_several else name
            drawings[f"{stem}.{extension}"] = content
    return drawings
