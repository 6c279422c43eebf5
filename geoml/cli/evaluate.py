"""`geoml evaluate`."""

import sys

import typer

from geoml.cli.arguments import CsvOutput, Encoding, Force, Level, Model, RunFolder, Sheets, TableFile, Target
from geoml.cli.endings import NOT_MET


def evaluate(
    folder: RunFolder,
    table: TableFile,
    output: CsvOutput = None,
    force: Force = False,
    target: Target = None,
    model: Model = None,
    level: Level = 0.9,
    sheets: Sheets = None,
    encoding: Encoding = None,
) -> None:
    """Score a saved run on new measurements, without refitting."""
    from geoml.cli.output import Output
    from geoml.cli.results_view import show_checks, show_evaluation
    from geoml.cli.terminal import show_notices
    from geoml.runs.synthetic import marked, with_notice
    from geoml.runs.targets import load_any
    from geoml.study.results.evaluate import evaluate_table

    run = load_any(folder, target)
    result = evaluate_table(run, table, model, level, sheets or (), encoding)
    if output or not sys.stdout.isatty():
        Output("evaluate", force, [run], table).deliver_csv(marked(result.scores, run.synthetic), output)
    for name, evaluation in result.by_target.items():
        show_evaluation(run.targets[name], evaluation, level)
    show_notices(with_notice(result.notices, run.synthetic))
    if not show_checks(result.checks):
        raise typer.Exit(NOT_MET)
