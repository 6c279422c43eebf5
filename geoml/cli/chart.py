"""`geoml chart`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from geoml.cli.arguments import Model, RunFolder
from geoml.cli.solve import Fixes
from geoml.errors import UserError


def chart(
    folder: RunFolder,
    x: Annotated[str, typer.Option("--x", metavar="INPUT", help="The input along the horizontal axis.")],
    by: Annotated[str | None, typer.Option(metavar="INPUT", help="A curve for each level of this.")] = None,
    y: Annotated[str | None, typer.Option("--y", metavar="INPUT", help="Contours over x and this.")] = None,
    fixes: Fixes = None,
    design: Annotated[
        float, typer.Option(metavar="P", help="The probability of a result below the design value.")
    ] = 0.05,
    model: Model = None,
    output: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A .png, .svg or .pdf; the numbers go beside it as .csv."),
    ] = None,
) -> None:
    """Draw the prediction and its design value against one input or two."""
    from geoml.cli.terminal import deliver_csv, show_notices
    from geoml.design.figure import draw
    from geoml.design.sweep import sweep
    from geoml.files import write_whole
    from geoml.runs.folder import load
    from geoml.runs.synthetic import marked, with_notice

    run = load(folder)
    numbers = sweep(run, x, by, y, fixes or (), design, model)
    stem = "_".join(re.sub(r"\W+", "-", name)[:40].strip("-") for name in ("chart", x, by, y) if name)
    picture, table_file = _files(output, stem, folder)
    content, table = draw(numbers, picture.suffix[1:].lower(), run.synthetic), numbers.table()
    deliver_csv(marked(table, run.synthetic), table_file)
    write_whole(picture, content)
    print(picture, table_file, sep="\n")
    show_notices(with_notice(numbers.notices, run.synthetic))


def _files(output: Path | None, stem: str, folder: Path) -> tuple[Path, Path]:
    """The picture and its table. The user may not have named the table, so it replaces only its like."""
    from geoml.design.sweep import COLUMNS
    from geoml.report.style import FORMATS

    picture = (output or Path()) / f"{stem}.png" if output is None or output.is_dir() else output
    if picture.suffix.lower() == ".csv":
        picture = picture.with_suffix(".png")
    if picture.suffix[1:].lower() not in FORMATS or not picture.parent.is_dir():
        raise UserError(f"--output {output} must name a .png, .svg or .pdf file in a folder that exists.")
    table = picture.with_suffix(".csv")
    if table.exists():
        with table.open("rb") as file:
            if not file.readline().strip().removesuffix(b",synthetic").endswith(",".join(COLUMNS).encode()):
                raise UserError(f"The chart's numbers would overwrite {table}. Choose another --output.")
    elif picture.exists() and picture.resolve().is_relative_to(folder.resolve()):
        raise UserError(f"--output {output} would overwrite a file of the run. Choose another name.")
    return picture, table
