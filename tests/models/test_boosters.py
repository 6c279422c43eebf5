"""The converted boosters against their own libraries' scikit-learn estimators."""

import subprocess
import sys

import numpy as np
import pytest
from models.learners import fitted, friedman
from studies import lab_table, run_study

from geoml.models.boosters import kind
from geoml.report import methods
from geoml.report.report_data import ReportData

SEED = 3
CASES = [
    ("xgboost", {"n_estimators": 30}),
    ("xgboost", {"n_estimators": 20, "max_depth": 9, "gamma": 5, "subsample": 0.7, "reg_alpha": 1}),
    ("xgboost", {"n_estimators": 3, "gamma": 1e9}),  # no split at all
    ("lightgbm", {"n_estimators": 30, "min_child_samples": 3}),
    ("lightgbm", {"n_estimators": 20, "max_depth": 3, "subsample": 0.7, "colsample_bytree": 0.6}),
    ("lightgbm", {"n_estimators": 3, "min_child_samples": 1000}),
    ("catboost", {"iterations": 30}),
    ("catboost", {"n_estimators": 20, "max_depth": 3, "learning_rate": 0.3, "rsm": 0.5}),
]


def library_model(name, params):
    library = pytest.importorskip(name)
    if name == "xgboost":
        return library.XGBRegressor(**params, random_state=SEED, n_jobs=1)
    if name == "lightgbm":
        return library.LGBMRegressor(**params, subsample_freq=1, random_state=SEED, n_jobs=1, verbosity=-1)
    return library.CatBoostRegressor(**params, random_seed=SEED, verbose=0, allow_writing_files=False)


def at_thresholds(trees, X):
    """Rows with one value on a threshold, or on the next number to either side in either precision."""
    splits = np.flatnonzero(np.isfinite(trees.threshold))[:300]
    rows = []
    for split, row in zip(splits, np.resize(X, (len(splits), X.shape[1])), strict=True):
        for at in (np.float32(trees.threshold[split]), np.float64(trees.threshold[split])):
            for value in (
                np.nextafter(at, -np.inf, dtype=at.dtype),
                at,
                np.nextafter(at, np.inf, dtype=at.dtype),
            ):
                rows.append(np.where(np.arange(len(row)) == trees.feature[split], value, row))
    return np.vstack([X, *rows])


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize(("name", "params"), CASES)
def test_a_converted_booster_equals_its_library(name, params):
    model = library_model(name, params)
    X, y = friedman(200, noise=1)
    X = (X - [0, 0.5, 0, 0, 0]) * [1, 1, 1e4, 1e-5, 1]
    trees = fitted(name, X, y + 20, seed=SEED, **params)
    rows = at_thresholds(trees, X)
    assert trees.predict(rows) == pytest.approx(model.fit(X, y + 20).predict(rows), rel=1e-6)


@pytest.mark.parametrize("name", ["xgboost", "lightgbm"])
def test_a_shorter_model_is_the_start_of_a_longer_one(name, tmp_path):
    pytest.importorskip(name)
    params = {"max_depth": 2, "subsample": 0.8}
    models = {
        "both": {"kind": name, "params": params, "grid": {"n_estimators": [5, 20]}},
        "short": {"kind": name, "params": params | {"n_estimators": 5}},
    }
    scores = run_study(tmp_path, lab_table(120), models=models).table("candidates")["cv_rmse"]
    assert scores[0] == scores[2] != scores[1]


@pytest.mark.parametrize("name", ["xgboost", "lightgbm", "catboost"])
def test_boosters_obey_trends_and_predict_without_their_library(name, tmp_path):
    pytest.importorskip(name)
    frame = lab_table(150)
    frame["ucs"] += 150 * np.sin(3 * frame["cement"])
    models = {name: {"params": {"n_estimators": 30, "max_depth": 4}}}
    run = run_study(tmp_path, frame, {"trends": {"cement": "rises"}}, models=models, split={"folds": 2})
    sweep = frame.iloc[[0] * 50].assign(cement=np.linspace(frame["cement"].min(), frame["cement"].max(), 50))
    steps = np.diff(run.predict(sweep)["predicted"])
    assert steps.min() >= 0 < steps.max()
    code = "import geoml, sys; run = geoml.load(sys.argv[1]); run.predict(run.data()); "
    code += f"print({name!r} in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code, run], text=True).strip() == "False"


def test_a_missing_library_is_reported_before_any_fit(tmp_path, monkeypatch):
    monkeypatch.setattr(kind, "find_spec", lambda name: None)
    with pytest.raises(ValueError, match="xgboost: xgboost is not installed"):
        run_study(tmp_path, models=["ridge", "xgboost"])
    assert not list(tmp_path.glob("runs/*"))


def test_a_run_records_the_version_and_states_the_settings_of_its_booster(tmp_path):
    xgboost = pytest.importorskip("xgboost")
    run = run_study(tmp_path, models={"xgboost": {"params": {"n_estimators": 3}}}, split={"test": 0})
    assert run.info["versions"]["xgboost"] == xgboost.__version__
    assert "catboost" not in run.info["versions"]
    said = " ".join(methods.paragraphs(ReportData(run)))
    assert "n_estimators = 3" in said and "max_bin" not in said
