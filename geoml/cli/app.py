"""The `geoml` command. Commands import what they need when they run, so that `--help` is instant."""

import gc
import io
import os
import sys
from typing import Annotated

import typer

from geoml.cli import chart, check, evaluate, init, predict, report, run, solve, update
from geoml.cli.endings import exit_status
from geoml.cli.plugins import taking_plugins
from geoml.engine import signals
from geoml.engine.threads import ONE_THREAD
from geoml.version import __version__

# Imports make up to 300,000 objects and no garbage. Looking through them is a tenth of a short command.
_OBJECTS_BETWEEN_COLLECTIONS = 400_000
_REUSED_BYTES = 16_000_000

app = typer.Typer(
    add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False
)
for command in (
    init.init,
    check.check,
    run.run,
    run.resume,
    predict.predict,
    evaluate.evaluate,
    update.update,
    solve.solve,
    solve.suggest,
    chart.chart,
    report.report,
    report.compare,
    check.schema,
):
    needs_no_model = command in (init.init, report.compare, check.schema)
    app.command()(command if needs_no_model else taking_plugins(command))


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


def _print_any_path() -> None:
    """On Windows a pipe or a file gets the local code page, which has no Greek letters, and CR LF."""
    for stream, errors in ((sys.stdout, sys.getfilesystemencodeerrors()), (sys.stderr, "backslashreplace")):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=sys.getfilesystemencoding(), errors=errors, newline="\n")


def _reuse_freed_memory() -> None:
    """glibc hands freed arrays back to the system, and then pays for each page again at the next step.

    It keeps those that are smaller than the largest block that was freed so far: see mallopt(3).
    """
    bytes(_REUSED_BYTES)


def main() -> None:
    _print_any_path()
    os.environ.update(ONE_THREAD)  # before numpy loads, so that it never starts threads
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    _reuse_freed_memory()
    try:
        signals.listen()
        try:
            app(prog_name="geoml")
        finally:
            sys.stdout.flush()
    except BaseException as error:
        gc.freeze()  # spares a last collection on the way out
        sys.exit(exit_status(error))
