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
    import pandas as pd

    from geoml.cli.output import Output
    from geoml.cli.results_view import show_checks, show_evaluation
    from geoml.cli.terminal import show_notices
    from geoml.data.loading.new_rows import read_new
    from geoml.runs.folder import Run
    from geoml.runs.synthetic import marked, with_notice
    from geoml.runs.targets import each_measured, load_any, named_checks, named_notices, stacked
    from geoml.study.results.evaluate import Evaluation, evaluate_run

    def score(own: Run) -> Evaluation:
        rows = read_new(table, own.models.schema, with_target=True, sheets=sheets or (), encoding=encoding)
        return evaluate_run(own, rows, model, level)

    run = load_any(folder, target)
    evaluations, passed_over = each_measured(run, run.targets, score)
    rows = {name: pd.DataFrame([each.row]) for name, each in evaluations.items()}
    checks = {name: each.checks for name, each in evaluations.items()}
    notices = {name: each.notices for name, each in evaluations.items()}
    if run.has_several:
        scores = stacked(rows)
        results = named_checks(checks)
    else:
        [scores] = rows.values()
        [results] = checks.values()
    if output or not sys.stdout.isatty():
        Output("evaluate", force, [run], table).deliver_csv(marked(scores, run.synthetic), output)
    for name, evaluation in evaluations.items():
        show_evaluation(run.targets[name], evaluation, level)
    show_notices(with_notice([*passed_over, *named_notices(notices)], run.synthetic))
    if not show_checks(results):
        raise typer.Exit(NOT_MET)
