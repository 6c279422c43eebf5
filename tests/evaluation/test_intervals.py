import numpy as np
import pytest
from scipy import stats

from geoml.columns import Column
from geoml.evaluation.error_scale import Forecast
from geoml.evaluation.intervals import calibrate
from geoml.evaluation.space import fit_space


def fitted(forecast, y, groups=None, nonnegative=False):
    """The calibration, and a function for the scales of new rows."""
    space = fit_space(forecast.X, [Column(f"x{index}") for index in range(forecast.X.shape[1])])
    folds = (np.arange(len(y)) if groups is None else groups) % 5
    calibration = calibrate(space, forecast, y, folds=folds, groups=groups, nonnegative=nonnegative)
    return calibration, lambda new: calibration.scales(space, new)


def line(rng, rows):
    X = rng.uniform(size=(rows, 2))
    return Forecast(X, 10 + 90 * X[:, 0])


NOISES = {
    "normal": lambda rng, new: rng.normal(0, 3, len(new.X)),
    "heavy": lambda rng, new: rng.standard_t(3, len(new.X)),
    "skewed": lambda rng, new: rng.exponential(3, len(new.X)) - 3,
    "proportional": lambda rng, new: rng.normal(0, 0.1 * new.predicted),
}


@pytest.mark.parametrize("noise", NOISES)
def test_each_tail_holds_about_its_share(noise):
    rng, missed = np.random.default_rng(0), []
    for _ in range(60):
        old, new = line(rng, 80), line(rng, 300)
        calibration, scales = fitted(old, old.predicted + NOISES[noise](rng, old))
        lower, upper = calibration.interval(new.predicted, scales(new), 0.9)
        np.testing.assert_allclose(lower, calibration.quantile(new.predicted, scales(new), 0.05))
        y = new.predicted + NOISES[noise](rng, new)
        missed.append([(y < lower).mean(), (y > upper).mean()])
    np.testing.assert_allclose(np.mean(missed, axis=0), 0.05, atol=0.015)


def test_a_straight_line_gives_the_textbook_bound():
    rng, rows, gaps = np.random.default_rng(0), 50, []
    for _ in range(60):
        x, new = rng.uniform(0, 10, rows), np.linspace(1, 9, 9)
        y = 5 + 2 * x + rng.normal(size=rows)
        fit = stats.linregress(x, y)
        residuals = y - fit.intercept - fit.slope * x
        at_rows, at_new = (1 / rows + (at - x.mean()) ** 2 / (rows * x.var()) for at in (x, new))
        margin = stats.t.ppf(0.95, rows - 2) * np.sqrt(residuals @ residuals / (rows - 2) * (1 + at_new))
        calibration, scales = fitted(Forecast(x[:, None], y - residuals / (1 - at_rows)), y)
        forecast = Forecast(new[:, None], fit.intercept + fit.slope * new)
        gaps.append(
            calibration.quantile(forecast.predicted, scales(forecast), 0.05) - forecast.predicted + margin
        )
    assert abs(np.mean(gaps)) < 0.05
    assert np.std(gaps) < 1.645 / np.sqrt(2 * rows)  # the sampling error of the textbook's own margin


@pytest.mark.parametrize("clue", ["size", "place", "disagreement"])
def test_intervals_are_wider_where_errors_are_larger(clue):
    rng = np.random.default_rng(0)
    old, new = (line(rng, 500)._replace(disagreement=rng.uniform(0.1, 1, 500)) for _ in range(2))
    noisy = {
        "size": lambda rows: rows.X[:, 0] > 0.5,
        "place": lambda rows: rows.X[:, 1] > 0.5,
        "disagreement": lambda rows: rows.disagreement > 0.55,
    }[clue]
    scales = fitted(old, old.predicted + rng.normal(0, np.where(noisy(old), 4, 1)))[1](new)
    assert scales[noisy(new)].mean() > 2 * scales[~noisy(new)].mean()


def test_intervals_widen_beyond_the_data():
    rng = np.random.default_rng(0)
    old = line(rng, 100)
    scales = fitted(old, old.predicted + rng.normal(size=100))[1]
    inside, outside = scales(Forecast(np.array([[0.5, 0.5], [0.5, 2]]), np.full(2, 55.0)))
    assert outside > 2 * inside


def test_intervals_hold_for_a_new_group_whatever_the_groups_sizes():
    rng, covered = np.random.default_rng(0), []
    sizes = np.array([60] * 3 + [2] * 27)
    groups = np.arange(30).repeat(sizes)
    for _ in range(60):
        old, new = line(rng, len(groups)), line(rng, 300)
        # The large groups are the well-behaved ones, so counting rows would give far too narrow an interval.
        effects = rng.normal(0, np.where(sizes > 2, 0.1, 3))
        calibration, scales = fitted(old, old.predicted + effects[groups], groups)
        lower, upper = calibration.interval(new.predicted, scales(new), 0.9)
        y = new.predicted + rng.normal(0, rng.choice([0.1, 3], 300, p=[0.1, 0.9]))
        covered.append(np.mean((lower <= y) & (y <= upper)))
    assert 0.87 < np.mean(covered) < 0.95


@pytest.mark.parametrize(
    ("rows", "interval", "one_sided"), [(8, False, False), (9, True, False), (19, True, True)]
)
def test_too_few_rows_give_no_number_and_say_so(rows, interval, one_sided):
    rng = np.random.default_rng(0)
    old = line(rng, rows)
    calibration, scales = fitted(old, old.predicted + rng.normal(size=rows))
    assert np.isfinite(calibration.interval(old.predicted, scales(old), 0.9)).all() == interval
    assert np.isfinite(calibration.quantile(old.predicted, scales(old), 0.05)).all() == one_sided
    assert (calibration.shortfall(0.05) is None) == interval
    assert one_sided or "takes 19" in calibration.shortfall(0.05, one_sided=True)


def test_twelve_rows_still_cover():
    rng, covered = np.random.default_rng(0), []
    for _ in range(150):
        old, new = line(rng, 12), line(rng, 100)
        calibration, scales = fitted(old, old.predicted + NOISES["skewed"](rng, old))
        lower, upper = calibration.interval(new.predicted, scales(new), 0.9)
        y = new.predicted + NOISES["skewed"](rng, new)
        covered.append(np.mean((lower <= y) & (y <= upper)))
    assert 0.88 < np.mean(covered) < 0.95


def test_a_biased_model_stays_inside_its_interval_and_nothing_is_negative():
    rng = np.random.default_rng(0)
    old = line(rng, 100)
    y = np.maximum(old.predicted - 20 + rng.normal(size=100), 0)
    calibration, scales = fitted(old, y, nonnegative=True)
    lower, upper = calibration.interval(old.predicted, scales(old), 0.9)
    np.testing.assert_array_equal(upper, old.predicted)
    assert lower.min() == 0
    assert np.mean(lower <= y) > 0.9


def test_a_perfect_model_has_no_width_and_no_predictions_have_no_interval():
    old = line(np.random.default_rng(0), 40)
    calibration, scales = fitted(old, old.predicted)
    np.testing.assert_array_equal(calibration.interval(old.predicted, scales(old), 0.9), [old.predicted] * 2)
    calibration, scales = fitted(old._replace(predicted=np.full(40, np.nan)), old.predicted)
    assert np.isnan(calibration.interval(old.predicted, scales(old), 0.9)).all()
