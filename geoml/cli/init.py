"""`geoml init`: a first spec for a table, or a copy of an example."""

import os
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from geoml.cli.arguments import Sheets, TextEncoding
from geoml.errors import UserError, name_hint
from geoml.shell import quoted
from geoml.wording import joined

if TYPE_CHECKING:
    from geoml.data.prepare.faults import Choices

# An example comes with every table and script that it names, in its comments too.
_EXAMPLE_FILE = re.compile(r"\.\./(data|examples)/([\w.-]+)")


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
    encoding: TextEncoding = None,
) -> None:
    """Write a commented spec for a table, or copy an example."""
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


def init_from_table(table: Path, targets: str | Sequence[str], output: Path | None, **reading: Any) -> Path:
    """`reading` holds the keys of `dataset` that say how to read the file."""
    from geoml.data.loading.first_spec import first_spec
    from geoml.data.settings import DatasetSettings

    spec = output or Path(f"{table.stem}.yaml")
    _refuse_existing(spec)
    settings = [
        DatasetSettings.model_validate({"path": str(table), "target": target, **reading})
        for target in ([targets] if isinstance(targets, str) else targets)
    ]
    text, choices = first_spec(settings, _path_from(spec, table))
    _create(spec, text.encode())
    _say_next(spec, choices)
    return spec


def init_from_example(name: str, output: Path | None) -> Path:
    package = Path(__file__).parents[1]
    # A wheel has the examples inside the package, and a checkout beside it.
    root = package / "examples" if (package / "examples").is_dir() else package.parent
    examples = {path.stem: path for path in sorted((root / "configs").glob("*.yaml"))}
    example = examples.get(name.removesuffix(".yaml"))
    if not example:
        raise UserError(f"{name} is not an example. {name_hint(name, examples)}")
    spec = output or Path(example.name)
    _refuse_existing(spec)
    text = example.read_text(encoding="utf-8")
    licences = [("data", path.name) for path in (root / "data").glob(f"{example.stem}_LICENSE.txt")]
    copies = {}
    for folder, file in [*_EXAMPLE_FILE.findall(text), *licences]:
        data = (root / folder / file).read_bytes()
        copy = spec.parent / file
        if not os.path.lexists(copy):
            copies[copy] = data
        elif not copy.is_file() or copy.read_bytes() != data:
            raise UserError(
                f"{copy} exists and differs from the example's. Use --output to write to another folder."
            )
    for copy, data in copies.items():
        _create(copy, data)
    _create(spec, _EXAMPLE_FILE.sub(r"\2", text).encode())
    _say_next(spec, beside=copies)
    return spec


def _path_from(spec: Path, table: Path) -> str:
    """Relative, so that the two can be moved together, unless they have only the root in common."""
    folder = spec.resolve().parent
    file = table.parent.resolve() / table.name
    if folder.parts[:2] != file.parts[:2]:
        return file.as_posix()
    return Path(os.path.relpath(file, folder)).as_posix()


def _refuse_existing(path: Path) -> None:
    if os.path.lexists(path):
        raise UserError(f"{path} already exists, and init never overwrites. Name another file with --output.")


def _create(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.write(content)
    except OSError as error:
        raise UserError(f"{path} cannot be written: {error.strerror}.") from None


def _say_next(spec: Path, choices: "Choices | None" = None, beside: Iterable[Path] = ()) -> None:
    print(f"Wrote {joined([spec, *beside])}.", file=sys.stderr)
    if choices:
        print(
            "The table needs a choice that only you can make: see the lines marked CHOOSE.", file=sys.stderr
        )
    when = "Then" if choices else "Next"
    print(f"{when}: geoml run {quoted(spec)}", file=sys.stderr)
