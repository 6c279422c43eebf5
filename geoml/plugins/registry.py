"""The regressors and optimizers that this process was given, by name.

People mail specs and run folders, so those only ever hold a name that is looked up here. Code comes from
what the user passes, or from the packages that they installed.
"""

import runpy
import traceback
from collections.abc import Iterable, Mapping
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any

from geoml.errors import UserError

ENTRY_POINTS = "geoml.plugins"
HOW_TO_GIVE = "pass --plugin FILE.py, or in Python plugins=FILE"

# A file, or what its PLUGINS would hold.
PluginSource = str | PathLike[str] | Mapping[str, Any]

_given: dict[str, Any] = {}


class PluginMissing(UserError):
    """Only what needs that plugin's model fails."""

    @classmethod
    def of(cls, name: str) -> "PluginMissing":
        return cls(f"{name} comes from a plugin, which a run folder does not hold: {HOW_TO_GIVE}.")


def read_plugin(source: PluginSource) -> dict[str, Any]:
    """Runs a file as a script is run, so that its classes can be sent to a worker that lacks it."""
    if isinstance(source, Mapping):
        return _checked(source, "plugins")
    if not isinstance(source, str | PathLike):
        raise UserError(f"A plugin is a file's path, or a dict by name, not a {type(source).__name__}.")
    if not Path(source).is_file():
        raise UserError(f"The plugin {source} is not a file.")
    try:
        names = runpy.run_path(str(source), run_name="geoml_plugin")
    except Exception as error:
        raise UserError(f"The plugin {source} cannot be loaded: {described(error, str(source))}") from error
    return _checked(names.get("PLUGINS"), f"The plugin {source}")


def register(plugins: Mapping[str, Any]) -> None:
    """A name that is given again is replaced, as when a notebook's cell is run again."""
    _given.update(plugins.items())


def regressors() -> dict[str, Any]:
    return {name: each for name, each in _all().items() if _is_regressor(each)}


def optimizers() -> dict[str, Any]:
    return {name: each for name, each in _all().items() if not _is_regressor(each)}


def for_workers(names: Iterable[str]) -> Mapping[str, Any]:
    """These plugins, in a mapping that is pickled together with their code."""
    plugins = {name: _all()[name] for name in names}
    if not plugins:
        return plugins
    from joblib import wrap_non_picklable_objects

    return wrap_non_picklable_objects(plugins, keep_wrapper=False)


def described(error: BaseException, file: str | None = None) -> str:
    """An error of a user's code, with the last line of their `file` that led to it."""
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
    place = f" (line {lines[-1]})" if lines else ""
    return f"{type(error).__name__}: {str(error).rstrip('.')}{place}."


def _all() -> dict[str, Any]:
    return _installed() | _given


@cache
def _installed() -> dict[str, Any]:
    """Every entry point is loaded, whichever name is sought."""
    from importlib.metadata import entry_points

    plugins: dict[str, Any] = {}
    for entry in entry_points(group=ENTRY_POINTS):
        origin = f"The installed plugin {entry.value}"
        try:
            loaded = entry.load()
        except Exception as error:
            raise UserError(f"{origin} cannot be loaded: {described(error)} Mend or uninstall it.") from error
        plugins |= _checked({entry.name: loaded}, origin)
    return plugins


def _checked(plugins: object, origin: str) -> dict[str, Any]:
    if not (isinstance(plugins, Mapping) and plugins):
        raise UserError(f'{origin} adds nothing. It needs a line such as PLUGINS = {{"lasso": Lasso()}}.')
    for name, each in plugins.items():
        if not (isinstance(name, str) and name.strip()):
            raise UserError(f"{origin}: {name!r} cannot be a name. Use text.")
        if isinstance(each, type):
            raise UserError(f"{origin}: {name} is a class. Give an instance: {each.__name__}().")
        if hasattr(each, "predict_proba"):
            raise UserError(f"{origin}: {name} is a classifier, and geoml predicts numbers.")
        if not (_is_regressor(each) or callable(each)):
            raise UserError(
                f"{origin}: {name} is neither a scikit-learn regressor, with fit, predict and get_params, "
                "nor an optimizer's function."
            )
    return dict(plugins)


def _is_regressor(plugin: object) -> bool:
    return all(hasattr(plugin, method) for method in ("fit", "predict", "get_params"))
