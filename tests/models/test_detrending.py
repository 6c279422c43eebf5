"""`transform.detrend`, on synthetic tables."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from studies import run_study

from geoml.models.linear import detrending

TREES = {"kind": "extra_trees", "params": {"ntree": 20}}
DETRENDED = {"transform": {"detrend": True}}
ONE_FIT = {"test": 0, "folds": 3}


def mixes(seed, count=40):
    """Strength is straight in five ingredients and in the logarithm of the age."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.uniform(-1, 1, (count, 5)), columns=list("abcde"))
    frame = frame.merge(pd.DataFrame({"age": [1, 7, 28, 180]}), how="cross")
    strength = 40 + frame[list("abcde")] @ [5, -4, 3, 3, -2] + 4 * np.log(frame["age"])
    return frame.assign(fc=strength + rng.normal(0, 0.5, len(frame)))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    models = {"plain": TREES, "detrended": TREES | DETRENDED}
    return run_study(tmp_path_factory.mktemp("detrend"), mixes(0), models=models, split=ONE_FIT)


def test_the_trend_is_a_ridge_regression_with_the_age_logged(run):
    X = mixes(0).drop(columns="fc")
    Z = X.assign(age=np.log(X["age"]))
    Z = (Z - Z.mean()) / Z.std(ddof=0)
    expected = Ridge(alpha=0.02 * len(Z)).fit(Z, mixes(0)["fc"]).predict(Z)
    trend = run.models.predictors["detrended"].inner.trend
    assert trend.predict(X.to_numpy(float)) == pytest.approx(expected)


def test_trees_on_a_trend_predict_new_mixes_better(run):
    new = mixes(1)
    errors = {
        label: run.predict(new, model=label)["predicted"] - new["fc"] for label in ("plain", "detrended")
    }
    assert errors["detrended"].std() < errors["plain"].std() / 2


def test_it_is_level_beyond_the_tested_range(run):
    rows = mixes(0).iloc[[0] * 4].assign(age=[180, 1e6, 1, -5])
    predicted = run.predict(rows, model="detrended")["predicted"].to_numpy()
    assert predicted[[1, 3]] == pytest.approx(predicted[[0, 2]])


@pytest.mark.parametrize("seed", range(3))
def test_it_obeys_a_trend_that_the_data_contradicts(tmp_path, seed):
    frame = mixes(seed, 20)
    dataset = {"trends": {"b": "rises", "age": "rises"}}
    run = run_study(tmp_path, frame, dataset, models={"trees": TREES | DETRENDED}, split=ONE_FIT)
    for name in ("b", "age"):
        sweep = pd.DataFrame({name: np.linspace(frame[name].min(), frame[name].max(), 25)})
        rows = frame.drop(columns=name).merge(sweep, how="cross")
        heights = run.predict(rows)["predicted"].to_numpy().reshape(len(frame), -1)
        assert np.diff(heights).min() > -1e-9


def test_without_folds_the_intervals_still_centre_on_the_target(tmp_path):
    models = {"ridge": DETRENDED}
    run = run_study(tmp_path, mixes(0), models=models, split={"test": 0, "folds": 0})
    answer = run.predict(mixes(1))
    assert (answer["upper"] - answer["lower"]).median() < 5
    assert mixes(1)["fc"].between(answer["lower"], answer["upper"]).mean() > 0.8


def test_under_trends_the_line_leaves_room_for_a_law_that_levels_off(tmp_path, monkeypatch):
    def levelling(seed):
        frame = mixes(seed)
        return frame.assign(fc=frame["fc"] - 4 * np.log(frame["age"]) + 20 * (frame["age"] > 1))

    booster = {"kind": "gbm", "params": {"ntree": 100, "splits": "best"}}
    new = levelling(1)

    def error(model):
        run = run_study(
            tmp_path, levelling(0), {"trends": {"age": "rises"}}, models={"m": model}, split=ONE_FIT
        )
        return (run.predict(new)["predicted"] - new["fc"]).std()

    with_room = error(booster | DETRENDED)
    assert with_room < error(booster)
    monkeypatch.setattr(detrending, "_KEPT_OF_A_DECLARED_SLOPE", 1)
    assert with_room < error(booster | DETRENDED)
