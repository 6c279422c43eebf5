"""The five guides, followed from their pages: every `sh` block is run, and every file is saved as told."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

DOCS = Path(__file__).parents[2] / "docs"
STEP = re.compile(r"as `(?P<file>[^`]+)`:\n\n```\w+\n(?P<text>.*?)```|```sh\n(?P<script>.*?)```", re.DOTALL)
GEOML = [sys.executable, "-m", "geoml"]
# The outer folds only score the models, at three times the work.
ONE_STUDY = ["--jobs", "1", "--set", "split.test=0"]

# Stand-ins for SLURM. A job runs at once, and each task of an array in turn.
SBATCH = """
export SLURM_JOB_ID=7 SLURM_ARRAY_JOB_ID=7
tasks=0-0
while [[ $1 == --* ]]; do
    case $1 in
        --array=*) tasks=${1#*=} ;;
        --wrap) exec bash -c "$2" ;;
    esac
    shift
done
job=$(cat "$1")
for task in $(seq ${tasks/-/ }); do
    SLURM_ARRAY_TASK_ID=$task bash -c "$job" "$@" >&2 || exit
done
echo $SLURM_JOB_ID
"""
SRUN = 'exec "$@"'


def follow(page, folder, run_options):
    """Gives what was printed. `run_options` go first in every `geoml run`, to make its study small."""
    scripts = []
    for step in STEP.finditer((DOCS / page).read_text(encoding="utf-8")):
        if step["file"]:
            (folder / step["file"]).write_text(step["text"], encoding="utf-8")
        else:
            scripts.append(step["script"])
    run_script = run_by_hand if sys.platform == "win32" else run_in_bash
    return run_script("".join(scripts), folder, run_options)


def run_in_bash(script, folder, run_options):
    geoml = (
        f'[ "$1" = run ] && set -- run {shlex.join(run_options)} "${{@:2}}"\nexec {shlex.join(GEOML)} "$@"'
    )
    programs = folder / "bin"
    programs.mkdir()
    for name, text in {"geoml": geoml, "sbatch": SBATCH, "srun": SRUN}.items():
        (programs / name).write_text(f"#!/usr/bin/env bash\n{text}\n", encoding="utf-8")
        (programs / name).chmod(0o755)
    path = os.pathsep.join([str(programs), str(Path(sys.executable).parent), os.environ["PATH"]])
    # INTERFACE keeps Dask on this machine. MAKEFLAGS would carry the options of `make test` into the guide's.
    environment = os.environ | {"PATH": path, "INTERFACE": "lo", "MAKEFLAGS": ""}
    return run(["bash", "-ec", script], folder, env=environment)


def run_by_hand(script, folder, run_options):
    """As a reader without bash would, who pastes each printed path."""
    paths = {}
    printed = ""
    for line in script.splitlines():
        assignment = re.fullmatch(r"(\w+)=\$\((.*)\)", line)
        _, command, *words = shlex.split(assignment[2] if assignment else line)
        options = run_options if command == "run" else []
        output = run([*GEOML, command, *options, *(paths.get(word, word) for word in words)], folder)
        if assignment:
            paths[f"${assignment[1]}"] = output.strip()
        printed += output
    return printed


def run(words, folder, **options):
    done = subprocess.run(words, cwd=folder, capture_output=True, encoding="utf-8", check=False, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_fit_a_table(tmp_path):
    follow("tutorial.md", tmp_path, ONE_STUDY)
    (page,) = tmp_path.glob("runs/*/report.html")
    assert page.with_name("calculator.html").exists()
    assert pd.read_excel(tmp_path / "predicted.xlsx", engine="calamine")["outside_domain"].tolist() == [
        False,
        True,
    ]
    (coefficients,) = tmp_path.glob("runs/*abrams/tables/coefficients.csv")
    assert pd.read_csv(coefficients)["value"].tolist() == pytest.approx([46.3, 12.3, 0.506], rel=0.005)


def test_a_new_site(tmp_path):
    follow("tutorial-sites.md", tmp_path, ONE_STUDY)
    before, single, mean = (pd.read_csv(tmp_path / f"{name}.csv") for name in ("before", "single", "mean"))
    misses = [(table["predicted"] / table["measured"] - 1).abs().mean() for table in (before, single)]
    assert misses[1] < misses[0] / 2
    assert ((single["design"] < mean["design"]) & (mean["design"] < mean["predicted"])).all()
    (page,) = tmp_path.glob("runs/*/report.html")
    text = page.read_text(encoding="utf-8")
    assert "was updated with 5 tests from quay_synthetic.csv" in text
    for title in ("between and within sites", "own tests gain", "Best further test", "for each set of tests"):
        assert title in text


def test_design_a_mix(tmp_path):
    follow("tutorial-mixes.md", tmp_path, [*ONE_STUDY, "--no-report"])
    first = pd.read_csv(tmp_path / "options.csv").iloc[0]
    assert (first.filter(like="bound_") >= [6000, 1500, 4]).all()
    assert first["chance"] >= 0.95 and first["cost"] < 200
    assert pd.read_excel(tmp_path / "batch.xlsx", engine="calamine")["Mix Name"].nunique() == 3
    assert (tmp_path / "boxcrete_LICENSE.txt").exists()


def test_write_a_paper(tmp_path):
    pytest.importorskip("xgboost")
    tuned = "kind: xgboost, params: {n_estimators: 10}, tune: {max_depth: [2, 6]}"
    search = "optimizer: {name: gwo, population: 4, iterations: 1}"
    models = f"models={{Ridge: {{kind: ridge}}, GWO-XGB: {{{tuned}, {search}}}}}"
    follow("tutorial-paper.md", tmp_path, ["--jobs", "1", "--set", models])
    (folder,) = tmp_path.glob("runs/*")
    tables = [f"tables/{name}.csv" for name in ("model_tests", "ablation", "learning_curve")]
    figures = [f"figures/{name}.pdf" for name in ("taylor_diagram", "shapley_values")]
    assert all((folder / name).exists() for name in (*tables, *figures, "report.tex", "report.docx"))


@pytest.mark.skipif(
    sys.platform != "linux" or not all(map(shutil.which, ("make", "openssl"))),
    reason="this guide is for Linux, with make and openssl",
)
def test_run_on_a_cluster(tmp_path):
    pytest.importorskip("distributed")
    quick = ["--no-report", "--set", "models=ridge", "--set", "checks=[test_rmse <= 15]"]
    printed = follow("tutorial-cluster.md", tmp_path, quick)
    assert "Exit status 3" in printed
    assert printed.count("geoml run cluster.yaml --out runs") == 1  # the second make did nothing
    unnamed = subprocess.run(["make", "SPEC=cluster.yaml"], cwd=tmp_path, capture_output=True, text=True)
    assert unnamed.returncode and "Name the table" in unnamed.stderr
    assert pd.read_csv(tmp_path / "runs/seeds-7.csv")["seed"].tolist() == [0, 1, 2]
    boards = [file.read_bytes() for file in tmp_path.glob("runs/*/tables/leaderboard.csv")]
    assert len(boards) == 5 and len(set(boards)) == 1  # Dask's among them
