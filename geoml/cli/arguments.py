"""Arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

SpecFile = Annotated[Path, typer.Argument(metavar="SPEC", help="A YAML spec.")]
RunFolder = Annotated[Path, typer.Argument(metavar="RUN", help="A run folder.")]
TableFile = Annotated[Path, typer.Argument(metavar="TABLE", help="A workbook or delimited text.")]
Overrides = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a setting: split.test=0.3.")
]
Sheets = Annotated[
    list[str] | None,
    typer.Option("--sheet", metavar="NAME", help="A sheet or an AGS4 group. Repeat it to name several."),
]
TextEncoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="A text file's encoding, such as cp1250.")
]
CsvOutput = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Write a .csv or an .xlsx, not to standard output.")
]
Force = Annotated[
    bool,
    typer.Option("--force", help="Also replace a file that this command did not write, or that changed."),
]
Target = Annotated[str | None, typer.Option(metavar="NAME", help="One target of a run that has several.")]
Model = Annotated[
    str | None, typer.Option(metavar="LABEL", help="A leaderboard model. Default: the selected one.")
]
DesignOf = Annotated[
    str,
    typer.Option(metavar="single|mean", help="The design value bounds one result, or the mean of many."),
]
Level = Annotated[float, typer.Option(help="The probability that an interval holds a new result.")]
