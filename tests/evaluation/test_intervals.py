import numpy as np
import pytest
from scipy import special, stats

from geoml.columns import Column
from geoml.evaluation.error_scale import Forecast
from geoml.evaluation.intervals import Ranks, Third, calibrate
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


def constant(errors, groups=None, nonnegative=False):
    """The calibration of a model that predicts 100 for rows that are all alike."""
    forecast = Forecast(np.zeros((len(errors), 1)), np.full(len(errors), 100.0))
    return fitted(forecast, 100 + np.asarray(errors, dtype=float), groups, nonnegative)[0]


def test_the_ranks_are_conformal():
    ranks = Ranks.of(np.arange(19.0)[::-1], np.ones(19))
    assert [ranks.at(p) for p in (0.05, 0.5, 0.9)] == pytest.approx([0, 9, 17])


def test_normal_errors_get_students_quantile_and_skewed_ones_their_own():
    # The largest of 19 is far short of Student's bound here, as the errors have no tails.
    errors = np.linspace(-1, 1, 19)
    student = errors.std(ddof=1) * stats.t.ppf(0.95, 18)
    weight = special.expit(np.log(19) - stats.jarque_bera(errors).statistic / 2 - 1)
    assert constant(errors).score(0.95) == pytest.approx(weight * student + (1 - weight) * 1)
    skewed = stats.expon.ppf(np.arange(1, 100) / 100) - 1
    assert [constant(skewed).score(p) for p in (0.05, 0.95)] == pytest.approx(skewed[[4, 94]])


def test_nine_rows_pool_both_sides_and_reach_the_largest_error():
    ends = constant([-9, 1, 2, 3, 4, 5, 6, 7, 8]).interval(np.array([100.0]), np.ones(1), 0.9)
    assert ends.ravel() == pytest.approx([91, 109])


@pytest.mark.parametrize("count", [2, 6])
def test_a_few_groups_give_bounds_that_hold_for_a_new_one(count):
    rng = np.random.default_rng(0)
    groups = np.arange(count).repeat(2)
    missed = []
    for _ in range(300):
        effects = rng.normal(size=count)
        others = (effects.sum() - effects) / (count - 1)
        calibration = constant((effects - others)[groups], groups)
        lower, upper = (effects.mean() + calibration.score(p) for p in (0.05, 0.95))
        missed.append([stats.norm.cdf(lower), stats.norm.sf(upper)])
    assert ((np.mean(missed, axis=0) > 0.025) & (np.mean(missed, axis=0) < 0.06)).all()


@pytest.mark.parametrize("count", [4, 30])
def test_students_bound_counts_each_group_once(count):
    groups = np.arange(count).repeat([50] + [1] * (count - 1))
    errors = np.r_[0, np.resize([1.0, -1], count - 1)]
    calibration = constant(errors[groups], groups)
    margin = stats.t.ppf(0.95, count - 1) * np.sqrt(np.mean(errors**2))
    assert calibration.score(0.05) <= -margin * (1 - 1e-12)
    assert calibration.score(0.95) >= margin * (1 - 1e-12)
    assert calibration.score(0.05) > -1.1 * margin
    assert bool(calibration.assumptions(0.05)) == (count < 19)


def test_one_group_gives_no_bound_and_one_odd_row_does_not_set_that_of_several():
    assert "takes 2" in constant([1, 2, 3], np.zeros(3, dtype=int)).shortfall(0.05)
    groups = np.arange(4).repeat(200)
    errors = np.r_[np.resize([1.0, -1], 799), 30]
    assert constant(errors, groups).score(0.95) < 4


def test_one_wild_group_among_a_few_widens_its_side_beyond_students_bound():
    errors = np.r_[np.resize([0.1, -0.1], 11), -10]
    calibration = constant(errors.repeat(5), np.arange(12).repeat(5))
    assert calibration.score(0.05) < -9


def skewed_by_size(rng, rows):
    """Low predictions err upwards and high ones downwards, by the same amounts."""
    forecast = line(rng, rows)
    side = np.where(forecast.predicted < 55, 1, -1)
    return forecast, forecast.predicted + side * (rng.exponential(3, rows) - 3)


def test_each_end_of_the_range_holds_where_the_skew_changes_along_it():
    rng = np.random.default_rng(0)
    calibration, scales = fitted(*skewed_by_size(rng, 1500))
    new, y = skewed_by_size(rng, 6000)
    lower, upper = calibration.interval(new.predicted, scales(new), 0.9)
    for end in (new.predicted < 25, new.predicted > 85):
        np.testing.assert_allclose([(y < lower)[end].mean(), (y > upper)[end].mean()], 0.05, atol=0.025)


def test_a_third_is_trusted_only_as_far_as_its_rows_go():
    pooled = Ranks.of(np.zeros(57), np.ones(57))
    third = Third(0.0, Ranks.of(np.r_[-100, np.full(56, -4.0)], np.ones(57)), 57)
    assert third.shift(pooled, 0.001) == pytest.approx(-4 * 57 / (57 + 19))
    assert not fitted(*skewed_by_size(np.random.default_rng(0), 110))[0].thirds


def test_a_bias_in_one_third_takes_no_bound_past_the_prediction():
    old = line(np.random.default_rng(0), 300)
    errors = np.where(old.predicted < 50, 10, -10) + np.random.default_rng(1).normal(size=300)
    calibration, scales = fitted(old, old.predicted + errors)
    lower, upper = calibration.interval(old.predicted, scales(old), 0.9)
    assert ((lower <= old.predicted) & (old.predicted <= upper)).all()


@pytest.mark.parametrize("tie", ["folds", "groups", "replicates"])
def test_rows_that_share_an_error_do_not_vouch_for_each_other(tie):
    rng = np.random.default_rng(0)
    mixes = np.arange(80).repeat(7)
    X = rng.uniform(size=(80, 2))[mixes]
    space = fit_space(X, [Column("a"), Column("b")])
    calibration = calibrate(
        space,
        Forecast(X, np.zeros(len(X))),
        rng.standard_t(3, 80)[mixes],
        folds=mixes % 5 if tie == "folds" else None,
        groups=mixes if tie == "groups" else None,
        nonnegative=False,
    )
    assert calibration.scale.slopes[2] < 0.3  # that of the local error, which here tells nothing
