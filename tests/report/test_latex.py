"""report.tex compiles, and prints what was typed."""

import shutil
import subprocess

import pytest
from reports import AWKWARD, AWKWARD_TARGET

from geoml.report.latex import escaped


def test_signs_and_scripts_become_commands():
    assert escaped("CO₂ ≤ 5 -- α") == r"CO\textsubscript{2} $\leq$ 5 -{}- $\mathrm{\alpha{}}$"


@pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="needs LaTeX, poppler"
)
@pytest.mark.parametrize(
    ("study", "expected"),
    [
        ("trees", ["Leaderboard (synthetic data)", "Weights of the ensemble"]),
        ("curves", ["Coefficients", "90 − RMR"]),
        ("awkward", [*AWKWARD[:3], "σ", AWKWARD_TARGET, "_[U+571F] type", "<b>sand"]),
    ],
)
def test_it_compiles(request, tmp_path, study, expected):
    shutil.copy(request.getfixturevalue(study).path / "report.tex", tmp_path)
    line = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-no-shell-escape", "report.tex"]
    done = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, errors="replace", timeout=120)
    assert done.returncode == 0, done.stdout[-1500:]
    assert "Overfull" not in done.stdout
    printed = subprocess.check_output(["pdftotext", "report.pdf", "-"], cwd=tmp_path, encoding="utf-8")
    assert [words for words in expected if words not in " ".join(printed.split())] == []
