"""Student's bounds, against the textbook's formulas. Every table is synthetic."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from studies import run_study

from geoml.design.sweep import sweep

LINE = {"line": {"kind": "curve", "params": {"formula": "linear"}}}
AT = np.array([2.0, 5.5, 11.0])


def vane_tests(rows):
    depth = np.linspace(2, 12, rows).round(2)
    su = 60 + 4 * depth + np.random.default_rng(rows).normal(0, 2, rows)
    return pd.DataFrame({"depth": depth, "su": su.round(1)})


def textbook(x, y, at, probability):
    line = stats.linregress(x, y)
    count = len(x)
    scatter = np.sqrt(np.sum((y - line.intercept - line.slope * x) ** 2) / (count - 2))
    error = scatter * np.sqrt(1 + 1 / count + (at - x.mean()) ** 2 / np.sum((x - x.mean()) ** 2))
    return list(line.intercept + line.slope * at + stats.t.ppf(probability, count - 2) * error)


def predict(run, note, design=0.05, **columns):
    with pytest.warns(UserWarning, match=note):
        return run.predict(pd.DataFrame(columns or {"depth": AT}), design=design)


@pytest.mark.parametrize(
    ("rows", "models"),
    [(3, "auto"), (6, "auto"), (10, "auto"), (18, LINE), (6, {"equation": {"params": {"form": "linear"}}})],
)
def test_a_line_has_the_textbooks_prediction_bounds(rows, models, tmp_path):
    table = vane_tests(rows)
    found = predict(run_study(tmp_path, table, models=models, split=None), "assume normal scatter,", 0.01)
    for column, probability in {"lower": 0.05, "upper": 0.95, "design": 0.01}.items():
        expected = np.maximum(textbook(table.depth, table.su, AT, probability), 0)
        assert list(found[column]) == pytest.approx(list(expected))


def test_solve_and_chart_give_the_same_line(tmp_path):
    table = vane_tests(6)
    run = run_study(tmp_path, table, models="auto", split=None)
    for limit, cost, confidence, below in [
        ("su >= 80", "depth", 0.95, 0.05),
        ("su <= 95", "-depth", 0.9, 0.9),
    ]:
        with pytest.warns(UserWarning, match="normal scatter"):
            options = run.solve(limit, fix="depth=2..12", minimize=cost, confidence=confidence)
        expected = textbook(table.depth, table.su, options.depth, below)
        assert len(options)
        assert list(options.bound) == pytest.approx(expected)
    chart = sweep(run, "depth")
    drawn = chart.table()
    assert list(drawn.design) == pytest.approx(textbook(table.depth, table.su, drawn.depth, 0.05))
    assert "normal scatter" in " ".join(chart.notices)


def test_auto_bends_with_a_dozen_rows_and_still_has_a_design_value(tmp_path):
    table = vane_tests(12)
    table["su"] -= (table.depth - 7) ** 2
    found = predict(run_study(tmp_path, table, models="auto", split=None), "on 9 degrees of freedom")
    parabola, covariance = np.polyfit(table.depth, table.su, 2, cov=True)
    variance = np.sum((table.su - np.polyval(parabola, table.depth)) ** 2) / 9
    error = np.sqrt(variance + np.diag(np.vander(AT, 3) @ covariance @ np.vander(AT, 3).T))
    assert list(found.design) == pytest.approx(np.polyval(parabola, AT) - stats.t.ppf(0.95, 9) * error)


@pytest.mark.parametrize(("rows", "factor"), [(3, 3.37), (5, 2.34), (10, 1.92)])
def test_a_constant_has_the_factors_of_the_eurocode(rows, factor, tmp_path):
    table = vane_tests(rows)
    run = run_study(tmp_path, table, models={"curve": {"params": {"formula": "m"}}}, split=None)
    design = predict(run, "Student").design[0]
    assert (table.su.mean() - design) / table.su.std() == pytest.approx(factor, abs=0.005)


@pytest.mark.parametrize(
    ("dataset", "model"),
    [
        ({}, {"curve": {"params": {"formula": "power", "loss": "log"}}}),
        ({"scale": "log"}, {"curve": {"params": {"formula": "power"}}}),
        ({"scale": "log"}, {"equation": {"params": {"form": "power"}}}),
    ],
)
def test_a_power_law_is_a_line_in_logarithms(dataset, model, tmp_path):
    table = vane_tests(7)
    found = predict(run_study(tmp_path, table, dataset, models=model, split=None), "of the logarithm")
    expected = textbook(np.log(table.depth), np.log(table.su), np.log(AT), 0.05)
    assert list(np.log(found.design)) == pytest.approx(expected)


def test_the_squared_loss_keeps_its_own_units_on_a_log_scale(tmp_path):
    table = vane_tests(7)
    model = {"curve": {"params": {"formula": "linear", "loss": "squared"}}}
    found = predict(run_study(tmp_path, table, {"scale": "log"}, models=model, split=None), "normal scatter,")
    assert list(found.design) == pytest.approx(textbook(table.depth, table.su, AT, 0.05))


def test_a_product_that_fits_the_mean_has_its_bounds_around_the_median(tmp_path):
    depth = np.arange(1.0, 9).repeat(2)
    table = pd.DataFrame({"depth": depth, "su": 5 * depth**2 * np.tile([1.5, 1 / 1.5], 8)})
    run = run_study(
        tmp_path, table, {"scale": "linear"}, models={"equation": {"params": {"form": "power"}}}, split=None
    )
    expected = textbook(np.log(depth), np.log(table.su), np.log(AT), 0.05)
    assert list(np.log(predict(run, "Student").design)) == pytest.approx(expected, rel=1e-5)


def test_choosing_one_of_several_inputs_costs_degrees_of_freedom(tmp_path):
    table = vane_tests(9)
    idle = pd.DataFrame(np.random.default_rng(0).uniform(1, 9, (9, 3)).round(1), columns=["w", "LL", "PI"])
    run = run_study(tmp_path, idle.join(table), models="auto", split=None)
    found = predict(run, "on 5 degrees of freedom", depth=AT, w=5, LL=5, PI=5)
    unchosen = found.predicted - textbook(table.depth, table.su, AT, 0.05)
    growth = np.sqrt(7 / 5) * stats.t.ppf(0.95, 5) / stats.t.ppf(0.95, 7)
    assert list(found.predicted - found.design) == pytest.approx(list(growth * unchosen))


def test_three_rows_keep_at_least_one_degree_of_freedom_after_a_choice(tmp_path):
    table = pd.DataFrame({"w": [55, 41, 60], "depth": [2, 6, 12], "su": [510, 530.5, 560]})
    found = predict(run_study(tmp_path, table, models="auto", split=None), "on 1 degree", depth=AT, w=50)
    assert list(found.design) == pytest.approx(textbook(table.depth, table.su, AT, 0.05))


def test_a_product_with_a_result_of_zero_has_its_bounds_in_units(tmp_path):
    table = pd.DataFrame({"depth": np.arange(1.0, 9), "su": [0, 9, 17, 34, 48, 74, 96, 129]})
    run = run_study(tmp_path, table, models={"equation": {"params": {"form": "power"}}}, split=None)
    found = predict(run, "normal scatter,", depth=[6.0])
    assert 2 < found.predicted[0] - found.design[0] < 10


def test_from_19_rows_the_log_loss_has_bounds_of_the_right_size(tmp_path):
    table = vane_tests(40)
    model = {"curve": {"params": {"formula": "linear", "loss": "log"}}}
    found = run_study(tmp_path, table, models=model).predict(pd.DataFrame({"depth": AT}), design=0.05)
    assert list(found.design) == pytest.approx(textbook(table.depth, table.su, AT, 0.05), abs=2)


def test_a_curve_reads_its_own_column_and_fills_its_blanks(tmp_path):
    table = vane_tests(8)
    table.insert(0, "soil", ["clay", "clay", "silt", "peat"] * 2)
    run = run_study(tmp_path, table, {"missing": "median", "group": []}, models=LINE, split=None)
    found = predict(run, "Student", soil=["silt", "clay"], depth=[3, np.nan])
    at_3, at_median = textbook(table.depth, table.su, np.array([3, 7]), 0.05)
    assert found.design[0] == pytest.approx(at_3)
    assert found.predicted[1] == pytest.approx(np.polyval(np.polyfit(table.depth, table.su, 1), 7))
    assert found.design[1] < at_median  # the depth is not known to be 7


def test_a_model_without_bounds_points_to_a_formula_that_has_them(tmp_path):
    run = run_study(tmp_path, vane_tests(12), models={"knn": {}, **LINE}, split=None)
    with pytest.warns(UserWarning, match="Too few rows|try the model line") as notes:
        assert run.predict(pd.DataFrame({"depth": AT}), design=0.05, model="knn").design.isna().all()
    assert "try the model line" in str(notes[-1].message)


def test_no_bound_is_negative_for_a_strength(tmp_path):
    table = pd.DataFrame({"depth": [2, 6, 12], "su": [5, 30, 25]})
    assert predict(run_study(tmp_path, table, models=LINE, split=None), "Student").design.eq(0).all()


def test_from_19_rows_the_errors_speak_and_only_a_far_tail_is_assumed(tmp_path):
    run = run_study(tmp_path, vane_tests(19), models=LINE, split=None)
    ranked = run.predict(pd.DataFrame({"depth": AT}), design=0.05)
    far = predict(run, "beyond the errors of 19 rows", design=0.01)
    growth = stats.t.ppf(0.99, 18) / stats.t.ppf(0.95, 18)
    assert list(far.predicted - far.design) == pytest.approx(
        list(growth * (ranked.predicted - ranked.design))
    )
    high = predict(run, "beyond the errors", design=0.99)
    assert list(high.design - high.predicted) == pytest.approx(
        list(growth * (ranked.upper - ranked.predicted))
    )


def test_rows_in_groups_are_not_taken_as_independent(tmp_path):
    table = vane_tests(12)
    table.insert(0, "hole", list("ABC") * 4)
    table["su"] += np.tile([-9, 0, 9], 4)
    run = run_study(tmp_path, table, {"group": ["hole"]}, models=LINE, split=None)
    with pytest.warns(UserWarning, match="3 groups") as notes:
        found = run.predict(pd.DataFrame({"depth": AT}), design=0.05)
    assert len(notes) == 1
    assert (found.design < textbook(table.depth, table.su, AT, 0.05)).all()
