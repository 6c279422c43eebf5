"""Each part of solve's bound, against what it is meant to be. Taking any one out must fail a test here."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import DotProduct, Matern
from studies import run_study

from geoml.design.bound import OPTIMISM, ResultModel
from geoml.design.goal import Goal, Tried
from geoml.design.reference_gp import ReferenceGP
from geoml.design.requirements import AT_LEAST, AT_MOST

NOISE = 1.0
RIDGE = {"ridge": {}}


def line(rows, seed=0):
    rng = np.random.default_rng(seed)
    dose = rng.uniform(0, 10, rows).round(2)
    return pd.DataFrame({"dose": dose, "y": 20 + 3 * dose + rng.normal(0, NOISE, rows)})


def bounds(run, doses, side=AT_LEAST):
    model = ResultModel(run, run.models.selected, 0.95)
    result = model.distribution(np.array(doses, dtype=float)[:, None], np.full(len(doses), side))
    return result.centre - side * stats.t.ppf(0.95, model.freedom) * result.spread


def design_values(run, doses):
    return run.predict(pd.DataFrame({"dose": doses}), design=0.05)["design"].to_numpy()


def test_the_optimism_is_the_mean_of_the_largest_of_four_errors():
    errors = np.random.default_rng(0).standard_normal((100_000, 4))
    assert pytest.approx(errors.max(axis=1).mean(), abs=0.05) == OPTIMISM


def test_the_bound_is_the_prediction_bound_less_the_optimism(tmp_path):
    """Beyond the doses of a short table, where the design value knows nothing of the distance."""
    frame = line(30).eval("y = y - 40")  # with negative results, no power of them is taken
    run = run_study(tmp_path, frame, models={"cart": {"params": {"max_depth": 4}}}, split={"test": 0})
    process = ReferenceGP(run, "cart")
    law = process.posterior(np.array([[11.0]]))
    sd = frame["y"].std(ddof=0)
    mean = frame["y"].mean() + sd * law.mean
    u = sd * np.sqrt(law.variance)
    s = sd * np.sqrt(process.scatter)
    assert mean == pytest.approx(13, abs=2)
    assert s == pytest.approx(NOISE, rel=0.3)
    assert bounds(run, [11], AT_MOST) == pytest.approx(mean + u + 1.699 * np.hypot(u, s), abs=0.01)


@pytest.mark.parametrize(("side", "overrated"), [(AT_LEAST, 5.3), (AT_MOST, 4.7)])
def test_what_a_model_promises_beyond_the_truth_is_taken_off(tmp_path, side, overrated):
    """A tree of two leaves on a straight line errs most beside its step, which is where a search ends."""
    run = run_study(tmp_path, line(200), models={"cart": {"params": {"max_depth": 1}}})
    assert side * (20 + 3 * overrated - bounds(run, [overrated], side)[0]) > 1.4 * NOISE


def test_the_bound_falls_away_in_a_gap_between_the_tested_doses(tmp_path):
    frame = line(240).query("dose < 3 or dose > 7")
    frame["y"] += 6 * np.sin(3 * frame["dose"])
    run = run_study(tmp_path, frame, models={"gp": {}})
    model = ResultModel(run, "gp", 0.95)
    among_tested, in_gap = model.distribution(np.array([[1.5], [5]]), np.ones(2)).spread
    assert among_tested == pytest.approx(NOISE, rel=0.3)
    assert in_gap > 3 * NOISE


def test_the_bound_is_never_above_the_design_value(tmp_path):
    """The scatter is widest at the lowest results, which the process cannot follow."""
    frame = line(300)
    frame["y"] = 20 + 3 * frame["dose"] + (frame["y"] - 20 - 3 * frame["dose"]) * (4 - 0.38 * frame["dose"])
    run = run_study(tmp_path, frame, models=RIDGE)
    doses = [0.5, 2, 5, 8]
    assert (bounds(run, doses) <= design_values(run, doses) + 1e-9).all()
    assert bounds(run, doses)[0] == pytest.approx(design_values(run, doses)[0])


def test_the_posterior_is_scikit_learns(tmp_path):
    frame = line(40).drop_duplicates("dose").eval("y = y - 40 + 4 * sin(dose)")
    process = ReferenceGP(run_study(tmp_path, frame, models=RIDGE, split={"test": 0}), "ridge")
    new = np.array([[0.5], [4], [12]])
    prior = process._prior
    kernel = prior.linear_variance * DotProduct(prior.linear_variance**-0.5) + prior.smooth_variance * Matern(
        1 / prior.scales, nu=2.5
    )
    oracle = GaussianProcessRegressor(kernel, alpha=process.scatter, optimizer=None)
    oracle.fit(prior.warp.apply(frame[["dose"]].to_numpy()), stats.zscore(frame["y"]))
    mean, covariance = oracle.predict(prior.warp.apply(new), return_cov=True)
    covariance[2, 2] += ((12 - frame["dose"].max()) / np.ptp(frame["dose"])) ** 4  # the bend beyond the data
    law = process.posterior(new)
    np.testing.assert_allclose([law.mean, law.variance], [mean, covariance.diagonal()], rtol=1e-5)
    np.testing.assert_allclose(process.covariance(law, law), covariance, atol=1e-8)


def test_what_a_mix_shares_at_all_ages_counts_as_scatter_of_a_new_mix(tmp_path):
    rng = np.random.default_rng(0)
    mixes = pd.DataFrame(rng.uniform(0, 10, (40, 2)).round(2), columns=["a", "b"])
    frame = mixes.assign(y=mixes.sum(axis=1) - 10 + rng.normal(0, NOISE, 40))
    frame = frame.merge(pd.DataFrame({"age": [1, 3, 7, 28]}), how="cross")
    frame["y"] = frame.pop("y") + 0.05 * frame["age"] + rng.normal(0, 0.05, 160)
    process = ReferenceGP(run_study(tmp_path, frame, {"group": ["a", "b"]}, models=RIDGE), "ridge")
    assert np.diff(process.power.back(np.sqrt([0, process.scatter]))) == pytest.approx(NOISE, rel=0.3)


def test_a_given_formula_keeps_its_design_value(tmp_path):
    """No process could follow this law from so few rows."""
    frame = line(60)
    frame["y"] += 20 * np.sin(25 * frame["dose"])
    models = {"law": {"kind": "curve", "params": {"formula": "a + b*dose + c*sin(25*dose)"}}}
    run = run_study(tmp_path, frame, models=models)
    assert bounds(run, [2, 5]) == pytest.approx(design_values(run, [2, 5]))


def test_the_bound_obeys_a_declared_trend(tmp_path):
    frame = line(120).query("dose < 3 or dose > 7")
    frame["y"] += 4 * np.sin(2 * frame["dose"])
    run = run_study(tmp_path, frame, {"trends": {"dose": "rises"}}, models={"gp": {}})
    for side in (AT_LEAST, AT_MOST):
        assert np.diff(bounds(run, np.linspace(0.1, 9.9, 200), side)).min() > -1e-9


def test_limits_share_the_risk():
    """Two limits that each fail 3 times in 100 do not qualify together. One does, beside an easy one."""
    t_values = stats.t.isf([[0.03, 0.03], [0.045, 0.001]], 30)
    tried = Tried(np.zeros((2, 1)), t_values, t_values, np.ones((2, 2)), np.zeros(2))
    goal = Goal(sides=np.ones(2), values=np.zeros(2), freedom=np.full(2, 30), confidence=0.95)
    assert goal.chance(tried) == pytest.approx([0.94, 0.954])
    assert (goal.margin(tried) >= 0).tolist() == [False, True]
    assert goal.with_value(0, goal.reach(tried, 0)[0]).chance(tried)[0] == pytest.approx(0.95)
