"""The versions of the libraries, and telling two sets of them apart."""

import platform
from collections.abc import Collection, Mapping
from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec

from geoml.version import __version__

# Those whose release can change a number.
_LIBRARIES = ("numpy", "scipy", "scikit-learn", "pandas", "joblib")
_BOOSTERS = ("xgboost", "lightgbm", "catboost")


def library_versions(used: Collection[str] = ()) -> dict[str, str]:
    """A booster counts if it is `used`. Its module is asked, as its package may be called xgboost-cpu."""
    libraries = {name: version(name) for name in _LIBRARIES}
    libraries |= {
        name: import_module(name).__version__ for name in _BOOSTERS if name in used and find_spec(name)
    }
    return {"geoml": __version__, "python": platform.python_version(), **libraries}


def version_changes(expected: Mapping[str, str], found: Mapping[str, str]) -> str:
    """Such as "numpy 2.3.0 (not 2.2.1)", or nothing."""
    return ", ".join(
        f"{name} {number} (not {expected.get(name)})"
        for name, number in found.items()
        if number != expected.get(name)
    )
