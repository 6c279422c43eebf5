"""How a command that ends badly says so: a message and an exit status."""

import os
import sys
import traceback
from contextlib import suppress

from geoml.engine import signals
from geoml.engine.base import MachineError
from geoml.errors import UserError

# The exit statuses of docs/commands.md.
FAILURE = 1
MISTAKE = 2
NOT_MET = 3  # a check failed, or `solve` found nothing
_SIGPIPE = 13  # Python ignores it, and Windows has none


def exit_status(error: BaseException) -> int | str | None:
    """Says why on standard error."""
    # typer and rich answer a closed pipe with an exit of their own.
    cause = error.__context__ if isinstance(error, SystemExit) else error
    if not signals.received():
        if isinstance(cause, BrokenPipeError):
            _drop_output()
            return signals.exit_status_of(_SIGPIPE)
        if isinstance(error, SystemExit):
            return error.code
    status, message = _explain(error)
    with suppress(OSError):
        print(message, *getattr(error, "__notes__", ()), sep="\n", file=sys.stderr)
    return status


def _explain(error: BaseException) -> tuple[int, str]:
    if number := signals.received():
        return signals.exit_status_of(number), f"Interrupted by {number.name}."
    if isinstance(error, UserError):
        return MISTAKE, str(error)
    if isinstance(error, MachineError):
        return FAILURE, str(error)
    if isinstance(error, MemoryError):
        return FAILURE, "Out of memory. Give the job more, or use fewer --jobs."
    if isinstance(error, OSError):
        return FAILURE, f"{error.filename or 'geoml'}: {error.strerror or error}."
    if os.environ.get("GEOML_TRACEBACK"):
        traceback.print_exception(error)
    return FAILURE, (
        f"Unexpected {type(error).__name__}: {error}\n"
        "This is a fault in geoml. To see where, for a bug report, run again with GEOML_TRACEBACK=1."
    )


def _drop_output() -> None:
    """Or Python would fail again as it flushes on its way out."""
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for stream in (sys.stdout, sys.stderr):
        os.dup2(nowhere, stream.fileno())
