"""`geoml chart`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from geoml.cli.arguments import DesignOf, Force, Model, RunFolder
from geoml.cli.solve import Fixes
from geoml.errors import UserError

_LONGEST_NAME = 40  # characters of an input in the default file name


def chart(
    folder: RunFolder,
    x: Annotated[str, typer.Option("--x", metavar="INPUT", help="The input along the horizontal axis.")],
    by: Annotated[str | None, typer.Option(metavar="INPUT", help="A curve for each level of this.")] = None,
    y: Annotated[str | None, typer.Option("--y", metavar="INPUT", help="Contours over x and this.")] = None,
    fixes: Fixes = None,
    design: Annotated[
        float, typer.Option(metavar="P", help="The probability of a result below the design value.")
    ] = 0.05,
    design_of: DesignOf = "single",
    model: Model = None,
    output: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A .png, .svg or .pdf; the numbers go beside it as .csv."),
    ] = None,
    force: Force = False,
) -> None:
    """Draw the prediction and its design value against one input or two."""
    from geoml.cli.output import Output
    from geoml.cli.terminal import show_notices
    from geoml.data.write import spreadsheet_bytes
    from geoml.design.figure import draw
    from geoml.design.sweep import sweep
    from geoml.runs.folder import load
    from geoml.runs.synthetic import marked, with_notice

    run = load(folder)
    numbers = sweep(run, x, by, y, fixes or (), design, model, design_of)
    stem = "_".join(
        re.sub(r"\W+", "-", name)[:_LONGEST_NAME].strip("-") for name in ("chart", x, by, y) if name
    )
    picture, table_file = _files(output, stem)
    files = {
        picture: draw(numbers, picture.suffix[1:].lower(), run.synthetic),
        table_file: spreadsheet_bytes(marked(numbers.table(), run.synthetic)),
    }
    Output("chart", force, [run]).write(files)
    print(picture, table_file, sep="\n")
    show_notices(with_notice(numbers.notices, run.synthetic))


def _files(output: Path | None, stem: str) -> tuple[Path, Path]:
    """The picture and its table."""
    from geoml.report.style import FORMATS

    picture = output or Path()
    if picture.is_dir():
        picture /= f"{stem}.png"
    if picture.suffix.lower() == ".csv":
        picture = picture.with_suffix(".png")
    if picture.suffix[1:].lower() not in FORMATS or not picture.parent.is_dir():
        raise UserError(f"--output {output} must name a .png, .svg or .pdf file in a folder that exists.")
    return picture, picture.with_suffix(".csv")
