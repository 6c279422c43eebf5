"""Telling two sets of library versions apart."""

from collections.abc import Mapping


def version_changes(expected: Mapping[str, str], found: Mapping[str, str]) -> str:
    """Such as "numpy 2.3.0 (not 2.2.1)", or nothing."""
    return ", ".join(
        f"{name} {version} (not {expected.get(name)})"
        for name, version in found.items()
        if version != expected.get(name)
    )
