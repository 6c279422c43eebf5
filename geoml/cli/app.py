"""The `geoml` command. Commands import what they need when they run, so that `--help` is instant."""

import os
import sys
from typing import Annotated

import typer

from geoml import __version__
from geoml.cli import chart, check, evaluate, predict, report, run, solve, start
from geoml.errors import UserError

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")

app = typer.Typer(
    add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False
)
for command in (
    start.init,
    check.check,
    run.run,
    predict.predict,
    evaluate.evaluate,
    solve.solve,
    chart.chart,
    report.report,
    report.compare,
    check.schema,
):
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"geoml {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit."),
    ] = False,
) -> None:
    """From a geotechnical lab table to a model, an equation and a report."""


def main() -> None:
    # Before numpy loads: threads would change the last digits, and compete with the workers.
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, "1"))
    try:
        app(prog_name="geoml")
    except UserError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        print(f"{error.filename or 'geoml'}: {error.strerror or error}.", file=sys.stderr)
        sys.exit(1)
