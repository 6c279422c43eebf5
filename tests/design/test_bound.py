"""Each part of solve's bound, against what it is meant to be. Taking any one out must fail a test here."""

import numpy as np
import pandas as pd
import pytest
from studies import run_study

from geoml.design.goal import AT_LEAST, AT_MOST, Goal, GoalConstraint
from geoml.design.solve import solve

NOISE = 1.0


def line(rows, seed=0):
    rng = np.random.default_rng(seed)
    dose = rng.uniform(0, 10, rows).round(2)
    return pd.DataFrame({"dose": dose, "y": 20 + 3 * dose + rng.normal(0, NOISE, rows)})


def beyond_design(run, label, goal, doses):
    """How much more cautious the bound is than the design value, before the search's optimism."""
    assessment = GoalConstraint(run, label, goal).assess(np.array(doses, dtype=float)[:, None])
    design = run.predict(pd.DataFrame({"dose": doses}), model=label, design=goal.probability)["design"]
    return goal.side * (design.to_numpy() - goal.value) - assessment.margin


@pytest.fixture(scope="module")
def steps(tmp_path_factory):
    """A tree of two leaves on a straight line: 27.5 up to a dose of 5, and 42.5 from there on."""
    models = {"cart": {"params": {"max_depth": 1}}}
    return run_study(tmp_path_factory.mktemp("steps"), line(200), models=models)


@pytest.mark.parametrize(("side", "overrated", "underrated"), [(AT_LEAST, 6, 9), (AT_MOST, 4, 1)])
def test_what_the_model_promises_beyond_the_truth_is_taken_off(steps, side, overrated, underrated):
    extra = beyond_design(steps, "cart", Goal(35, side, 0.95), [overrated, underrated])
    assert extra == pytest.approx([4.5, 0], abs=1)


def test_without_folds_a_better_reference_still_has_its_say(tmp_path):
    models = {"cart": {"params": {"max_depth": 1}}}
    run = run_study(tmp_path, line(200), models=models, split={"validation": 0.3, "folds": 0})
    assert beyond_design(run, "cart", Goal(35, AT_LEAST, 0.95), [6]) == pytest.approx([4.5], abs=1.5)


def test_the_allowance_grows_in_a_gap_between_the_tested_doses(tmp_path):
    frame = line(240).query("dose < 3 or dose > 7")
    frame["y"] += 6 * np.sin(3 * frame["dose"])
    run = run_study(tmp_path, frame, models={"gp": {}})
    constraint = GoalConstraint(run, "gp", Goal(30, AT_LEAST, 0.95))
    constraint.reference_weight = 0
    doses = pd.DataFrame({"dose": [1.5, 5]})
    answer = run.predict(doses, design=0.05)
    allowance = answer["predicted"] - 30 - constraint.assess(doses.to_numpy()).margin
    among_tested, in_gap = allowance / (answer["predicted"] - answer["design"])
    assert among_tested == pytest.approx(1, abs=0.1)
    assert constraint.unfamiliarity(np.zeros(1)) == 1
    assert in_gap > 2


def test_a_new_group_is_not_charged_for_twice(tmp_path):
    rng = np.random.default_rng(0)
    mixes = pd.DataFrame(rng.uniform(0, 10, (60, 4)).round(2), columns=list("abcd"))
    strength = mixes.sum(axis=1) + rng.normal(0, NOISE, 60)  # each mix errs alike at all ages
    frame = mixes.assign(y=strength)[:40].merge(pd.DataFrame({"age": [1, 3, 7, 28]}), how="cross")
    frame["y"] = frame.pop("y") + 0.05 * frame["age"] + rng.normal(0, 0.02, 160)
    run = run_study(tmp_path, frame, {"group": list("abcd")}, models={"ridge": {}})
    new = mixes[40:].assign(age=7)
    constraint = GoalConstraint(run, "ridge", Goal(20, AT_LEAST, 0.9))
    constraint.reference_weight = 0
    answer = run.predict(new, design=0.1)
    allowance = answer["predicted"] - 20 - constraint.assess(new.to_numpy()).margin
    assert np.median(allowance / (answer["predicted"] - answer["design"])) < 2


def test_a_model_far_better_than_the_reference_is_not_held_to_it(tmp_path):
    """The reference, with one length for the whole range, cannot follow a law that is known here."""
    frame = line(60)
    frame["y"] += 20 * np.sin(25 * frame["dose"])
    models = {"law": {"kind": "curve", "params": {"formula": "a + b*dose + c*sin(25*dose)"}}}
    run = run_study(tmp_path, frame, models=models, split={"validation": 0.4, "folds": 0})
    constraint = GoalConstraint(run, "law", Goal(30, AT_LEAST, 0.9))
    assert constraint.reference_weight == 0
    assert np.median(constraint.assess(frame[["dose"]].to_numpy()).model_sd) < NOISE


def test_the_reference_keeps_some_weight_where_the_folds_cannot_tell(tmp_path):
    """On a straight line the best weight is about 0, but a few rows do not settle that."""
    runs = [run_study(tmp_path / str(seed), line(40, seed), models={"ridge": {}}) for seed in range(5)]
    weights = [GoalConstraint(run, "ridge", Goal(30, AT_LEAST, 0.9)).reference_weight for run in runs]
    assert np.mean(weights) > 0.6


def test_the_bound_of_a_tested_setting_is_its_design_value(tmp_path):
    frame = line(300)
    frame["y"] = 5 * frame["dose"] + 2 + (frame["y"] - 20 - 3 * frame["dose"]) * (0.2 + 0.3 * frame["dose"])
    run = run_study(tmp_path, frame, models={"ridge": {}})
    extra = beyond_design(run, "ridge", Goal(20, AT_LEAST, 0.95), [2, 5, 8])
    assert (extra > -1e-9).all()
    assert (extra < 0.5).all()


def test_the_best_of_many_equal_settings_loses_their_optimism(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"binder": [f"type {number}" for number in range(10)] * 8})
    frame["y"] = np.tile(rng.normal(100, 3, 10), 8) + rng.normal(0, 5, 80)
    run = run_study(tmp_path, frame, {"group": []}, models={"ridge": {}}, split={"test": 0})
    goal = Goal(50, AT_LEAST, 0.95)
    searched = solve(run, goal, count=1)
    winner = searched.table().iloc[0]
    named = solve(run, goal, [f"binder={winner['binder']}"], count=1)
    assert named.allowance == pytest.approx(0, abs=1e-9)
    # The mean of 8 specimens has an SD of 5 / sqrt(8), and the winner is overrated by about that.
    assert 0.3 < searched.allowance / (5 / 8**0.5) < 1.54
    assert winner["bound"] == pytest.approx(named.options.bound[0] - searched.allowance)


def test_a_model_of_more_rows_than_the_reference_has_less_error_of_its_own(tmp_path):
    run = run_study(tmp_path, line(3200), models={"ridge": {}}, split={"test": 0})
    constraint = GoalConstraint(run, "ridge", Goal(35, AT_LEAST, 0.95))
    assert constraint.model_sd_share == pytest.approx((800 / 3200) ** 0.5, rel=0.1)
    assert constraint.reference_weight <= 800 / 3200
