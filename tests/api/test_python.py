import subprocess
import sys
import tempfile

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator
from studies import lab_table, run_study, table_bytes

import geoml
from geoml.errors import UserError

SPEC = {"dataset": {"target": "ucs"}, "split": {"test": 0.2}, "models": ["ridge"]}


def run_on(frame, out, **sections):
    return geoml.run(SPEC | sections, data=frame, out=out, jobs=1, report=False)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return run_on(lab_table(), tmp_path_factory.mktemp("runs"), checks=["test_r2 >= 0.9"])


def test_a_frame_gives_the_tables_of_its_file(run, tmp_path):
    assert table_bytes(run) == table_bytes(run_study(tmp_path, models=["ridge"]))


def test_a_frame_keeps_its_categories_its_index_and_its_decimals(tmp_path):
    frame = lab_table().assign(rig=pd.Categorical([1, 2, 3] * 20))
    frame.index = pd.Index([f"S{number}" for number in range(60)], name="specimen")
    run = run_on(frame, tmp_path, dataset={"target": "ucs", "path": "absent.csv", "decimal": "comma"})
    assert {column.name: column.levels for column in run.models.schema.inputs}["rig"] == ("1", "2", "3")
    assert list(run.data()["specimen"]) == list(frame.index)
    assert list(run.matrix.y) == list(frame["ucs"])


def test_a_frame_may_have_several_targets(tmp_path):
    frame = lab_table().assign(slump=lambda rows: rows["water"] + np.sin(np.arange(60)))
    run = run_on(frame, tmp_path, dataset={"target": ["ucs", "slump"]})
    with pytest.warns(UserWarning, match="trained on"):
        assert list(run.evaluate(frame)["target"]) == ["ucs", "slump"]
    assert run._repr_html_().count("<table") == 2


@pytest.mark.parametrize("spec", [lab_table(), {"dataset": lab_table()}, {"dataset": {"path": lab_table()}}])
def test_a_frame_in_the_wrong_place_is_told_where_to_go(spec, tmp_path):
    with pytest.raises(UserError, match="data=frame"):
        geoml.run(spec, out=tmp_path)


def test_evaluate_scores_new_rows_and_warns_of_a_failed_check(run):
    new = lab_table(seed=1)
    errors = run.predict(new)["predicted"] - new["ucs"]
    assert run.evaluate(new)["rmse"][0] == pytest.approx(np.sqrt(np.mean(errors**2)))
    with pytest.warns(UserWarning, match="Check failed"):
        run.evaluate(new.assign(ucs=new["ucs"].to_numpy()[::-1]))


def test_results_without_inputs_are_not_taken_for_the_trained_ones(tmp_path, recwarn):
    blows = pd.DataFrame({"N": [13, 14, 15, 16, 17, 15, 14, 16, 15]})
    run = run_on(blows, tmp_path, dataset={"target": "N"}, split={"test": 0}, models="auto")
    assert run.evaluate(pd.DataFrame({"N": [15, 16, 18, 12]}))["rows"][0] == 4
    assert not [each for each in recwarn if "trained on" in str(each.message)]


def test_an_answer_can_be_predicted_again_and_again(run):
    first = run.predict(lab_table(3, seed=1)).assign(predicted=-1)
    third = run.predict(run.predict(first))
    assert third.columns.is_unique
    assert list(third["predicted (input)"]) == [-1] * 3


def test_every_method_takes_the_name_of_a_lone_target(run, tmp_path):
    new = lab_table(6, seed=1)
    pd.testing.assert_frame_equal(run.predict(new, target="ucs"), run.predict(new))
    assert run.update(new, out=tmp_path, target="ucs").info["updates"][0]["tests"] == 6
    with pytest.raises(UserError, match="slump is not a target"):
        run.suggest("ucs >= 300", target="slump")


def test_a_wrong_argument_is_a_mistake_with_a_reason(run, tmp_path):
    with pytest.raises(UserError, match="A spec is a dict"):
        geoml.run(["ridge"], data=lab_table(), out=tmp_path)
    with pytest.raises(UserError, match="DataFrame or a file's path, not a dict"):
        run.predict({"cement": [5], "water": [20], "soil": ["clay"]})
    with pytest.raises(UserError, match="options is 0"):
        run.solve("ucs >= 300", options=0)


def test_a_notebook_shows_the_leaderboard_with_users_text_as_text(tmp_path):
    run = run_on(lab_table(), tmp_path, models={"<i>": {"kind": "ridge"}})
    page = run._repr_html_()
    assert "<i>" not in page
    assert "<th>&lt;i&gt;</th>" in page
    assert f"{run.headline.rmse:.4g}" in page


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_the_regressor_passes_scikit_learns_checks():
    check_estimator(geoml.Regressor("ridge"))  # `auto` passes too, at several times the cost


def test_the_regressor_works_in_a_pipeline_and_leaves_no_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    frame = lab_table().query("soil != 'sand'")
    pipeline = make_pipeline(StandardScaler(), geoml.Regressor())
    assert cross_val_score(pipeline, frame[["cement", "water"]], frame["ucs"], cv=2).min() > 0.9
    assert not list(tmp_path.iterdir())


@pytest.mark.filterwarnings("ignore:.*outside the training data")
def test_the_regressors_intervals_hold_new_rows_with_categories():
    X = lab_table(200)
    new = lab_table(1000, seed=1)
    measured = new.pop("ucs")
    y = X.pop("ucs")
    lower, upper = geoml.Regressor("ridge").fit(X, y).predict_interval(new, level=0.8).T
    assert measured.between(lower, upper).mean() == pytest.approx(0.8, abs=0.08)
    assert np.mean(upper - lower) < 35  # the noise alone needs 26


def test_groups_size_the_intervals_for_a_new_group():
    rng = np.random.default_rng(0)
    sites = np.repeat(np.arange(15), 8)
    X = rng.normal(size=(15, 2))[sites] + rng.normal(0, 0.01, (120, 2))
    y = rng.normal(size=15)[sites] + rng.normal(0, 0.05, 120)
    model = geoml.Regressor("knn").fit(X, y, groups=sites)
    with pytest.warns(UserWarning, match="15 groups"):
        assert np.diff(model.predict_interval(X)).mean() > 2
    scores = cross_val_score(model, X, y, groups=sites, cv=GroupKFold(2), params={"groups": sites})
    assert np.isfinite(scores).all()


def test_importing_geoml_loads_no_library():
    code = "import sys, geoml; assert not {'numpy', 'pandas', 'sklearn'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_predict_warns_of_a_model_that_is_no_better_than_the_mean(tmp_path):
    frame = lab_table()
    frame["ucs"] = np.random.default_rng(99).uniform(20, 40, len(frame)).round(1)
    with pytest.warns(UserWarning, match="ridge is no better than the mean"):
        run_on(frame, tmp_path).predict(frame.head())
