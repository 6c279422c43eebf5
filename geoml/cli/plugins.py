"""The option `--plugin`, which is the same for every command that takes it."""

import inspect
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

PluginFiles = Annotated[
    list[Path] | None,
    typer.Option("--plugin", metavar="FILE.py", help="Run this file, for your own models and optimizers."),
]


def taking_plugins(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def with_plugins(plugins: list[Path] | None, **options: Any) -> None:
        if plugins:
            from geoml.api.plugins import use_plugins

            with redirect_stdout(sys.stderr):  # standard output is for the command's answer
                use_plugins(plugins)
        command(**options)

    own = inspect.signature(command)
    option = inspect.Parameter(
        "plugins", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=PluginFiles
    )
    with_plugins.__signature__ = own.replace(parameters=[*own.parameters.values(), option])  # type: ignore[attr-defined]
    return with_plugins
