"""`geoml predict`."""

from pathlib import Path
from typing import Annotated

import typer

from geoml.cli.arguments import CsvOutput, DesignOf, Encoding, Force, Level, Model, RunFolder, Sheets


def predict(
    folder: RunFolder,
    table: Annotated[
        Path | None,
        typer.Argument(metavar="TABLE", help="A workbook or delimited text. A constant needs none."),
    ] = None,
    output: CsvOutput = None,
    force: Force = False,
    model: Model = None,
    level: Level = 0.9,
    design: Annotated[
        float | None,
        typer.Option(metavar="P", help="Add the value that a new result falls below with this probability."),
    ] = None,
    design_of: DesignOf = "single",
    sheets: Sheets = None,
    encoding: Encoding = None,
) -> None:
    """Predict new rows, with intervals and a flag for extrapolation."""
    from geoml.cli.output import Output
    from geoml.cli.terminal import show_notices
    from geoml.data.loading.new_rows import read_new
    from geoml.runs.folder import load
    from geoml.runs.synthetic import with_notice

    run = load(folder)
    rows = read_new(table, run.models.schema, sheets=sheets or (), encoding=encoding)
    answer, notices = run.answer(rows, model, level, design, design_of)
    Output("predict", force, [run], table).deliver_csv(answer, output)
    if outside := int(answer["outside_domain"].sum()):
        notices.append(f"{outside} of {len(answer)} rows are outside the training data: see outside_reason.")
    if (question := run.models.schema.question) and answer["lower"].notna().any() and not run.sites:
        notices.append(f"The intervals are for results {question}.")
    show_notices(with_notice(notices, run.synthetic))
