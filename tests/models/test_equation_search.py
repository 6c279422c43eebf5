"""The search for an equation's form, on synthetic tables whose laws are known."""

import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from models.learners import sample_of
from studies import run_study

from geoml.errors import UserError
from geoml.formula import parse
from geoml.models.equations.finishing import problem_of
from geoml.models.equations.fitting import Rows
from geoml.models.equations.inputs import Inputs
from geoml.models.equations.kind import KIND, EquationParams
from geoml.models.equations.search import search
from geoml.models.equations.synthetic import with_synthetic_rows
from geoml.models.equations.writing import write


def discover(X, y, sample=None, **params):
    fit = KIND.fit_one(EquationParams(**{"beam": 4} | params), replace(sample_of(X, y), **sample or {}))
    return fit, fit.tables["equations"][0]


def uniform(rows, columns, seed=0):
    generator = np.random.default_rng(seed)
    return generator.uniform(1, 9, (rows, columns)), generator.normal(size=rows)


@pytest.mark.parametrize(
    ("law", "log"),
    [("2.5*x0^1.5/sqrt(x2)", False), ("44 + 9*ln(x1)", False), ("3e-7*x0^2*exp(-0.4*x1)", True)],
)
def test_an_exact_law_is_printed_as_it_was_written(law, log):
    X, _ = uniform(40, 3)
    _, row = discover(X, parse(law).evaluate({f"x{at}": X[:, at] for at in range(3)}), {"log": log})
    assert row["equation"] == f"y = {law}"


@pytest.mark.parametrize(
    "law",
    [
        lambda X: 40 * X[:, 0] * X[:, 1] ** 2 / (6 + X[:, 1] ** 2),
        lambda X: 50 * (X[:, 0] / (X[:, 1] + 0.4 * X[:, 2])) ** 0.8,
    ],
)
def test_a_noisy_law_is_found_without_the_idle_inputs(law):
    X, noise = uniform(100, 5)
    fit, _ = discover(X, law(X) * (1 + 0.05 * noise), beam=12)
    new = uniform(500, 5, seed=1)[0]
    assert np.linalg.norm(fit.predictor.predict(new) - law(new)) < 0.025 * np.linalg.norm(law(new))
    assert not {"x3", "x4"} & set(fit.chosen_inputs)


@pytest.mark.parametrize("columns", [5, 200])
def test_noise_gives_a_constant(columns):
    sizes = [discover(*uniform(60, columns, seed), beam=2)[1]["size"] for seed in range(10)]
    assert sizes.count(1) >= 9


def test_inputs_that_only_name_the_groups_are_left_out():
    generator = np.random.default_rng(0)
    groups = np.repeat(np.arange(8), 25)
    X = np.column_stack([generator.uniform(1, 9, 200), generator.uniform(1, 9, (8, 3))[groups]])
    y = 3 * X[:, 0] + generator.normal(0, 2, 8)[groups] + generator.normal(0, 0.5, 200)
    assert discover(X, y, {"blocks": groups, "grouped": True})[0].chosen_inputs == ("x0",)


@pytest.mark.parametrize("rows", [12, 80])
@pytest.mark.parametrize("max_size", [1, 9, 20])
def test_the_size_is_bounded_and_is_that_of_the_text(rows, max_size):
    X, noise = uniform(rows, 4)
    _, row = discover(X, X[:, 0] ** 1.3 * X[:, 1] + 9 * X[:, 2] ** 0.4 + X[:, 3] + noise, max_size=max_size)
    assert parse(row["expression"]).size == row["size"] <= max_size
    assert parse("-2*ln(x + 1)").size == 6


def test_the_rounded_equation_is_the_model_and_costs_little():
    X, noise = uniform(80, 2)
    y = 22.3456 + 3.21987 * X[:, 0] - 1.76543 * X[:, 1] + noise
    fit, row = discover(X, y)
    by_hand = parse(row["equation"].removeprefix("y = ")).evaluate({"x0": X[:, 0], "x1": X[:, 1]})
    np.testing.assert_array_equal(by_hand, fit.predictor.predict(X))
    assert len(row["expression"]) <= len("22.3 + 3.22*x0 - 1.77*x1")
    least = np.linalg.lstsq(np.column_stack([np.ones(80), X]), y)[1][0]
    assert np.sum((by_hand - y) ** 2) <= 1.01 * least


@pytest.mark.parametrize("form", ["auto", "linear", "power"])
@pytest.mark.parametrize("log", [False, True])
def test_it_never_goes_against_a_trend_though_the_data_do(form, log):
    X, noise = uniform(90, 3)
    y = 60 - (X[:, 0] - 7) ** 2 + X[:, 1] + X[:, 2] + 0.3 * noise
    fit, _ = discover(X, y, {"trends": (1, -1, 0), "log": log}, form=form)
    for column, trend in enumerate((1, -1)):
        sweeps = np.repeat(uniform(50, 3, seed=1)[0][:, None], 30, axis=1)
        sweeps[:, :, column] = np.linspace(X[:, column].min(), X[:, column].max(), 30)
        steps = np.diff(fit.predictor.predict(sweeps.reshape(-1, 3)).reshape(50, 30))
        assert (trend * steps >= 0).all()
    assert "x0" in fit.chosen_inputs


