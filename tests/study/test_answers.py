"""Default runs on synthetic tables that would flatter a model, from the spec to `predict` and `evaluate`."""

import numpy as np
import pandas as pd
import pytest
from data.tables import ANSWERS
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from studies import run_study
from typer.testing import CliRunner

import geoml
from geoml.cli.app import app
from geoml.data.loading.new_rows import read_new
from geoml.runs.evaluate import evaluate_run


def run_on(name, target, folder, **spec):
    dataset = {"path": str(ANSWERS / name), "target": target}
    return geoml.run({"dataset": dataset, **spec}, out=folder, jobs=1, report=False)


def test_new_studies_are_scored_as_new_and_their_intervals_hold(tmp_path):
    run = run_on("studies.csv", "su", tmp_path)
    assert run.info["data"]["question"] == "on studies never tested"
    # Split at random, R2 is 0.99. A plain line that leaves out each study shows what there is to know.
    table = pd.read_csv(ANSWERS / "studies.csv")
    plain = cross_val_predict(
        LinearRegression(),
        table[["LL", "PI_", "w"]],
        table["su"],
        groups=table["Study"],
        cv=LeaveOneGroupOut(),
    )
    assert run.info["headline"]["r2"] < r2_score(table["su"], plain) + 0.1
    new = pd.read_csv(ANSWERS / "studies-new.csv")
    inside = run.predict(new).query("not outside_domain")
    assert len(inside) > 50
    assert inside["su"].between(inside["lower"], inside["upper"]).mean() >= 0.85
    said = CliRunner().invoke(app, ["predict", str(run.path), str(ANSWERS / "studies-new.csv")]).stderr
    assert "on studies never tested" in " ".join(said.split())


def test_a_mix_at_other_temperatures_does_not_give_its_strength_away(tmp_path):
    run = run_on("temperatures.csv", "fc", tmp_path, models=["gp"])
    assert run.spec.dataset.group == ("cement", "wb", "slag", "sand")
    assert run.info["headline"]["r2"] < 0.5


def test_a_mistyped_input_spoils_neither_the_domain_nor_the_equation(tmp_path):
    run = run_on("typo-in-input.csv", "y", tmp_path, models=["equation"])
    assert any("cell A9" in notice for notice in run.info["notices"])
    answer = run.predict(pd.DataFrame({"a": [2, 8, 100], "b": 50, "c": 0.5}))
    assert answer["outside_domain"].tolist() == [False, False, True]
    assert answer["predicted"][1] - answer["predicted"][0] == pytest.approx(6, abs=0.5)


def test_evaluate_keeps_replicates_together_only_if_the_run_did(tmp_path):
    split = {"keep_replicates": False}
    run = run_on("categories-only.csv", "y", tmp_path, models=["ridge"], split=split)
    rows = read_new(ANSWERS / "categories-only.csv", run.models.schema, with_target=True)
    figures = evaluate_run(run, rows, None, 0.9).row
    assert figures["rmse_low"] < figures["rmse"] < figures["rmse_high"]


@pytest.mark.parametrize(("noise", "questioned"), [(0, True), (3, False)])
def test_a_fit_that_is_too_good_is_questioned_by_name(noise, questioned, tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.uniform(10, 40, (60, 3)).round(1), columns=["shaft", "tip", "rain"])
    frame["total"] = frame["shaft"] + frame["tip"] + random.normal(0, noise, 60)
    notices = [
        text for text in run_study(tmp_path, frame, models=["ridge"]).info["notices"] if "shaft" in text
    ]
    assert len(notices) == questioned
    assert all("tip" in text and "rain" not in text for text in notices)


@pytest.mark.filterwarnings("ignore:With only")
@pytest.mark.parametrize("sites", [2, 3, 8])
def test_a_few_sites_give_a_useful_model(sites, tmp_path):
    random = np.random.default_rng(0)
    site = np.repeat(range(sites), 12)
    frame = pd.DataFrame({"Site id": site, "x": random.uniform(1, 9, len(site)).round(2)})
    frame["rainfall"] = random.uniform(500, 900, sites).round()[site]
    frame["y"] = 10 + 2 * frame["x"] + random.normal(0, 0.5, sites)[site] + random.normal(0, 0.5, len(site))
    run = run_study(tmp_path, frame, models=["equation"], split=None)
    assert run.info["data"]["question"] == "on sites never tested"
    assert run.headline.r2 > 0.9  # no fold may explain the offset between its two sites by their rainfall
    assert run.predict(pd.DataFrame({"x": [3, 7], "rainfall": 5000}))["predicted"].tolist() == pytest.approx(
        [16, 24], abs=1
    )
