import io
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from sklearn.metrics import root_mean_squared_error
from studies import command, lab_table, run_study, write_study

import geoml

TARGET = "su [kPa]"


def table(rows=60, seed=0):
    return lab_table(rows, seed).rename(columns={"ucs": TARGET})


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    spec = write_study(folder, table(), {"synthetic": True}, ensemble="weighted", checks=["test_r2 >= 0.5"])
    return command("run", spec, "--no-report", "--out", folder / "runs", "--set", "split.test=0.25")


@pytest.fixture
def folder(done):
    return Path(done.stdout.strip())


def test_run_prints_its_folder_alone_and_a_plain_log(done, folder):
    assert (done.returncode, done.stdout) == (0, f"{folder}\n")
    assert geoml.load(folder).info["parts"]["test"] == 15
    lines = done.stderr.splitlines()
    assert max(len(line) for line in lines if folder.name not in line) <= 80
    assert "\x1b" not in done.stderr
    assert f"Result for {TARGET}, on synthetic data" in lines
    assert "Checks     1 of 1 passed" in lines
    assert all("synthetic" in file.read_text().partition("\n")[0] for file in (folder / "tables").iterdir())


def test_predict_prints_csv_and_never_overwrites_its_input(folder, tmp_path):
    new = table(4, seed=1).assign(cement=[5, 6, 7, 99])
    new.to_csv(tmp_path / "new.csv", index=False)
    answer = pd.read_csv(io.StringIO(command("predict", folder, tmp_path / "new.csv").stdout))
    assert list(answer.columns[:8]) == [*new.columns, "predicted", "lower", "upper", "outside_domain"]
    assert answer["predicted"].tolist() == pytest.approx(
        geoml.load(folder).predict(new)["predicted"].tolist()
    )
    assert answer["outside_domain"].tolist()[-1]
    refused = command("predict", folder, tmp_path / "new.csv", "--output", tmp_path / "new.csv")
    assert refused.returncode == 2
    assert "predicted" not in (tmp_path / "new.csv").read_text()


def test_an_edited_table_stops_the_commands_that_read_it(folder, tmp_path):
    file = Path(shutil.copytree(folder, tmp_path / "edited")) / "tables/leaderboard.csv"
    file.write_bytes(file.read_bytes().replace(b"true", b"TRUE"))
    done = command("evaluate", tmp_path / "edited", folder / "data.csv")
    assert done.returncode == 2
    assert f"{file} is damaged or was edited" in done.stderr
    assert len(geoml.load(tmp_path / "edited").predict(table(3))) == 3


def test_evaluate_scores_new_rows_and_applies_the_checks(folder, tmp_path):
    new = table(40, seed=2)
    new.to_csv(tmp_path / "new.csv", index=False)
    passed = command("evaluate", folder, tmp_path / "new.csv")
    (row,) = pd.read_csv(io.StringIO(passed.stdout)).itertuples()
    answer = geoml.load(folder).predict(new)
    assert passed.returncode == 0
    assert row.synthetic
    assert row.rmse == pytest.approx(root_mean_squared_error(new[TARGET], answer["predicted"]))
    assert row.coverage == new[TARGET].between(answer["lower"], answer["upper"]).mean()
    assert row.outside_domain == answer["outside_domain"].sum()
    new.assign(**{TARGET: new[TARGET] + 300}).to_csv(tmp_path / "drifted.csv", index=False)
    failed = command("evaluate", folder, tmp_path / "drifted.csv")
    assert failed.returncode == 3
    assert "Check failed: test_r2 >= 0.5" in failed.stderr


def test_evaluate_applies_a_check_on_cv_to_the_new_rows(tmp_path):
    run = run_study(tmp_path, models="ridge", split={"test": 0}, checks=["cv_r2 >= 0.9", "train_r2 >= 0.9"])
    assert all(verdict["passed"] for verdict in run.info["checks"])
    lab_table(20, seed=2).assign(ucs=lambda rows: 3 * rows["ucs"]).to_csv(tmp_path / "new.csv", index=False)
    failed = command("evaluate", run.path, tmp_path / "new.csv")
    assert failed.returncode == 3
    assert "Check failed: cv_r2 >= 0.9" in failed.stderr
    assert "no such figure: train_r2" in failed.stderr


def test_mistakes_in_spec_and_table_exit_2_together_and_leave_nothing(tmp_path):
    spec = write_study(tmp_path, dataset={"target": "usc"}, metrics=["rsme"])
    refused = command("run", spec, cwd=tmp_path)
    assert (refused.returncode, refused.stdout) == (2, "")
    assert "Did you mean rmse?" in refused.stderr
    assert "Did you mean ucs?" in refused.stderr
    assert "Traceback" not in refused.stderr
    assert not (tmp_path / "runs").exists()


def test_check_says_what_would_be_fitted(tmp_path):
    checked = command("check", write_study(tmp_path, dataset={"where": 'soil != "caly"'}), cwd=tmp_path)
    assert checked.returncode == 0
    assert 'No row holds "caly"' in checked.stderr
    assert "5 candidates. Split: 48 train in 5 folds, 12 test." in checked.stderr
    assert not (tmp_path / "runs").exists()


def imported_by(*words):
    line = [sys.executable, "-X", "importtime", "-m", "geoml", *map(str, words)]
    log = subprocess.run(line, capture_output=True, text=True, check=True).stderr
    return {entry.rpartition("|")[2].strip().partition(".")[0] for entry in log.splitlines()}


def test_help_and_predict_import_only_what_they_need(folder):
    assert not imported_by("--help") & {"numpy", "pandas"}
    imports = imported_by("predict", folder, folder / "data.csv")
    assert "numpy" in imports
    assert not imports & {"sklearn", "scipy", "matplotlib"}


def test_a_missing_argument_is_a_mistake():
    refused = command("predict")
    assert refused.returncode == 2
    assert "Missing argument" in refused.stderr


def test_version():
    assert command("--version").stdout == f"geoml {geoml.__version__}\n"
