"""Telling a run folder that was edited by hand from a fault in geoml."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

from geoml.errors import UserError

_ADVICE = "Put it back as it was, or run the study again."


def blaming_edits(command: Callable[..., None]) -> Callable[..., None]:
    """Edits are sought only after a failure, so a table that was merely saved again stops nothing."""

    @wraps(command)
    def guarded(**arguments: Any) -> None:
        try:
            command(**arguments)
        except UserError:
            raise
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            folders = [arguments["folder"]] if "folder" in arguments else arguments.get("folders", [])
            if problems := _edits(folders, error):
                raise UserError(*problems, _ADVICE) from error
            raise

    return guarded


def _edits(folders: list[Path], error: Exception) -> list[str]:
    from geoml.runs.folder import MissingFactError, Run
    from geoml.runs.layout import INFO

    if folders and isinstance(error, MissingFactError):
        files = " or ".join(str(folder / INFO) for folder in folders)
        return [f"{files} is damaged or was edited: {error} is missing."]
    return [
        f"{file} is damaged or was edited: its checksum is not the one in {INFO}."
        for folder in folders
        for file in Run(folder).edited()
    ]
