"""Scores by fold, the ablation and the learning curve, from the spec to the run's tables."""

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from studies import lab_table, run_study, table_bytes

import geoml
from geoml.errors import UserError
from geoml.report import methods
from geoml.report.report_data import ReportData
from geoml.study.analyses import learning_curve
from geoml.study.fitting import workers
from geoml.study.fitting.progress import Progress
from geoml.study.lifecycle.execute import Options, resume

PLANE = {"plane": {"kind": "ridge", "params": {"alpha": 1e-9}}}
BOTH = ["ablation", "learning_curve"]


def numbers(rows=60):
    return lab_table(rows).drop(columns="soil")


def test_each_fold_is_scored_and_each_pair_is_tested_as_the_leaderboard_has_them(tmp_path):
    run = run_study(tmp_path, models=PLANE | {"cart": {}, "knn": {}}, split={"outer": 5, "repeats": 2})
    folds = run.table("folds")
    assert len(folds) == 3 * 2 * 5
    rows = run.table("predictions").query("model == 'cart' and part == 'test' and fold == 3")
    (own,) = folds.query("model == 'cart' and repeat == 0 and fold == 3").itertuples()
    assert own.rmse == pytest.approx(np.sqrt(np.mean((rows.predicted - rows.measured) ** 2)))
    rmse = run.table("leaderboard").set_index("model").test_rmse
    tests = run.table("model_tests")
    assert list(tests.rmse_difference) == pytest.approx(rmse[tests.model].values - rmse[tests.other].values)
    assert list(tests.query("model == 'plane'").verdict) == ["better"] * 2 and len(tests) == 3


def test_an_ablation_is_cross_validation_without_the_inputs(tmp_path):
    frame = numbers()
    ablation = {"ablation": {"sets": [["Cement", "water"]]}}
    run = run_study(tmp_path, frame, models=PLANE, analyses=[ablation], split={"test": 0})
    folds = PredefinedSplit(run.table("predictions").query("part == 'cv'").fold)
    table = run.table("ablation").set_index("left_out")
    frame["nothing"] = 0
    kept = {"(none)": ["cement", "water"], "cement": ["water"], "Cement + water": ["nothing"]}
    for name, inputs in kept.items():
        predicted = cross_val_predict(LinearRegression(), frame[inputs], frame.ucs, cv=folds).clip(0)
        assert table.rmse[name] == pytest.approx(np.sqrt(np.mean((predicted - frame.ucs) ** 2)))
    assert table.verdict["cement"] == "worse"


def test_an_input_takes_along_those_derived_from_it_and_fills_no_blanks(tmp_path):
    frame = numbers().assign(twin=lambda rows: rows.cement.where(rows.index % 2 == 0))
    dataset = {"target": "ucs", "derive": {"ratio": "water / cement"}, "missing": "model"}
    dataset["features"] = ["cement", "water", "twin", "ratio"]
    table = run_study(tmp_path, frame, dataset, models=PLANE, analyses="ablation").table("ablation")
    (row,) = table.query("left_out == 'cement'").itertuples()
    assert row.inputs == "cement; ratio"
    alone = run_study(
        tmp_path / "alone",
        frame,
        {"target": "ucs", "features": ["water", "twin"], "missing": "model"},
        models=PLANE,
    )
    assert row.rmse == pytest.approx(alone.table("leaderboard").cv_rmse[0])


def test_with_everything_an_ensemble_scores_as_on_the_leaderboard(tmp_path):
    run = run_study(tmp_path, ensemble="weighted", analyses={"ablation": None})
    expected = run.table("leaderboard").set_index("model").cv_rmse["ensemble"]
    assert run.table("ablation").rmse[0] == pytest.approx(expected)
    assert run.table("learning_curve").empty


def test_a_learning_curve_draws_whole_groups_and_tells_whether_more_would_help(tmp_path):
    frame = lab_table(200).assign(batch=np.arange(200) // 4)
    dataset = {"target": "ucs", "group": "batch"}
    for label, helps in {"knn": True, "ridge": False}.items():
        run = run_study(tmp_path / label, frame, dataset, models=[label], analyses="learning_curve")
        curve = run.table("learning_curve")
        assert list(curve.rows) == pytest.approx(list(4 * curve.blocks))
        assert list(curve.rows[curve.extrapolated]) == [160, 320]
        assert (curve.rmse.iloc[-1] < 0.9 * curve.rmse.iloc[-2]) == helps


def test_the_methods_give_the_learning_curve_as_it_was_made(tmp_path):
    def said(name, **curve):
        settings = {"models": PLANE, "split": {"test": 0}, "analyses": {"learning_curve": curve}}
        run = run_study(tmp_path / name, lab_table(200), **settings)
        return " ".join(methods.paragraphs(ReportData(run)))

    usual = said("usual")
    assert "12.5 %, 25 %" in usual and "extrapolated" in usual and "passed over" not in usual
    short = said("short", shares=[0.5, 0.501])
    assert "passed over" in short and "extrapolated" not in short


def test_the_analyses_resume_and_are_the_same_on_two_workers(tmp_path, monkeypatch):
    spec = {"models": {"cart": {}}, "analyses": BOTH}
    whole = run_study(tmp_path / "whole", jobs=2, **spec)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(learning_curve, "_drawn", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
        run_study(tmp_path / "cut", **spec)
    performed = []
    perform = workers.perform
    monkeypatch.setattr(
        workers, "perform", lambda task, table: performed.append(task) or perform(task, table)
    )
    resumed = resume(next((tmp_path / "cut" / "runs").iterdir()), Options(jobs=1, report=False), Progress())
    assert performed and not any(task.left_out for task in performed)
    assert table_bytes(resumed) == table_bytes(whole)
    again = geoml.run(whole.path / "spec.yaml", out=tmp_path / "again", jobs=1, report=False)
    assert table_bytes(again)["ablation.csv"] == table_bytes(whole)["ablation.csv"]


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"analyses": ["ablaton"]}, "Did you mean analyses.ablation"),
        ({"analyses": {"ablation": {"sets": {"wet": ["watr"]}}}}, "watr is not an input. Did you mean water"),
        ({"analyses": {"ablation": {"sets": ["water", "soil"]}}}, "a list of lists"),
        ({"analyses": BOTH, "split": {"folds": 0}}, "need split.folds"),
    ],
)
def test_a_mistake_is_refused_before_any_fit(tmp_path, spec, message):
    with pytest.raises(UserError, match=message):
        run_study(tmp_path, **spec)
    assert not (tmp_path / "runs").exists()
