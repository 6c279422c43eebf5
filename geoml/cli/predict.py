"""`geoml predict`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from geoml.cli.arguments import (
    CsvOutput,
    DesignOf,
    Force,
    Level,
    Model,
    RunFolder,
    Sheets,
    Target,
    TextEncoding,
)

if TYPE_CHECKING:
    import pandas as pd

    from geoml.runs.folder import Run


def predict(
    folder: RunFolder,
    table: Annotated[
        Path | None,
        typer.Argument(metavar="TABLE", help="A workbook or delimited text. A constant needs none."),
    ] = None,
    output: CsvOutput = None,
    force: Force = False,
    target: Target = None,
    model: Model = None,
    level: Level = 0.9,
    design: Annotated[
        float | None,
        typer.Option(metavar="P", help="Add the value that a new result falls below with this probability."),
    ] = None,
    design_of: DesignOf = "single",
    sheets: Sheets = None,
    encoding: TextEncoding = None,
) -> None:
    """Predict new rows, with intervals and a flag for extrapolation."""
    from geoml.cli.output import Output
    from geoml.cli.terminal import show_notices
    from geoml.runs.prediction import PredictOptions, predict_table
    from geoml.runs.synthetic import with_notice
    from geoml.runs.targets import load_any, named_notices

    run = load_any(folder, target)
    options = PredictOptions(model, level, design, design_of)
    answer, notices = predict_table(run, table, options, sheets or (), encoding)
    Output("predict", force, [run], table).deliver_csv(answer, output)
    remarks = {
        name: list(_remarks(own, answer, f"_{name}" if run.has_several else ""))
        for name, own in run.targets.items()
    }
    show_notices(with_notice([*notices, *named_notices(remarks)], run.synthetic))


def _remarks(run: "Run", answer: "pd.DataFrame", suffix: str) -> Iterator[str]:
    """`suffix` ends the names of this run's columns."""
    if outside := int(answer[f"outside_domain{suffix}"].sum()):
        yield f"{outside} of {len(answer)} rows are outside the training data: see outside_reason{suffix}."
    if (question := run.models.schema.question) and answer[f"lower{suffix}"].notna().any() and not run.sites:
        yield f"The intervals are for results {question}."
