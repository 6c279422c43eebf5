"""`geoml chart`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from geoml.cli.arguments import DesignOf, Force, Level, Model, RunFolder, Sheets, Target, TextEncoding
from geoml.cli.solve import Fixes
from geoml.errors import UserError

_LONGEST_NAME = 40  # characters of an input in the default file name


def chart(
    folder: RunFolder,
    x: Annotated[str, typer.Option("--x", metavar="INPUT", help="The input to draw against, or a depth.")],
    table: Annotated[
        Path | None,
        typer.Option("--profile", metavar="TABLE", help="Draw this table's own rows against depth."),
    ] = None,
    by: Annotated[
        str | None,
        typer.Option(metavar="INPUT", help="A curve, or a profile's panel, for each level of this."),
    ] = None,
    y: Annotated[str | None, typer.Option("--y", metavar="INPUT", help="Contours over x and this.")] = None,
    fixes: Fixes = None,
    design: Annotated[
        float, typer.Option(metavar="P", help="The probability of a result below the design value.")
    ] = 0.05,
    design_of: DesignOf = "single",
    level: Level = 0.9,
    target: Target = None,
    model: Model = None,
    sheets: Sheets = None,
    encoding: TextEncoding = None,
    output: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="A .png, .svg, .pdf, .tiff or .eps; the numbers go beside it as .csv."
        ),
    ] = None,
    force: Force = False,
) -> None:
    """Draw the prediction and its design value against one input or two, or as a profile with depth."""
    from geoml.cli.output import Output, picture_and_table
    from geoml.cli.terminal import show_notices
    from geoml.data.loading.new_rows import read_new
    from geoml.data.write import spreadsheet_bytes
    from geoml.design.figure import draw_chart
    from geoml.design.profile import profile
    from geoml.design.profile_figure import draw_profile
    from geoml.design.sweep import sweep
    from geoml.report.appearance import Appearance, appearing
    from geoml.runs.synthetic import marked, with_notice
    from geoml.runs.targets import load_any

    if table and (y or fixes):
        raise UserError("A profile draws the table's rows as they are, so it takes neither --y nor --fix.")
    whole = load_any(folder)
    run = whole.target(target)
    names: tuple[str | None, ...] = ("profile", table.stem) if table else ("chart", x, by, y)
    if whole.has_several:
        names = (*names, run.metadata.data.target)
    stem = "_".join(re.sub(r"\W+", "-", name)[:_LONGEST_NAME].strip("-") for name in names if name)
    picture, table_file = picture_and_table(output, stem, "--output")
    extension = picture.suffix[1:].lower()
    if table:
        rows = read_new(table, run.models.schema, sheets=sheets or (), encoding=encoding)
        samples = profile(run, rows, x, by, model=model, level=level, probability=design, design_of=design_of)
        with appearing(Appearance.of(run)):
            drawing = draw_profile(samples, extension, run.synthetic)
        numbers = samples.table()
        notices = samples.notices
    else:
        swept = sweep(run, x, by, y, fixes or (), design, model, design_of)
        with appearing(Appearance.of(run)):
            drawing = draw_chart(swept, extension, run.synthetic)
        numbers = marked(swept.table(), run.synthetic)
        notices = swept.notices
    Output("chart", force, [run], table).write({picture: drawing, table_file: spreadsheet_bytes(numbers)})
    print(picture, table_file, sep="\n")
    show_notices(with_notice(notices, run.synthetic))
