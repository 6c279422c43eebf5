"""Each part of the scale of errors, on rows where no other part could stand in for it."""

from dataclasses import replace

import numpy as np
import pytest

from geoml.columns import Column
from geoml.evaluation.error_scale import Forecast, fit_error_scale
from geoml.evaluation.space import fit_space
from geoml.predictors.blend import Blend
from geoml.predictors.linear import Linear
from geoml.runs.model import blend_forecast

SIZE, DISTANCE = 0, 1


def fit(forecast, errors, units=None, nonnegative=True):
    """The scale, those of the given rows, and the space."""
    space = fit_space(forecast.X, [Column(f"x{index}") for index in range(forecast.X.shape[1])])
    folds = np.arange(len(errors)) % 5
    return *fit_error_scale(space, forecast, errors, folds, units or len(errors), nonnegative), space


def sizes_alone(rows, power):
    """Errors in proportion to a power of the prediction, at rows that are all alike."""
    rng = np.random.default_rng(0)
    predicted = rng.uniform(10, 100, rows)
    return Forecast(np.zeros((rows, 1)), predicted), rng.normal(size=rows) * predicted**power


@pytest.mark.parametrize("power", [1, -1])
def test_the_power_of_the_prediction_is_found_and_not_extrapolated(power):
    scale, _, space = fit(*sizes_alone(1000, power))
    assert scale.slopes[SIZE] == pytest.approx(power, abs=0.15)
    least, smaller = scale.at(space, Forecast(np.zeros((2, 1)), np.array([10, 3.0])))
    assert smaller == pytest.approx(least)


def test_far_above_every_result_the_error_is_in_proportion():
    scale, _, space = fit(*sizes_alone(200, 0))
    usual, twice, far = scale.at(space, Forecast(np.zeros((3, 1)), np.array([100, 195, 1000.0])))
    assert (twice / usual, far / usual) == pytest.approx((1, 5), rel=0.02)


def test_the_scale_grows_in_a_hole_and_just_past_the_range():
    x = np.linspace(0, 1, 50)
    old = Forecast(np.column_stack([x, x]), np.ones(50))
    scale, _, space = fit(old, np.resize([1.0, -1], 50))
    assert scale.at(space, Forecast(np.array([[0.0, 1]]), np.ones(1)))[0] > 2
    sparse = replace(scale, widest_gap=10.0)
    assert sparse.at(space, Forecast(np.array([[1.5, 1]]), np.ones(1)))[0] == pytest.approx(np.hypot(1, 1.5))


def test_above_a_skewed_input_the_margin_of_a_logarithm_grows_as_a_power_law_or_the_prediction_does():
    x = np.geomspace(10, 10_000, 200)
    errors = np.resize([0.7, -0.7], 200)
    scale, _, space = fit(Forecast(x[:, None], np.log(x)), errors, nonnegative=False)
    rows = Forecast(
        np.array([[10_000.0], [30_000], [30_000], [30_000]]), np.log(10_000) + np.array([0, 0, 2, 50])
    )
    limited = scale.for_logarithms(space, np.log(x), errors).at(space, rows)
    edge, level, rising = 1.645 * 0.7 * limited[:3]
    assert (level, rising) == pytest.approx(np.hypot(edge, [np.log(3), np.log(3) + 2]), rel=0.01)
    assert limited[3] == pytest.approx(scale.at(space, rows)[3])
    assert scale.for_logarithms(space, np.log(x), errors / 10).limit is None


@pytest.mark.parametrize(("lonely_error", "rises"), [(4, True), (0.1, False)])
def test_distance_may_widen_an_interval_but_never_narrow_it(lonely_error, rises):
    rng = np.random.default_rng(0)
    # Clusters of six lie among lone rows, so that the errors around a row do not give it away.
    X = np.vstack([rng.uniform(size=(50, 6)).repeat(6, axis=0), rng.uniform(size=(300, 6))])
    errors = rng.normal(size=600) * np.repeat([1, lonely_error], 300)
    slope = fit(Forecast(X, np.ones(600)), errors)[0].slopes[DISTANCE]
    assert slope > 0.3 if rises else slope == 0


def test_a_rows_scale_does_not_know_its_own_error():
    forecast, errors = sizes_alone(40, 1)
    forecast = forecast._replace(X=np.random.default_rng(1).uniform(size=(40, 1)))
    swapped = errors.copy()
    swapped[::5] = errors[::5][::-1]  # within the first fold
    np.testing.assert_allclose(fit(forecast, errors)[1][::5], fit(forecast, swapped)[1][::5])


def test_few_groups_keep_to_the_root_of_the_prediction():
    rows = sizes_alone(600, 0)
    assert fit(*rows, units=4)[0].slopes[SIZE] == 0.5
    assert fit(*rows, units=4, nonnegative=False)[0].slopes[SIZE] == 0
    assert abs(fit(*rows, units=300)[0].slopes[SIZE]) < 0.15


def test_a_slope_starts_from_nothing_as_its_evidence_does():
    forecast, _ = sizes_alone(100, 0)
    scatter = np.abs(np.random.default_rng(1).normal(size=100))
    slopes = [
        fit(forecast, scatter * forecast.predicted**p)[0].slopes[SIZE] for p in np.linspace(-0.2, 0.8, 41)
    ]
    assert 0 in slopes
    assert slopes[-1] > 0.5
    assert np.abs(np.diff(slopes)).max() < 0.06


def test_one_mistyped_result_does_not_set_the_slope():
    forecast, errors = sizes_alone(300, 1)
    clean = fit(forecast, errors)[0].slopes[SIZE]
    errors[forecast.predicted.argmin()] = 1500
    assert fit(forecast, errors)[0].slopes[SIZE] == pytest.approx(clean, abs=0.15)


def test_disagreement_is_the_weighted_sd_of_the_members():
    members = tuple(Linear(np.zeros(1), level) for level in (0.0, 4.0))
    X = np.zeros((1, 1))
    forecast = blend_forecast(Blend(members, np.array([0.75, 0.25])), X, lambda at: members[at].predict(X))
    assert (forecast.predicted[0], forecast.disagreement[0]) == pytest.approx((1, np.sqrt(3)))


def test_the_scale_is_level_along_a_trend_even_among_many_replicates():
    random = np.random.default_rng(0)
    mixes = random.uniform(size=(6, 5))
    X = np.column_stack([np.repeat(mixes, 30, axis=0), random.uniform(size=180)])
    space = fit_space(X, [Column(f"x{index}") for index in range(6)])
    errors = random.normal(size=180) * np.repeat([1, 1, 1, 5, 5, 5], 30)
    forecast = Forecast(X, np.ones(180))
    scale, _ = fit_error_scale(space, forecast, errors, np.arange(180) % 5, 180, True, trended=(5,))
    noise = 1e-15 * random.uniform(size=X.shape)  # as the order of a sum gives
    assert np.ptp(scale.at(space, Forecast(X + noise, np.ones(180))).reshape(6, 30), axis=1).max() < 1e-12
