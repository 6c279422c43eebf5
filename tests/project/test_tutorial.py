import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd

DOCS = Path(__file__).parents[2] / "docs"


def run_in_bash(script, folder):
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    run(["bash", "-ec", script], folder, env=os.environ | path)


def run_by_hand(script, folder):
    """As a reader without bash would: type in the files, and paste the run's path."""
    programs = {"geoml": [sys.executable, "-m", "geoml"], "python": [sys.executable]}
    lines = iter(script.splitlines())
    run_folder = None
    for line in lines:
        if file := re.fullmatch(r"cat > (\S+) <<END", line):
            text = "".join(f"{typed}\n" for typed in iter(lines.__next__, "END"))
            (folder / file[1]).write_text(text, encoding="utf-8")
            continue
        assignment = re.fullmatch(r"RUN=\$\((.*)\)", line)
        program, *words = shlex.split(assignment[1] if assignment else line)
        printed = run(
            [*programs[program], *(run_folder if word == "$RUN" else word for word in words)], folder
        )
        if assignment:
            run_folder = printed.strip()


def run(words, folder, **options):
    done = subprocess.run(words, cwd=folder, capture_output=True, encoding="utf-8", check=False, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def follow(page, folder, run_options=""):
    script = "".join(re.findall(r"```sh\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL))
    script = script.replace("geoml run ", f"geoml run {run_options} ")
    run_script = run_by_hand if sys.platform == "win32" else run_in_bash
    run_script(script, folder)


def test_the_tutorial_runs_as_written(tmp_path):
    follow("tutorial.md", tmp_path)
    assert len(list(tmp_path.glob("runs/*/report.html"))) == 2
    assert pd.read_csv(tmp_path / "predicted.csv")["outside_domain"].tolist() == [False, True]
    assert (pd.read_csv(tmp_path / "options.csv")["bound"] >= 40).sum() > 0


def test_the_tutorial_on_a_site_runs_as_written(tmp_path):
    follow("tutorial-sites.md", tmp_path)
    before, single, mean = (pd.read_csv(tmp_path / f"{name}.csv") for name in ("before", "single", "mean"))
    misses = [(table["predicted"] / table["measured"] - 1).abs().mean() for table in (before, single)]
    assert misses[1] < misses[0] / 2
    assert ((single["design"] < mean["design"]) & (mean["design"] < mean["predicted"])).all()
    (page,) = tmp_path.glob("runs/*/report.html")
    text = page.read_text(encoding="utf-8")
    assert "was updated with 5 tests from quay_synthetic.csv" in text
    for title in ("between and within sites", "own tests gain", "Best further test", "for each set of tests"):
        assert title in text


def test_the_tutorial_on_a_mix_meets_its_three_requirements(tmp_path):
    # The outer folds only score the models, at three times the work.
    follow("tutorial-mixes.md", tmp_path, run_options="--set split.test=0 --no-report --jobs 1")
    first = pd.read_csv(tmp_path / "options.csv").iloc[0]
    assert (first.filter(like="bound_") >= [6000, 1500, 4]).all()
    assert first["chance"] >= 0.95 and first["cost"] < 200
    assert (tmp_path / "boxcrete_LICENSE.txt").exists()
