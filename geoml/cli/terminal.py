"""The console on standard error, and numbers as people read them."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from geoml.errors import UserError
from geoml.files import replacing

if TYPE_CHECKING:
    import pandas as pd

# No markup, emoji or highlighting: users' text such as `su [kPa]` must come out as typed.
console = Console(stderr=True, markup=False, emoji=False, highlight=False)


def new_table() -> Table:
    return Table(box=None, pad_edge=False, padding=(0, 1, 0, 0))


def show_titled(title: str, *body: RenderableType) -> None:
    console.print()
    console.print(title, style="bold")
    for each in body:
        console.print(each)


def show_notices(notices: Iterable[str]) -> None:
    for notice in notices:
        console.print(Text.assemble(("Note: ", "yellow"), notice))


def deliver_csv(frame: "pd.DataFrame", output: Path | None, inputs: Iterable[Path] = ()) -> None:
    """To standard output, or to a file that is none of `inputs` and lies in none of them."""
    from geoml.data.write import write_csv

    if output is None or str(output) == "-":
        sys.stdout.reconfigure(encoding="utf-8", newline="")  # type: ignore[union-attr]
        write_csv(frame, sys.stdout)
    elif output.exists() and not output.is_file() and not output.is_dir():
        write_csv(frame, output)  # a pipe or a device, which renaming would replace
    elif output.exists() and any(output.resolve().is_relative_to(each.resolve()) for each in inputs):
        raise UserError(f"--output {output} would overwrite what this command reads. Choose another name.")
    elif output.suffix.lower() in (".xlsx", ".xlsm", ".xls", ".ods"):
        raise UserError(f"--output {output}: the table is written as CSV, so name it {output.stem}.csv.")
    elif output.is_dir() or not output.parent.is_dir():
        raise UserError(f"--output {output} must name a file in a folder that exists.")
    else:
        with replacing(output.resolve()) as temporary:
            write_csv(frame, temporary)
