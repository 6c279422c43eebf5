"""`geoml init`."""

from pathlib import Path
from typing import Annotated

import typer

from geoml.cli.arguments import Encoding, Sheets
from geoml.errors import UserError


def init(
    table: Annotated[
        Path | None, typer.Argument(metavar="[TABLE]", help="A workbook or delimited text.")
    ] = None,
    targets: Annotated[
        list[str] | None,
        typer.Option("--target", metavar="COLUMN", help="The column to predict. Repeat it to name several."),
    ] = None,
    example: Annotated[str | None, typer.Option(metavar="NAME", help="Copy an example and its data.")] = None,
    output: Annotated[Path | None, typer.Option(metavar="SPEC", help="The file to write.")] = None,
    sheets: Sheets = None,
    join: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="The key by which sheets are joined.")
    ] = None,
    header_row: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="The row that holds the columns' names.")
    ] = None,
    encoding: Encoding = None,
) -> None:
    """Write a commented spec for a table, or copy an example."""
    from geoml.cli.init import init_from_example, init_from_table

    if example and not (table or targets):
        init_from_example(example, output)
    elif table and targets and not example:
        init_from_table(
            table,
            targets,
            output,
            sheet=sheets or None,
            join=join or (),
            header_row=header_row,
            encoding=encoding,
        )
    else:
        raise UserError("Use either `geoml init TABLE --target COLUMN` or `geoml init --example NAME`.")
