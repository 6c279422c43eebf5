"""The directions in docs/architecture.md: each package imports only those that are listed before it."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[2] / "geoml"
LAYERS = [
    "",  # the modules directly in geoml/
    "formula",
    "engine",
    "plugins",
    "predictors",
    "optimizers",
    "data",
    "data.parsing",
    "data.readers",
    "data.prepare",
    "data.roles",
    "data.loading",
    "evaluation",
    "models",
    "models.linear",
    "models.bayes",
    "models.curves",
    "models.gp",
    "models.equations",
    "models.networks",
    "models.trees",
    "models.boosters",
    "spec",
    "runs",
    "report",
    "design",
    "study",
    "study.fitting",
    "study.selection",
    "study.analyses",
    "study.results",
    "study.lifecycle",
    "api",
    "cli",
]
# The two ways in, `import geoml` and `python -m geoml`, stand above every layer.
ENTRY_POINTS = {SOURCE / "__init__.py", SOURCE / "__main__.py"}
FILES = sorted(set(SOURCE.rglob("*.py")) - ENTRY_POINTS)


def imported_by(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        if isinstance(node, ast.ImportFrom):
            assert not node.level, "relative imports would escape these tests"
            yield node.module


def layer_of(parts):
    """The innermost listed package that holds this module."""
    name = ".".join(parts) + "."
    return max((layer for layer in LAYERS if name.startswith(layer + ".")), key=len, default="")


def test_every_package_has_a_layer():
    assert {path.parent.name for path in SOURCE.glob("*/__init__.py")} <= set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_package_imports_only_what_lies_below_it(layer):
    below = LAYERS[: LAYERS.index(layer) + 1]
    files = [file for file in FILES if layer_of(file.relative_to(SOURCE).parent.parts) == layer]
    ours = {name for file in files for name in imported_by(file) if name.startswith("geoml.")}
    assert files
    assert not {name for name in ours if layer_of(name.split(".")[1:]) not in below}


def test_nothing_imports_the_root_package():
    assert not [file for file in FILES if "geoml" in imported_by(file)]


def test_predictors_need_numpy_alone():
    names = {name for file in (SOURCE / "predictors").glob("*.py") for name in imported_by(file)}
    names -= {"scipy.spatial", "scipy.spatial.KDTree"}  # loaded only by `knn` on thousands of rows
    assert not {name.split(".")[0] for name in names} & {"sklearn", "scipy", "pandas", "pydantic"}


def test_every_library_that_is_imported_is_declared():
    project = tomllib.loads((SOURCE.parent / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    declared = {re.match(r"[\w-]+", line)[0] for line in project["dependencies"]}
    of_extras = {"catboost", "dask", "distributed", "lightgbm", "xgboost"}
    modules = {name.split(".")[0] for file in FILES for name in imported_by(file)}
    distributions = packages_distributions()
    for module in modules - {"geoml", *sys.stdlib_module_names, *of_extras}:
        assert declared & {name.lower().replace("_", "-") for name in distributions[module]}, module
