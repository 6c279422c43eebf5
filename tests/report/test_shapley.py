"""Shapley values for every row, their figures, and those of the analyses."""

import numpy as np
import pandas as pd
import pytest
from studies import lab_table, run_study

from geoml.errors import UserError
from geoml.evaluation.shapley import exact_shapley
from geoml.predictors.blend import Blend
from geoml.report import attribution
from geoml.report.build import draw_report
from geoml.report.figures.shapley import dependence, waterfall
from geoml.report.report_data import ReportData

MODELS = {"rf": {"params": {"ntree": 5}}, "gbm": {"params": {"ntree": 10}}, "ridge": {}}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    frame = lab_table()
    frame.insert(0, "Specimen", [f"S{row}" for row in range(60)])
    analyses = ["ablation", "learning_curve"]
    return run_study(tmp_path_factory.mktemp("run"), frame, models=MODELS, analyses=analyses)


def tangled_table(rows, inputs):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.uniform(1, 2, (rows, inputs)).round(2)).add_prefix("x")
    return frame.assign(y=frame.x0 * frame.x1 * frame.x2 + frame.sum(axis=1) + rng.normal(0, 0.1, rows))


@pytest.mark.parametrize("label", ["rf", "gbm"])
def test_trees_give_what_all_sets_of_inputs_give(run, label):
    report = ReportData(run, label)
    found = report.explanation.shapley
    expected = exact_shapley(report.models.predictors[label].predict, report.X, report.X[report.train])
    assert found.values == pytest.approx(expected)
    assert found.base + found.values.sum(axis=1) == pytest.approx(found.predicted)


def test_the_values_of_a_tree_model_are_the_shap_packages(tmp_path):
    shap = pytest.importorskip("shap")
    xgboost = pytest.importorskip("xgboost")
    params = {"n_estimators": 30, "max_depth": 6}
    run = run_study(tmp_path, tangled_table(120, 8), models={"xgboost": {"params": params}})
    X, y, _ = run.training()
    model = xgboost.XGBRegressor(**params, n_jobs=1).fit(X, y)
    background = shap.maskers.Independent(X, max_samples=len(X))
    expected = shap.explainers.Exact(model.predict, background)(run.matrix.X[:10])
    found = ReportData(run).explanation.shapley
    assert found.values[:10] == pytest.approx(expected.values, abs=1e-5)
    assert found.base == pytest.approx(expected.base_values[0], abs=1e-5)


def test_a_costly_model_has_values_for_every_row_against_all_training_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(attribution, "BUDGET", 1)
    run = run_study(tmp_path, tangled_table(300, 5), models=["ridge"])
    report = ReportData(run)
    found = report.explanation.shapley
    predict = report.models.predictors["ridge"].predict
    assert (len(found.rows), found.background) == (300, 6)
    assert found.values[:5] == pytest.approx(exact_shapley(predict, report.X[:5], report.X[report.train]))
    assert found.base == pytest.approx(predict(report.X[report.train]).mean())


def test_the_members_of_a_costly_ensemble_share_its_background(tmp_path, monkeypatch):
    monkeypatch.setattr(attribution, "BUDGET", 1)
    report = ReportData(
        run_study(tmp_path, tangled_table(100, 4), models=MODELS, ensemble={"method": "none"})
    )
    members = tuple(report.models.predictors.values())
    blend = Blend(members, np.array([0.5, 0.2, 0.3]), intercept=2.0)
    by_rank = attribution.ranked(blend, report.X, report.train)
    found = attribution.attribute(blend, report.X, report.train, by_rank, [], np.array([], int))
    expected = exact_shapley(blend.predict, report.X[:20], report.X[report.train])
    assert found.background == 16
    assert np.std(found.values[:20] - expected) < 0.1 * expected.std()
    assert found.base + found.values.sum(axis=1) == pytest.approx(blend.predict(report.X))


def test_values_add_up_to_a_prediction_that_a_limit_cut_off(tmp_path):
    frame = tangled_table(100, 4).assign(y=lambda rows: (rows.y - rows.y.median()).clip(0))
    models = {"gbm": {"params": {"ntree": 60, "max_depth": 1, "learning_rate": 0.5}}}
    found = ReportData(run_study(tmp_path, frame, {"limits": [0, None]}, models=models)).explanation.shapley
    assert (found.predicted == 0).any()
    assert found.base + found.values.sum(axis=1) == pytest.approx(found.predicted)


def test_a_dependence_is_coloured_by_the_input_that_it_interacts_with(tmp_path):
    models = {"law": {"kind": "curve", "params": {"formula": "a * x0 * x2 + b * x1"}}}
    report = ReportData(run_study(tmp_path, tangled_table(300, 3), models=models))
    panels = next(dependence(report)).figure.axes
    titles = {axes.get_xlabel(): axes.get_title().partition("by ")[2] for axes in panels}
    assert titles == {"x0": "x2", "x1": "", "x2": "x0"}


@pytest.mark.parametrize("specimen", ["S7", "9", "row 9"])
def test_a_waterfall_leads_to_the_prediction_for_its_specimen(run, specimen):
    last = next(waterfall(ReportData(run, "rf", specimen))).figure.axes[0].patches[-1]
    assert last.get_x() + last.get_width() == pytest.approx(run.predict(run.data(), model="rf").predicted[7])


def test_an_unknown_model_or_specimen_is_refused(run):
    with pytest.raises(UserError, match="Did you mean ridge"):
        draw_report(run, explained="rigde")
    with pytest.raises(UserError, match="S99 is neither the name nor"):
        draw_report(run, specimen="S99")


def test_the_report_has_the_analyses_and_the_model_that_was_asked_for(run):
    assert draw_report(run, explained="gbm") == []
    assert set(pd.read_csv(run.path / "report_tables" / "shapley.csv").model) == {"gbm"}
    drawn = {file.stem for file in (run.path / "figures").iterdir()}
    assert {"ablation", "learning_curve", "fold_scores", "shapley_categories_01"} <= drawn
    page = (run.path / "report.html").read_text(encoding="utf-8")
    assert "twice as many specimens, 96 in place of 48" in page and "Inference for the generalization" in page


def test_too_long_a_table_gets_a_sample_with_the_specimen_in_it(run, monkeypatch):
    monkeypatch.setattr(attribution, "_LONGEST", 1)
    monkeypatch.setattr(attribution, "BUDGET", 1)
    for row in range(6):
        rows = ReportData(run, specimen=f"S{row}").explanation.shapley.rows
        assert row in rows and len(rows) <= 31


def test_a_small_background_has_its_share_of_an_ingredient():
    X = np.random.default_rng(0).uniform(size=(600, 3))
    X[:, 0] = np.arange(600) % 2  # every row in the middle of a band lacks it
    assert attribution._representative(X, 6)[:, 0].sum() == 3
