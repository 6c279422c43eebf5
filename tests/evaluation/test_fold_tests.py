"""The corrected t test between models, and the extrapolation of a learning curve."""

from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from geoml.evaluation.fold_tests import corrected_t_test, verdicts
from geoml.evaluation.learning_curve import extrapolated_rmse


def rmse(errors):
    return np.sqrt(np.mean(errors**2))


def test_it_is_the_paired_t_test_with_nadeau_and_bengios_variance():
    first, second = np.random.default_rng(0).normal(size=(2, 5000)) * [[1], [1.05]]
    folds = np.arange(5000) % 5
    plain = stats.ttest_rel(*(np.sqrt(np.bincount(folds, each**2) / 1000) for each in (first, second)))
    expected = plain.statistic * np.sqrt((1 / 5) / (1 / 5 + 1000 / 4000))
    test = corrected_t_test(first, second, folds, 5000)
    assert test.t == pytest.approx(expected, rel=0.02)
    assert test.p == pytest.approx(2 * stats.t.sf(abs(test.t), 4))
    assert test.high == pytest.approx(test.rmse_difference * (1 + stats.t.ppf(0.975, 4) / test.t))


def test_the_difference_is_that_over_all_rows_however_uneven_the_folds():
    first, second = np.random.default_rng(0).normal(size=(2, 50))
    test = corrected_t_test(first, second, np.repeat([0, 1, 2], [40, 7, 3]), 50)
    assert test.rmse_difference == pytest.approx(rmse(first) - rmse(second))


def test_shuffling_three_groups_again_adds_no_degree_of_freedom():
    first, second = np.random.default_rng(0).normal(size=(2, 30))
    test = corrected_t_test(*(np.tile(each, (10, 1)) for each in (first, second, np.arange(30) % 3)), 3)
    assert test.p == pytest.approx(2 * stats.t.sf(abs(test.t), 2))


def test_last_digits_are_no_difference_and_a_failed_model_has_no_verdict():
    errors = np.random.default_rng(0).normal(size=50)
    others = [errors, errors * (1 + 1e-7), errors * np.nan, errors * 5]
    tests = verdicts([corrected_t_test(errors, other, np.arange(50) % 10, 50) for other in others])
    assert [test["verdict"] for test in tests] == ["within noise", "within noise", "cannot tell", "better"]


def simulated_verdicts(seed, slopes, shuffles, rows=100, count=5):
    """Each model is a line on one input of its own, so models with equal slopes are equally good."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, len(slopes)))
    y = X @ slopes + rng.normal(size=rows)
    folds = np.array([rng.permutation(rows) % count for _ in range(shuffles)])
    errors = np.empty((len(slopes), shuffles, rows))
    for model, shuffle, fold in np.ndindex(len(slopes), shuffles, count):
        held = folds[shuffle] == fold
        x = X[:, model] - X[~held, model].mean()
        slope = x[~held] @ y[~held] / (x[~held] @ x[~held])
        errors[model, shuffle, held] = y[~held].mean() + slope * x[held] - y[held]
    tests = [corrected_t_test(first, second, folds, rows) for first, second in combinations(errors, 2)]
    return [row["verdict"] for row in verdicts(tests)]


def share_with_a_difference(slopes, shuffles):
    return np.mean(
        [set(simulated_verdicts(seed, slopes, shuffles)) != {"within noise"} for seed in range(200)]
    )


@pytest.mark.parametrize(("models", "shuffles"), [(2, 1), (5, 1), (2, 5), (5, 5)])
def test_equal_models_differ_in_at_most_7_percent_of_200_tables(models, shuffles):
    assert share_with_a_difference(np.ones(models), shuffles) <= 0.07


def test_unequal_models_are_told_apart():
    assert share_with_a_difference(np.array([2, 0.5]), 1) > 0.8


@pytest.mark.parametrize(("floor", "rate"), [(4, 1), (1, 0.5), (0, 0.7)])
def test_a_learning_curve_is_continued_by_its_own_law(floor, rate):
    rows = np.array([10.0, 20, 40, 60, 80, 100, 200])
    errors = np.sqrt(floor + 50 * rows**-rate)
    assert extrapolated_rmse(rows[:5], errors[:5], 0, rows[5:]) == pytest.approx(errors[5:])


def test_more_rows_are_never_forecast_to_do_harm():
    assert extrapolated_rmse(np.array([10.0, 20, 40]), np.array([1, 1.1, 1.2]), 0, np.array([80.0])) == [1.2]


def test_no_forecast_is_below_the_error_on_the_fitted_rows():
    rows = np.array([10.0, 20, 40])
    assert extrapolated_rmse(rows, np.array([4, 2, 1.0]), 0.9, np.array([1e4])) > 0.9
