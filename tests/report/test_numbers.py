"""The numbers behind the figures, against worked examples and independent calculations."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from reports import figures_of
from scipy import stats
from studies import lab_table, run_study

from geoml.evaluation.diagnostics import model_factor, percentage_errors, rec_area, rec_curve, taylor
from geoml.evaluation.shapley import exact_shapley, sampled_shapley
from geoml.report.figures import agreement, errors
from geoml.report.figures import curves as curve_figures
from geoml.report.figures.taylor import taylor_diagram
from geoml.report.lettering import width_of, wrapped
from geoml.report.report_data import ReportData
from geoml.report.tables.inputs import responses, shapley
from geoml.report.tables.rules import tree_rules
from geoml.report.ticks import linear_ticks, log_ticks

MEASURED, PREDICTED = np.array([10.0, 20, 30, 40, 50]), np.array([12.2, 16.4, 33, 41, 57])


def on_part(run, model, part):
    return run.table("predictions").query("model == @model and part == @part")


def test_taylor_statistics_of_the_worked_example():
    point = taylor(MEASURED, PREDICTED)
    assert point.centred_rms == pytest.approx(3.416665041)
    assert point.correlation**2 == pytest.approx(0.971539846)
    assert taylor(MEASURED, -PREDICTED).correlation == pytest.approx(-point.correlation)


def test_rec_curve_of_the_worked_example():
    tolerances, shares = rec_curve(PREDICTED - MEASURED, 10)
    assert tolerances == pytest.approx([0, 1, 2.2, 3, 3.6, 7, 10])
    assert shares == pytest.approx([0, 0.2, 0.4, 0.6, 0.8, 1, 1])
    assert rec_area(PREDICTED - MEASURED, 10) == pytest.approx(10 - 3.36)


def test_model_factor_and_percentages_leave_out_what_has_no_ratio():
    assert model_factor(np.array([2.0, 6, 5, -1]), np.array([2.0, 2, 0, 3])) == pytest.approx(
        (2, 2, 0.5**0.5)
    )
    assert percentage_errors(np.array([0.0, 10, -10]), np.array([1.0, 12, -8])) == pytest.approx([20, 20])


@pytest.mark.parametrize(("study", "part"), [("trees", "test"), ("curves", "train")])
def test_each_taylor_point_is_as_far_from_the_star_as_its_centred_error(request, study, part):
    run = request.getfixturevalue(study)
    axes = figures_of(run, taylor_diagram)[0].figure.axes[0]
    drawn = {line.get_label(): line.get_xydata()[0] for line in axes.lines if len(line.get_xydata()) == 1}
    for model in run.table("leaderboard")["model"]:
        rows, (x, y) = on_part(run, model, part), drawn[model]
        measured, predicted = rows["measured"].to_numpy(), rows["predicted"].to_numpy()
        assert np.hypot(x, y) == pytest.approx(predicted.std())
        assert np.hypot(x - measured.std(), y) == pytest.approx((predicted - measured).std())
        assert axes.get_xlim()[0] < x < axes.get_xlim()[1]


def test_the_drawn_rec_curves_share_a_limit_and_have_their_stated_areas(trees):
    figure, board = figures_of(trees, errors.rec_curves)[0].figure, trees.table("leaderboard")
    sizes = [on_part(trees, m, "test").eval("abs(predicted - measured)") for m in board["model"]]
    limit = max(each.max() for each in sizes)
    stated = dict(text.get_text().split(": ") for text in figure.texts if ": " in text.get_text())
    for model, line, each in zip(board["model"], figure.axes[0].lines, sizes, strict=True):
        x, y = line.get_xydata().T
        assert np.diff(x) @ y[:-1] / 100 == pytest.approx(limit - each.mean())
        assert float(stated[model]) == pytest.approx(limit - each.mean(), rel=1e-3)


@pytest.mark.parametrize(("part", "place"), [("train", 3), ("test", 4)])
def test_each_part_has_its_own_regression_line(trees, part, place):
    rows = on_part(trees, "ensemble", part)
    line = stats.linregress(rows["measured"], rows["predicted"])
    x, y = figures_of(trees, agreement.selected_model)[0].figure.axes[0].lines[place].get_xydata().T
    assert y == pytest.approx(line.slope * x + line.intercept)


def tangled(X):
    return X[:, 0] * X[:, 1] * np.sin(X[:, 2]) + np.maximum(X[:, 1], X[:, 3])


def test_exact_shapley_values_are_the_mean_over_every_order():
    row, *background = np.random.default_rng(0).normal(size=(6, 4))
    expected = np.zeros(4)
    for order in permutations(range(4)):
        mixed = np.array(background)
        for index in order:
            before = tangled(mixed).mean()
            mixed[:, index] = row[index]
            expected[index] += (tangled(mixed).mean() - before) / 24
    assert exact_shapley(tangled, row[None], np.array(background))[0] == pytest.approx(expected)


def test_sampled_shapley_values_add_up_and_come_near_the_exact_ones():
    rows, background = np.split(np.random.default_rng(1).normal(size=(405, 5)), [5])
    values = sampled_shapley(tangled, rows, background, seed=0)
    assert values.sum(axis=1) + tangled(background).mean() == pytest.approx(tangled(rows))
    assert values == pytest.approx(exact_shapley(tangled, rows, background), abs=0.05)
    assert not values[:, 4].any()


@pytest.mark.parametrize("inputs", [3, 14])
def test_shapley_values_and_responses_of_a_linear_model_are_its_terms(tmp_path, inputs):
    rng = np.random.default_rng(inputs)
    frame = pd.DataFrame(rng.uniform(0, 10, (40, inputs))).add_prefix("x")
    slopes = np.arange(inputs) - 1.5
    formula = " + ".join(f"{slope} * x{at}" for at, slope in enumerate(slopes))
    frame["y"] = frame.to_numpy() @ slopes + rng.normal(0, 20, 40)
    run = run_study(tmp_path, frame, models={"line": {"kind": "curve", "params": {"formula": formula}}})
    report, centre = ReportData(run), run.training()[0].mean(axis=0)
    assert report.explanation.shapley.exact == (inputs == 3)
    table = next(shapley(report)).frame
    expected = (run.matrix.X[table["row"]] - centre) * slopes
    assert table.filter(like="shapley: ").to_numpy() == pytest.approx(expected)
    first = next(responses(report)).frame.query("feature == 'x0'")
    assert np.diff(first["mean"]) == pytest.approx(slopes[0] * np.diff(first["value"]))
    assert list(first["value"].iloc[[0, -1]]) == [each(run.training()[0][:, 0]) for each in (min, max)]


def test_the_reported_shapley_values_add_up_to_what_predict_gives(trees):
    table = pd.read_csv(trees.path / "report_tables" / "shapley.csv")
    predicted = trees.predict(trees.data().iloc[table["row"]])["predicted"]
    assert list(table["base"] + table.filter(like="shapley: ").sum(axis=1)) == pytest.approx(list(predicted))


def test_the_bands_of_a_line_are_the_textbooks(curves):
    report = ReportData(curves)
    x, y, grid = report.X[:, 0], report.y, np.array([20.0, 45, 70])
    line = stats.linregress(x, y)
    scatter = np.sqrt(np.sum((y - line.slope * x - line.intercept) ** 2) / 38) * stats.t.ppf(0.975, 38)
    leverage = 1 / 40 + (grid - x.mean()) ** 2 / np.sum((x - x.mean()) ** 2)
    row = next(row for row in report.records("equations") if row["formula"] == "linear")
    confidence, prediction = curve_figures.bands(report, row, report.inputs[0], grid)
    assert np.ptp(confidence, axis=0) / 2 == pytest.approx(scatter * np.sqrt(leverage), rel=2e-3)
    assert np.ptp(prediction, axis=0) / 2 == pytest.approx(scatter * np.sqrt(1 + leverage), rel=2e-3)


def meets(specimen, clause):
    match clause.split():
        case [name, "is", "not", *levels]:
            return specimen[name] not in levels
        case [name, "is", level]:
            return specimen[name] == level
        case [low, "<", name, "≤", high]:
            return float(low) < specimen[name] <= float(high)
        case [name, sign, cut]:
            return (specimen[name] > float(cut)) == (sign == ">")


@pytest.mark.parametrize("transform", [{}, {"inputs": "log", "target": "sqrt"}])
def test_following_the_rules_by_hand_gives_the_trees_predictions(tmp_path, transform):
    run = run_study(tmp_path, models={"cart": {"params": {"max_depth": 5}, "transform": transform}})
    rules = next(tree_rules(ReportData(run))).frame
    assert rules["rows"].sum() == len(run.training()[1])
    for specimen in run.predict(lab_table(80, seed=5)).to_dict("records"):
        met = [all(meets(specimen, clause) for clause in rule.split(" and ")) for rule in rules["rule"]]
        assert list(rules["predicted"][met]) == pytest.approx([specimen["predicted"]])


@pytest.mark.parametrize(("missing", "words"), [("median", "the median"), ("model", "other inputs")])
def test_the_rules_say_what_becomes_of_a_blank(tmp_path, missing, words):
    frame = lab_table()
    frame.loc[::7, "water"] = np.nan
    run = run_study(tmp_path, frame, {"missing": missing}, models={"cart": {}})
    assert words in next(tree_rules(ReportData(run))).note


def test_errors_by_class_are_those_of_the_classes_rows(trees):
    table = pd.read_csv(trees.path / "report_tables" / "by_class.csv").set_index(["model", "part", "class"])
    rows = trees.table("predictions").join(trees.data()["soil"], on="row")
    assert len(table) == rows.groupby(["model", "part", "soil"]).ngroups
    for key, own in rows.groupby(["model", "part", "soil"]):
        ratios = own["measured"] / own["predicted"]
        assert table["rmse"][key] == pytest.approx(
            np.sqrt(np.mean((own["predicted"] - own["measured"]) ** 2))
        )
        assert table["model_factor_cov"][key] == pytest.approx(ratios.std() / ratios.mean(), nan_ok=True)


def test_tick_labels_say_where_their_ticks_are():
    rng = np.random.default_rng(0)
    for _ in range(300):
        span = 10 ** rng.uniform(-9, 9)
        low = span * rng.choice([0, -0.5, 3, 1000]) * rng.uniform(0.5, 1)
        values, labels = linear_ticks(low, low + span, rng.uniform(0.8, 6), horizontal=True)
        assert values
        assert [float(each.replace("−", "-")) for each in labels] == pytest.approx(
            values, rel=0, abs=span / 1e6
        )


def test_a_short_axis_has_two_numbers_to_give_it_a_scale():
    rng = np.random.default_rng(0)
    for low, span in rng.uniform([0, 10], [40, 59], (200, 2)):
        assert len(set(linear_ticks(low, low + span, 0.4, horizontal=True)[0])) >= 2


def test_a_logarithmic_axis_has_ticks_that_do_not_meet_whatever_its_span():
    rng = np.random.default_rng(0)
    for _ in range(200):
        low, decades, length = 10 ** rng.uniform(-10, 5), 10 ** rng.uniform(-1, 1), rng.uniform(1, 6)
        values, labels = log_ticks(low, low * 10**decades, length, horizontal=True)
        assert values and low <= values[0] and values[-1] <= low * 10**decades
        widths = np.array([width_of(label, 7) for label in labels])
        assert (np.diff(np.log10(values)) * length / decades > (widths[1:] + widths[:-1]) / 2).all()


@pytest.mark.parametrize(("length", "labels"), [(6, "1 2 5 10 20 50 100 200"), (1.2, "1 10 100")])
def test_ages_up_to_a_year_can_be_read_off_a_logarithmic_axis(length, labels):
    assert log_ticks(1, 365, length, horizontal=True)[1] == labels.split()


def test_wrapped_text_fits_and_keeps_its_start_and_its_unit():
    name = "Unconfined compressive strength of the stabilised specimen after saturation (kPa)"
    assert wrapped(name, 2).replace("\n", " ") == name
    for lines in (1, 2, 3):
        cut = wrapped(name, 1, most_lines=lines)
        assert cut.startswith("Uncon") and cut.endswith("(kPa)") and width_of(cut) <= 1
