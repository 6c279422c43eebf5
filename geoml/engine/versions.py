"""The versions of the libraries, and telling two sets of them apart."""

import platform
from collections.abc import Mapping
from importlib.metadata import version

from geoml.version import __version__

# Those whose release can change a number.
_LIBRARIES = ("numpy", "scipy", "scikit-learn", "pandas", "joblib")


def library_versions() -> dict[str, str]:
    libraries = {name: version(name) for name in _LIBRARIES}
    return {"geoml": __version__, "python": platform.python_version(), **libraries}


def version_changes(expected: Mapping[str, str], found: Mapping[str, str]) -> str:
    """Such as "numpy 2.3.0 (not 2.2.1)", or nothing."""
    return ", ".join(
        f"{name} {number} (not {expected.get(name)})"
        for name, number in found.items()
        if number != expected.get(name)
    )
