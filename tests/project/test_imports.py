"""The directions in docs/architecture.md. A name allows that package, or that one module."""

import ast
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[2] / "geoml"
PACKAGES = sorted(path.parent.name for path in SOURCE.glob("*/__init__.py"))
MATHEMATICS = {"curves", "gaussian", "linear", "networks", "trees"}
BEHIND_A_KIND = {"predictors", "models.base", "models.prepare"}
FROM_A_FOLDER = {"runs", "data", "evaluation", "formula", "predictors"}
ALLOWED = {
    "cli": set(PACKAGES),
    "study": FROM_A_FOLDER | {"engine", "models", "optimizers", "spec", "report.build"},
    "design": FROM_A_FOLDER | {"optimizers", "report.palette", "report.style"},
    "report": FROM_A_FOLDER | {"curves.forms"},
    "runs": {"data", "evaluation", "predictors", "engine.ticker"},
    "spec": {"data.settings", "evaluation.checks", "evaluation.metrics", "models", "optimizers"},
    "models": MATHEMATICS | {"data.names", "formula", "optimizers", "predictors"},
    **dict.fromkeys(MATHEMATICS, BEHIND_A_KIND),
    "curves": BEHIND_A_KIND | {"data.names", "evaluation.student", "formula", "optimizers"},
    "evaluation": {"optimizers.record", "predictors.base"},
    "predictors": {"formula"},
    "data": {"formula"},
    "engine": set(),
    "optimizers": set(),
    "formula": set(),
}


def imports_of(package):
    for file in (SOURCE / package).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from ((prefix + alias.name).split(".") for alias in node.names)


@pytest.mark.parametrize("package", PACKAGES)
def test_a_package_imports_only_what_lies_below_it(package):
    ours = [
        name[1:3] for name in imports_of(package) if name[0] == "geoml" and set(name[1:2]) & set(PACKAGES)
    ]
    allowed = ALLOWED[package] | {package}
    assert not {".".join(name) for name in ours if not {name[0], ".".join(name)} & allowed}


def test_predictors_need_numpy_alone():
    assert not {name[0] for name in imports_of("predictors")} & {"sklearn", "scipy", "pandas", "pydantic"}
