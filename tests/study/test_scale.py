"""Targets that span decades, and limits. The tables are synthetic."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from studies import command, run_study

import geoml
from geoml.data.roles.target_scale import natural_limits, spans_decades
from geoml.design.sweep import sweep
from geoml.errors import UserError
from geoml.formula import parse
from geoml.report.answer import key_figures
from geoml.report.report_data import ReportData

FILES = Path(__file__).parents[1] / "data" / "answers"
KNOWN = pd.read_csv(FILES / "permeability.csv")
NEW = pd.read_csv(FILES / "permeability-new.csv")
EVEN = np.linspace(0.001, 0.999, 200)


@pytest.fixture(scope="module")
def permeability(tmp_path_factory):
    spec = {"dataset": {"path": str(FILES / "permeability.csv"), "target": "k_m_s"}, "split": {"test": 0.2}}
    return geoml.run(spec, out=tmp_path_factory.mktemp("permeability"), jobs=1, report=False)


@pytest.mark.parametrize(
    ("y", "expected"),
    [
        (10 ** (-11 + 5 * EVEN), True),
        (np.r_[10 ** (-11 + 5 * EVEN), np.zeros(5)], True),
        (np.r_[10 ** (-11 + 5 * EVEN), np.zeros(100)], False),
        (np.r_[10 ** (-11 + 5 * EVEN), -1], False),
        (np.exp(np.random.default_rng(0).normal(0, 1.7, 500)), True),
        (np.exp(np.random.default_rng(0).normal(0, 0.9, 500)), False),
        (np.r_[5000 * EVEN, np.full(30, 10.0)], False),  # a strength, with some specimens that never set
        (np.array([1e-9, 30, 35, 40, 45, 50, 1e9]), False),
    ],
)
def test_only_a_target_that_spans_decades_is_logged(y, expected):
    assert spans_decades(y) == expected


@pytest.mark.parametrize(
    ("y", "expected"),
    [
        ([40, 70, 98, 100, 100, 100], (0, 100)),
        ([0.4, 0.7, 0.98, 1, 1, 1], (0, 1)),
        ([40, 70, 98, 100], (0, None)),
        ([95] * 9 + [100] * 3, (0, None)),
        ([40, 100, 100, 100, 130], (0, None)),
        ([-2, 100, 100, 100], (None, None)),
    ],
)
def test_a_ceiling_is_found_only_where_results_pile_up(y, expected):
    assert natural_limits(np.array(y, dtype=float)) == expected


def test_results_that_crowd_under_100_without_reaching_it_have_that_ceiling():
    assert natural_limits(100 - np.geomspace(0.3, 25, 60)) == (0, 100)
    assert natural_limits(np.linspace(20, 99.5, 60)) == (0, None)
    assert natural_limits(101 - np.geomspace(0.3, 25, 60)) == (0, None)


def test_permeability_is_predicted_within_a_factor_with_bounds_that_hold(permeability):
    assert (permeability.spec.dataset.scale, permeability.spec.dataset.limits) == ("log", (0, None))
    answer = permeability.predict(NEW, design=0.05)
    assert np.mean(np.abs(np.log(answer["predicted"] / NEW["k_m_s"])) > np.log(3)) < 0.01
    assert (answer[["lower", "design"]] > 0).all(axis=None)
    inside = NEW["k_m_s"].between(answer["lower"], answer["upper"])
    assert inside.groupby(pd.qcut(NEW["k_m_s"], 3, labels=False)).mean().between(0.85, 0.99).all()


def test_scores_are_of_the_logarithm_and_tables_in_the_targets_units(permeability):
    rows = permeability.table("predictions").query("model == 'equation' and part == 'test'")
    np.testing.assert_array_equal(rows["measured"], KNOWN["k_m_s"][rows["row"]])
    board = permeability.table("leaderboard").set_index("model").loc["equation"]
    errors = np.log(rows["predicted"] / rows["measured"])
    assert (board["scale"], board["test_rmse"]) == ("log", pytest.approx(np.sqrt(np.mean(errors**2))))
    assert permeability.table("summary").query("column == 'k_m_s'")["max"].max() == KNOWN["k_m_s"].max()


def test_the_report_tells_the_error_as_a_factor(permeability):
    figures = {figure.label: figure.value for figure in key_figures(ReportData(permeability))}
    rows = permeability.table("predictions").query("model == 'ensemble' and part == 'test'")
    ratios = rows["measured"] / rows["predicted"]
    factor = np.exp(np.sqrt(np.mean(np.log(ratios) ** 2)))
    assert float(figures["Typical error"].removeprefix("× ")) == pytest.approx(factor, abs=0.05)


def test_the_equation_is_written_for_the_target_itself(permeability):
    formula = parse(permeability.table("equations")["expression"][0])
    by_hand = formula.evaluate({name: NEW[name].to_numpy() for name in formula.names})
    np.testing.assert_allclose(by_hand, permeability.predict(NEW, model="equation")["predicted"], rtol=1e-9)


def test_solve_and_chart_answer_in_the_targets_units(permeability):
    table = permeability.solve(at_most=1e-9, minimize="-D10_mm", model="equation")
    assert 0.9e-9 < table["bound"][0] <= 1e-9
    assert (table["bound"] / table["predicted"]).between(1.5, 4).all()
    chart = sweep(permeability, "D10_mm").table()
    answer = permeability.predict(chart[list(NEW.columns[:-1])], design=0.05)
    np.testing.assert_allclose(chart[["predicted", "design"]], answer[["predicted", "design"]], rtol=1e-6)
    with pytest.raises(UserError, match="must be above 0"):
        permeability.solve(at_most=0)


def test_evaluate_and_checks_say_that_they_are_of_the_logarithm(tmp_path):
    settings = {"models": ["equation"], "metrics": ["rmse", "mape"], "checks": ["test_rmse <= 0.01"]}
    with pytest.raises(UserError, match="Say which is meant"):
        run_study(tmp_path, KNOWN, **settings)
    run = run_study(tmp_path, KNOWN, {"scale": "log"}, **settings)
    result = command("evaluate", run, FILES / "permeability-new.csv", "--output", tmp_path / "scores.csv")
    assert result.returncode == 3
    assert "of ln k_m_s" in result.stderr.splitlines()[-1]
    assert "within a factor of 1.4" in result.stderr
    scores = pd.read_csv(tmp_path / "scores.csv").iloc[0]
    ratios = run.predict(NEW)["predicted"] / NEW["k_m_s"]
    assert scores["rmse"] == pytest.approx(np.sqrt(np.mean(np.log(ratios) ** 2)))
    assert scores["mape"] == pytest.approx(100 * np.mean(np.abs(ratios - 1)))
    assert 0.85 < scores["coverage"] < 0.97


def test_a_users_formula_stays_in_the_targets_units(tmp_path):
    hazen = {"kind": "curve", "params": {"formula": "a*D10_mm^b"}}
    squared = {"kind": "curve", "params": {"formula": "a*D10_mm^b", "loss": "squared"}}
    run = run_study(tmp_path, KNOWN, models={"hazen": hazen, "squared": squared}, split={"test": 0})
    b, log_a = np.polyfit(np.log(KNOWN["D10_mm"]), np.log(KNOWN["k_m_s"]), 1)
    predicted = run.predict(NEW, model="hazen")["predicted"]
    np.testing.assert_allclose(predicted, np.exp(log_a) * NEW["D10_mm"] ** b, rtol=1e-5)
    assert [entry.params["loss"] for entry in run.spec.entries.values()] == ["log", "squared"]


def test_a_loss_that_is_stated_in_a_dict_is_kept(tmp_path):
    curve = {"kind": "curve", "params": {"formula": "a*D10_mm^b", "loss": "squared"}}
    spec = {"dataset": {"target": "k_m_s"}, "split": {"test": 0, "folds": 0}, "models": {"hazen": curve}}
    run = geoml.run(spec, data=KNOWN, out=tmp_path, jobs=1, report=False)
    assert run.models.schema.scale.log
    assert list(run.table("equations")["loss"]) == ["squared"]


def test_the_units_of_a_logged_target_change_nothing(tmp_path):
    models = {"gp": {}, "ridge": {"transform": {"target": "auto", "nonnegative": True}}}
    answers = [
        run_study(tmp_path / str(unit), KNOWN[:50].assign(k_m_s=KNOWN["k_m_s"] * unit), models=models)
        .predict(NEW)[["predicted", "lower"]]
        .div(unit)
        for unit in (1, 1e15)
    ]
    np.testing.assert_allclose(*answers, rtol=1e-3)


def test_a_few_zeros_are_named_and_negative_values_refused(tmp_path):
    table = KNOWN.copy()
    table.loc[table["k_m_s"].nsmallest(3).index, "k_m_s"] = 0
    run = run_study(tmp_path, table, models=["equation"])
    assert run.spec.dataset.scale == "log"
    assert run.headline.rmse < 0.6
    assert any("has no logarithm in the rows" in notice for notice in run.metadata.notices)
    table.loc[0, "k_m_s"] = -1e-9
    with pytest.raises(UserError, match="negative in the rows 2"):
        run_study(tmp_path, table, {"scale": "log"}, split={"test": 0})


def test_test_rows_decide_neither_scale_nor_limits(tmp_path):
    table = pd.DataFrame({"part": ["train"] * 30 + ["test"] * 30, "x": np.arange(60.0) % 31})
    table["y"] = np.r_[20 + np.sin(np.arange(30)), np.logspace(-9, -2, 26), [100] * 4]
    run = run_study(tmp_path, table, models=["ridge"], split={"column": "part"})
    assert (run.spec.dataset.scale, run.spec.dataset.limits) == ("linear", (0, None))


def test_no_kind_is_negative_for_a_target_that_never_is(tmp_path):
    line = {"kind": "curve", "params": {"x": "fines_pct"}}
    settings = {"models": {"ridge": {}, "line": line}, "ensemble": "stacking"}
    far = pd.concat([NEW, NEW.assign(fines_pct=300), NEW.assign(fines_pct=-300)])
    run = run_study(tmp_path / "a", KNOWN, {"scale": "linear"}, **settings)
    free = run_study(tmp_path / "b", KNOWN, {"scale": "linear", "limits": [None, None]}, **settings)
    for model in ("ridge", "line", "ensemble"):
        assert free.predict(far, model=model)["predicted"].min() < 0
        assert run.predict(far, model=model)[["predicted", "lower"]].min(axis=None) == 0


def test_a_curves_training_predictions_are_those_of_least_squares_even_below_zero(tmp_path):
    table = pd.DataFrame({"x": np.arange(12) / 2})
    table["y"] = table["x"] ** 2
    run = run_study(tmp_path, table, models=["curve"], split={"test": 0, "folds": 0})
    line = np.polyval(np.polyfit(table["x"], table["y"], 1), table["x"])
    assert line.min() < 0
    np.testing.assert_allclose(run.table("predictions")["predicted"], line)
    assert run.headline.rmse == pytest.approx(np.sqrt(np.mean((line - table["y"]) ** 2)))


def test_nothing_passes_100_where_results_pile_up(tmp_path):
    table = pd.read_csv(FILES / "rqd.csv")
    run = run_study(tmp_path, table, models=["ridge", "equation"], ensemble="stacking")
    assert run.spec.dataset.limits == (0, 100)
    for model in ("ridge", "equation", "ensemble"):
        answer = run.predict(pd.DataFrame({"spacing (cm)": [19, 500]}), model=model, design=0.95)
        assert answer[["predicted", "lower", "upper", "design"]].max(axis=None) == 100
        assert run.models.predictors[model].predict(np.array([[500.0]]))[0] <= 100
    assert run.table("predictions")[["predicted", "upper"]].max(axis=None) == 100
    scored = run.table("predictions").query("model == 'ensemble' and part == 'test'")
    assert run.headline.width == pytest.approx((scored["upper"] - scored["lower"]).mean())
    assert sweep(run, "spacing (cm)", probability=0.95).table()["design"].max() == 100


def test_stated_limits_bound_a_logged_target_and_refuse_results_beyond_them(tmp_path):
    run = run_study(tmp_path, KNOWN, {"limits": [5e-13, 2e-6]}, models=["equation"])
    extremes = NEW.head(2).assign(D10_mm=[1e-5, 50])
    answer = run.predict(extremes)
    assert list(answer["predicted"]) == pytest.approx([5e-13, 2e-6], rel=1e-12, abs=0)
    assert (answer["lower"].min(), answer["upper"].max()) == (5e-13, 2e-6)
    with pytest.raises(UserError, match=r"outside dataset\.limits in the rows"):
        run_study(tmp_path, KNOWN, {"limits": [0, 1e-7]})
