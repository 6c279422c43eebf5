"""`geoml evaluate`."""

import sys

import typer

from geoml.cli.arguments import CsvOutput, Encoding, Force, Level, Model, RunFolder, Sheets, TableFile
from geoml.cli.endings import NOT_MET


def evaluate(
    folder: RunFolder,
    table: TableFile,
    output: CsvOutput = None,
    force: Force = False,
    model: Model = None,
    level: Level = 0.9,
    sheets: Sheets = None,
    encoding: Encoding = None,
) -> None:
    """Score a saved run on new measurements, without refitting."""
    import pandas as pd

    from geoml.cli.output import Output
    from geoml.cli.results_view import show_checks, show_evaluation
    from geoml.cli.terminal import show_notices
    from geoml.data.loading.new_rows import read_new
    from geoml.runs.folder import load
    from geoml.runs.synthetic import marked, with_notice
    from geoml.study.results.evaluate import evaluate_run

    run = load(folder)
    rows = read_new(table, run.models.schema, with_target=True, sheets=sheets or (), encoding=encoding)
    evaluation = evaluate_run(run, rows, model, level)
    if output or not sys.stdout.isatty():
        scores = marked(pd.DataFrame([evaluation.row]), run.synthetic)
        Output("evaluate", force, [run], table).deliver_csv(scores, output)
    show_evaluation(run, evaluation, level)
    show_notices(with_notice(evaluation.notices, run.synthetic))
    if not show_checks(evaluation.checks):
        raise typer.Exit(NOT_MET)
