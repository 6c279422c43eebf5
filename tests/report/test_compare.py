"""geoml compare."""

import io
import json
import shutil

import numpy as np
import pandas as pd
import pytest
from studies import command, lab_table, run_study

from geoml.report.compare import compare_runs

CART = {"cart": {"params": {"max_depth": 3}}}


@pytest.fixture(scope="module")
def seeds(tmp_path_factory):
    folder = tmp_path_factory.mktemp("seeds")
    return [run_study(folder, models=CART, seed=seed, name=f"job{seed}") for seed in range(3)]


def test_runs_on_one_split_compare_and_show_what_differs(seeds, tmp_path):
    deeper = run_study(tmp_path, models={"cart": {"params": {"max_depth": 5}}, "ridge": {}})
    comparison = compare_runs([seeds[0], deeper])
    assert comparison.notices == []
    assert comparison.settings == ["models", "models.cart.params.max_depth"]
    assert list(comparison.table["models.cart.params.max_depth"]) == ["3", "5"]
    assert list(comparison.table["rmse"]) == [run.info["headline"]["rmse"] for run in (seeds[0], deeper)]
    assert comparison.seeds.empty


def test_other_data_is_said_to_differ_but_a_derived_column_is_not(seeds, tmp_path):
    frame = lab_table()
    frame.loc[5, "water"] += 1
    edited = run_study(tmp_path / "edited", frame, models=CART, seed=1)
    derived = run_study(tmp_path / "derived", dataset={"derive": {"wc": "water / cement"}}, models=CART)
    comparison = compare_runs([seeds[0], derived, edited])
    assert list(comparison.table["data"]) == [1, 1, 2]
    assert comparison.notices[0].startswith("The data differ")
    assert comparison.seeds.empty


def test_seeds_get_a_mean_and_sd_in_which_a_repeated_seed_counts_once(seeds, tmp_path):
    other = run_study(tmp_path, models={"ridge": {}}, seed=7)
    comparison = compare_runs([*seeds, seeds[0], other])
    errors = [run.info["headline"]["rmse"] for run in seeds]
    (row,) = comparison.seeds.to_dict("records")
    assert (row["seeds"], row["rmse_mean"], row["rmse_sd"]) == pytest.approx(
        (3, np.mean(errors), np.std(errors, ddof=1))
    )
    assert list(comparison.table["split"]) == [1, 2, 3, 1, 4]
    assert comparison.notices[0].startswith("The splits differ")


def test_the_command_gives_csv_and_leaves_out_a_job_that_failed(seeds, tmp_path):
    failed = shutil.copytree(seeds[0].path, tmp_path / "failed")
    (failed / "run.json").write_text(json.dumps(seeds[0].info | {"status": "failed"}), encoding="utf-8")
    done = command("compare", *seeds, failed)
    assert done.returncode == 0
    assert list(pd.read_csv(io.StringIO(done.stdout))["seed"]) == [0, 1, 2]
    said = " ".join(done.stderr.split())
    assert "3 seeds: test RMSE mean" in said and "its status is failed" in said
    refused = command("compare", seeds[0], tmp_path)
    assert refused.returncode == 2 and "is not a run folder" in refused.stderr