@pytest.mark.parametrize("rows", [15, 100])
def test_inputs_that_move_together_get_no_opposite_terms(rows):
    X, noise = uniform(rows, 2)
    X[:, 1] = X[:, 0] + 0.1 * X[:, 1]
    fit, _ = discover(X, 50 + 9 * X[:, 0] - 6 * X[:, 1] + 0.2 * noise)
    moved = fit.predictor.predict(5 + np.vstack([np.zeros(2), np.eye(2)]))
    assert (moved[1:] >= moved[0]).all()
    assert moved.max() > moved[0]


def test_an_input_that_only_offsets_a_related_one_needs_more_evidence():
    X, noise = uniform(600, 2)
    X[:, 1] += X[:, 0]
    design = np.column_stack([X, np.ones(600)])
    noise -= design @ np.linalg.lstsq(design, noise)[0]
    # x1 takes 2.5 % off the squared error: plain in so many rows, but too little for such a sign.
    weak = 50 + 9 * X[:, 0] - 0.7 * X[:, 1] + 10 * noise
    assert discover(X, weak)[0].chosen_inputs == ("x0",)
    assert discover(X, weak, {"trends": (0, -1)})[0].chosen_inputs == ("x0", "x1")
    strong, _ = discover(X, weak - 2 * X[:, 1])
    assert strong.chosen_inputs == ("x0", "x1")
    (notice,) = strong.notices
    assert notice.startswith("Check the sign of x1.")
    assert not discover(X, weak - 2 * X[:, 1], {"trends": (0, -1)})[0].notices


def test_terms_cancel_in_an_input_only_where_that_is_plainly_the_law():
    X, noise = uniform(100, 2)
    y = 60 + X[:, 0] * X[:, 1] - 3 * X[:, 0]
    fit, row = discover(X, y + 0.3 * noise)
    assert row["expression"].endswith("x0*x1 - 3*x0")
    (notice,) = fit.notices
    assert notice.startswith("Check the sign of x0. It acts in opposite ways")
    terms = re.split(r" [-+] (?![^(]*\))", discover(X, y + 4 * noise)[1]["expression"])
    assert sum("x0" in term for term in terms) == 1


def test_an_optimum_is_found():
    X, noise = uniform(60, 2)
    fit, _ = discover(X, 60 - (X[:, 0] - 5) ** 2 + X[:, 1] + 0.5 * noise)
    dry, optimum, wet = fit.predictor.predict(np.array([[1.0, 5], [5, 5], [9, 5]]))
    assert optimum > max(dry, wet) + 12


def test_a_steep_term_is_not_added_for_a_few_rows():
    X, noise = uniform(80, 2)
    fit, _ = discover(X, 20 + 4 * X[:, 0] + 4 * np.exp(1.2 * (X[:, 1] - 9)) + noise)
    low, middle, high = fit.predictor.predict(np.array([[5.0, 1], [5, 5], [5, 9]]))
    assert 0 < high - middle < 25 * (middle - low)


@pytest.mark.parametrize(("slope", "steepest"), [(0, 6), (300, 4)])
def test_the_last_refit_cannot_make_a_power_steeper_than_the_search_allowed(slope, steepest):
    X, _ = uniform(40, 2)
    with np.errstate(all="ignore"):
        front = search(sample_of(X, X[:, 0] ** 3.5 + slope * X[:, 1]), 40, 12, 4)
    written = write(front.chosen.fitted, front.criterion.library, front.criterion.rows.unit, False, 0)
    assert problem_of(written, front, slice(None)).upper[~written.is_amplitude].max() == steepest


def test_a_steep_end_does_not_plunge_just_past_the_data():
    X, noise = uniform(60, 1)
    y = 60 + 4 * X[:, 0] + 3 * noise - 45 * np.exp(1.2 * (X[:, 0] - 9))
    assert discover(X, y)[0].predictor.predict(np.array([[11.0]]))[0] > y.min() - 3 * np.ptp(y)


def test_a_few_high_rows_do_not_buy_a_term_that_explodes_past_them():
    for seed in range(4):
        X, noise = uniform(60, 2, seed)
        y = 20 + 4 * X[:, 0] + 3 * noise + 12 * (X[:, 1] > np.sort(X[:, 1])[-4])
        assert discover(X, y)[0].predictor.predict(np.array([[5.0, 17]]))[0] < y.max() + 2 * np.ptp(y)


def test_synthetic_rows_lie_among_the_measured_ones_and_follow_the_law_more_closely():
    X, noise = uniform(60, 2)
    inputs = Inputs(sample_of(X, noise), np.arange(60))
    measured = Rows(X[:, 0] + np.sqrt(X[:, 1]) + noise, 1, np.ones(60), np.ones(60, dtype=int))
    synthetic = with_synthetic_rows(measured, inputs, 0.2).y[60:]
    assert np.isin(inputs.nearby, X).all()
    assert np.std(synthetic - inputs.nearby[:, 0] - np.sqrt(inputs.nearby[:, 1])) < 0.5 * noise.std()


@pytest.mark.parametrize("max_size", [7, 9, 40])
def test_a_target_that_is_never_negative_gets_an_equation_that_is_not(max_size):
    X, noise = uniform(80, 2)
    y = np.maximum(4 * X[:, 0] - 9 + noise, 0)
    fit, row = discover(X, y, max_size=max_size)
    by_hand = parse(row["expression"]).evaluate({"x0": X[:, 0], "x1": X[:, 1]})
    assert by_hand.min() >= 0
    assert parse(row["expression"]).size == row["size"] <= max_size
    np.testing.assert_array_equal(by_hand, fit.predictor.predict(X))
    assert "max" not in row["curve"]


def test_only_an_equation_that_needs_a_floor_is_written_with_one():
    X = np.linspace(1, 9, 40)[:, None]
    assert discover(X, 4 * X[:, 0] - 4)[1]["expression"] == "max(0, 4*x0 - 4)"
    assert discover(X, 4 * X[:, 0] - 9)[1]["expression"] == "4*x0 - 9"
    assert discover(X, 4 * X[:, 0] - 1)[1]["expression"] == "4*x0 - 1"


def test_a_new_zero_has_a_prediction():
    X, noise = uniform(40, 2)
    fit, _ = discover(X, 20 / X[:, 0] + 9 * np.log(X[:, 1]) + 0.1 * noise)
    assert np.isfinite(fit.predictor.predict(np.zeros((1, 2)))).all()


@pytest.fixture(scope="module")
def rocks():
    X, noise = uniform(60, 3)
    table = pd.DataFrame({"Is 50": X[:, 0], "c1": X[:, 1], "idle": X[:, 2], "rock": ["Sa", "Li", "Gr"] * 20})
    return table.assign(UCS=20 * X[:, 0] ** 0.7 + 3 * X[:, 1] + 25 * (table["rock"] == "Gr") + noise)


@pytest.fixture(scope="module")
def run(rocks, tmp_path_factory):
    models = {"equation": {"params": {"beam": 2}}}
    return run_study(
        tmp_path_factory.mktemp("search"), rocks, {"group": []}, models=models, split={"test": 0}
    )


def test_the_front_is_scored_out_of_sample(run, rocks):
    front = run.table("front")
    (delivered,) = front[front["delivered"]].to_dict("records")
    assert delivered["expression"] == run.table("equations")["expression"][0]
    assert delivered["train_rmse"] == pytest.approx(run.table("leaderboard")["train_rmse"][0])
    folds = run.table("predictions").query("part == 'cv'").sort_values("row")["fold"].to_numpy()
    means = np.array([rocks["UCS"][folds != fold].mean() for fold in folds])
    assert front["size"][0] == 1
    assert front["rmse"][0] == pytest.approx(np.sqrt(np.mean((rocks["UCS"] - means) ** 2)))
    assert delivered["rmse"] == pytest.approx(run.table("leaderboard")["cv_rmse"][0])
    assert delivered["rmse"] < 2


def test_each_input_has_its_count_of_folds_and_its_vif(run, rocks):
    inputs = run.table("equation_inputs").set_index("column")
    assert inputs["chosen"].to_dict() == {"Is 50": 5, "c1": 5, "idle": 0, "rock": 5}
    assert inputs["vif"]["c1"] == pytest.approx(1 / (1 - rocks["c1"].corr(rocks["Is 50"]) ** 2))


def test_the_equation_can_be_pasted_into_a_curve(run, rocks, tmp_path):
    row = run.table("equations").iloc[0]
    models = {
        "refitted": {"kind": "curve", "params": json.loads(row["curve"])},
        "fixed": {"kind": "curve", "params": {"formula": row["expression"]}},
    }
    pasted = run_study(tmp_path, rocks, {"group": []}, models=models, split=None)
    assert 'rock == "Gr"' in pasted.table("equations")["equation"][0]
    assert pasted.table("coefficients")["standard_error"].count() == row["coefficients"]
    predicted = run.predict(rocks)["predicted"]
    with pytest.warns(UserWarning, match="published relation"):
        np.testing.assert_allclose(pasted.predict(rocks, model="fixed")["predicted"], predicted)
    np.testing.assert_allclose(pasted.predict(rocks, model="refitted")["predicted"], predicted, atol=0.5)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"models": ["gep"]}, "is not offered. To discover a formula, use equation"),
        ({"models": {"curve": {"params": {"formula": 'a*(rock == "Grr")'}}}}, "Did you mean Gr"),
        ({"models": {"curve": {"params": {"formula": "a*(c1 == 2)"}}}}, "except one of a category"),
    ],
)
def test_what_is_not_offered_is_named(rocks, tmp_path, settings, message):
    with pytest.raises(UserError, match=message):
        run_study(tmp_path, rocks, **settings)
